"""The fast arithmetic of gVTS: the likelihoods and the posterior means are each one matrix product."""

from typing import NamedTuple

import numpy as np

from gvts.arrays import Array, compute_mean
from gvts.model.domain import Domain
from gvts.model.gmm import append_squares, convert_to_natural_parameters
from gvts.model.posteriors import exponentiate_scores


class Observations(NamedTuple):
    y: Array  # (bands, frames)
    centre: Array  # (dimensions, 1): their mean in the GMM's domain, subtracted so that squares keep their precision
    moments: Array  # (frames, 2 * dimensions + 1): `append_squares` of the centred frames


def prepare_observations(y: Array, domain: Domain) -> Observations:
    features = domain.basis @ y
    centre = compute_mean(features, axis=1)[:, None]
    return Observations(y, centre, append_squares((features - centre).T))


def compute_log_likelihoods(
    observations: Observations, frames: slice, weights: Array, means: Array, variances: Array
) -> Array:
    """The log of weight times density, shape (frames, components). `means` are (dimensions, components)."""
    return observations.moments[frames] @ convert_to_natural_parameters(weights, means - observations.centre, variances)


def compute_expectations(values: Array, log_likelihoods: Array) -> Array:
    """The posterior means (rows, frames) of `values` (rows, components). `log_likelihoods` is overwritten."""
    exponentiate_scores(log_likelihoods)
    # A row of ones yields the normaliser in the same product.
    sums = log_likelihoods @ np.concatenate([values, np.ones((1, values.shape[1]), np.float32)]).T
    return (sums[:, :-1] / sums[:, -1:]).T
