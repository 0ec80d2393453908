"""Training a diagonal GMM by EM."""

import math

import numpy as np

from gvts.arrays import Array
from gvts.model.gmm import VARIANCE_FLOOR, DiagonalGmm, append_squares
from gvts.model.posteriors import convert_to_posteriors
from gvts.progress import Report

_CHUNK = 256  # Frames whose posteriors fit the CPU cache
_MIN_OCCUPANCY = 2
_BATCH_OCCUPANCY = 100  # The minimum number of frames in a batch, for each component


def train_diagonal_gmm(
    frames: Array, components: int, iterations: int, rng: np.random.Generator, report: Report
) -> DiagonalGmm:
    """Start with a few components and split the widest over the first half of the iterations.

    Each iteration is one pass over all frames. The early ones update after every batch, which converges faster.
    """
    centre = frames.mean(axis=0, dtype=float).astype(np.float32)  # Centring preserves the precision of the squares.
    # All at once, the temporaries would double the memory.
    shuffled = np.array_split(rng.permutation(len(frames)), math.ceil(len(frames) / _CHUNK))
    chunks = [append_squares(frames[rows] - centre) for rows in shuffled]
    gmm = _update_gmm(np.sum([chunk.sum(axis=0, keepdims=True, dtype=float) for chunk in chunks], axis=0))
    max_batch_count = min(len(frames) / (_BATCH_OCCUPANCY * components), len(chunks))
    for iteration in range(iterations):
        batches = max(int(min(max_batch_count, iterations - iteration)), 1)
        likelihood = 0.0
        for batch in range(batches):
            growth_fraction = min((iteration + (batch + 1) / batches) / max(iterations // 2, 1), 1)
            gmm = _split_components(gmm, max(round(components ** (0.5 + growth_fraction / 2)), 1), rng)
            statistics, batch_likelihood = _accumulate_statistics(gmm, chunks[batch::batches])
            gmm = _update_gmm(statistics)
            likelihood = likelihood + batch_likelihood
        report(f"iteration {iteration + 1} of {iterations}: log likelihood {likelihood / len(frames):.4f} a frame")
    weights, means, variances = (part.astype(np.float32) for part in _split_components(gmm, components, rng))
    return DiagonalGmm(weights, means + centre, variances)


def _accumulate_statistics(gmm: DiagonalGmm, chunks: list[Array]) -> tuple[Array, float]:
    """Each component's sums of [1, x, x^2], and the log likelihood."""
    parameters = gmm.compute_natural_parameters()
    statistics = np.zeros(parameters.shape)
    likelihood = 0.0
    for chunk in chunks:
        posteriors = chunk @ parameters
        likelihood += float(convert_to_posteriors(posteriors).sum())
        statistics += chunk.T @ posteriors
    return statistics.T, likelihood


def _update_gmm(statistics: Array) -> DiagonalGmm:
    """Components below `_MIN_OCCUPANCY` are dropped; the next split replaces them."""
    statistics = statistics[statistics[:, 0] >= _MIN_OCCUPANCY]
    means, squares = np.hsplit(statistics[:, 1:] / statistics[:, :1], 2)
    weights = statistics[:, 0] / statistics[:, 0].sum()
    return DiagonalGmm(weights, means, np.maximum(squares - means**2, VARIANCE_FLOOR))


def _split_components(gmm: DiagonalGmm, components: int, rng: np.random.Generator) -> DiagonalGmm:
    while (missing_count := components - len(gmm.weights)) > 0:
        width = np.exp(np.log(gmm.variances).mean(axis=1))
        indices = np.argsort(-gmm.weights * width, kind="stable")[:missing_count]
        weights, means, variances = (np.concatenate([part, part[indices]]) for part in gmm)
        step = 0.2 * np.sqrt(gmm.variances[indices]) * rng.standard_normal(gmm.means[indices].shape)
        for half, sign in ((indices, 1), (slice(len(gmm.weights), None), -1)):
            weights[half] /= 2
            means[half] += sign * step
        gmm = DiagonalGmm(weights, means, variances)
    return gmm
