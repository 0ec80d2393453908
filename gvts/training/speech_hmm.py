"""Training the ergodic HMM of `--method=hmm`."""

from collections.abc import Callable

import numpy as np

from gvts.arrays import Array
from gvts.features.cepstra import build_dct_matrix
from gvts.features.statistics import append_deltas, compute_speech_level
from gvts.model.gmm import append_squares
from gvts.model.posteriors import convert_to_posteriors
from gvts.model.speech_hmm import SpeechHmm
from gvts.training.gmm import train_diagonal_gmm

_MAX_CEPSTRA = 20  # More than a recogniser uses, as spectral detail separates speech from noise.
_TRANSITION_PSEUDOCOUNT = 0.003


def train_speech_hmm(
    utterances: list[Array], states: int, iterations: int, rng: np.random.Generator, report: Callable[[str], None]
) -> SpeechHmm:
    """Fit a GMM, then count which of its components follow which."""
    levels = [compute_speech_level(log_bands) for log_bands in utterances]
    bands = utterances[0].shape[1]
    basis = build_dct_matrix(min(_MAX_CEPSTRA, bands), bands)
    features = [
        append_deltas((log_bands - level) @ basis.T) for log_bands, level in zip(utterances, levels, strict=True)
    ]
    gmm = train_diagonal_gmm(np.vstack(features), states, iterations, rng, report)

    parameters = gmm.compute_natural_parameters()
    moments, pair_counts = np.zeros((states, 2 * bands + 1)), np.full((states, states), _TRANSITION_PSEUDOCOUNT)
    for log_bands, level, frames in zip(utterances, levels, features, strict=True):
        posteriors = append_squares(frames) @ parameters
        convert_to_posteriors(posteriors)
        moments += posteriors.T @ append_squares(log_bands - level)
        pair_counts += posteriors[:-1].T @ posteriors[1:]
    means, squares = np.hsplit(moments[:, 1:] / moments[:, :1], 2)
    parts = (
        gmm.weights,
        means,
        np.maximum(squares - means**2, 0.01),
        gmm.means[:, len(basis) :],
        gmm.variances,
        pair_counts / pair_counts.sum(axis=1, keepdims=True),
        np.mean(levels, keepdims=True),
    )
    return SpeechHmm(*(part.astype(np.float32) for part in parts))
