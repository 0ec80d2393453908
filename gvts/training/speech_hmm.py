"""Training the ergodic HMM of `--method=hmm`."""

import numpy as np

from gvts.arrays import Array
from gvts.enhancers.hmm.statistics import append_deltas, compute_speech_level
from gvts.enhancers.hmm.vtln import VtlnNormaliser, select_vtln_frames
from gvts.features.cepstra import build_dct_matrix
from gvts.features.settings import BandSettings
from gvts.model.clean_model import SpeechHmm
from gvts.model.gmm import DiagonalGmm, append_squares
from gvts.model.posteriors import convert_to_posteriors
from gvts.progress import Report
from gvts.training.gmm import train_diagonal_gmm

_MAX_CEPSTRA = 20  # More than a recogniser uses, as spectral detail separates speech from noise.
_TRANSITION_PSEUDOCOUNT = 0.003
_VTLN_COMPONENTS = 48
_VTLN_CEPSTRA = 13
_VTLN_ITERATIONS = 6


def train_speech_hmm(
    utterances: list[Array], states: int, iterations: int, rng: np.random.Generator, report: Report
) -> SpeechHmm:
    """Fit a GMM, then count which of its components follow which."""
    levels = [compute_speech_level(log_bands) for log_bands in utterances]
    bands = utterances[0].shape[1]
    basis = build_dct_matrix(min(_MAX_CEPSTRA, bands), bands)
    levelled = [log_bands - level for log_bands, level in zip(utterances, levels, strict=True)]
    features = [append_deltas(log_bands @ basis.T) for log_bands in levelled]
    gmm = train_diagonal_gmm(np.vstack(features), states, iterations, rng, report)

    parameters = gmm.compute_natural_parameters()
    moments = np.zeros((states, 2 * bands + 1))
    pair_counts = np.full((states, states), _TRANSITION_PSEUDOCOUNT)
    for log_bands, frames in zip(levelled, features, strict=True):
        posteriors = append_squares(frames) @ parameters
        convert_to_posteriors(posteriors)
        moments += posteriors.T @ append_squares(log_bands)
        pair_counts += posteriors[:-1].T @ posteriors[1:]
    means, squares = np.hsplit(moments[:, 1:] / moments[:, :1], 2)
    band_moments = means, np.maximum(squares - means**2, 0.01)
    transitions = pair_counts / pair_counts.sum(axis=1, keepdims=True)
    level = np.mean(levels, keepdims=True)
    parts = gmm.weights, *band_moments, gmm.means[:, len(basis) :], gmm.variances, transitions, level
    return SpeechHmm(*(part.astype(np.float32) for part in parts))


def train_vtln_gmm(
    speech: list[Array], settings: BandSettings, max_components: int, rng: np.random.Generator, report: Report
) -> DiagonalGmm:
    """It is trained twice, the second time on speech that the first has normalised."""
    dct = build_dct_matrix(min(_VTLN_CEPSTRA, settings.num_mel_bins), settings.num_mel_bins)

    def fit_gmm(utterances: list[Array]) -> DiagonalGmm:
        frames = np.vstack([select_vtln_frames(log_bands) for log_bands in utterances]) @ dct.T
        return train_diagonal_gmm(frames, min(_VTLN_COMPONENTS, max_components), _VTLN_ITERATIONS, rng, report)

    normaliser = VtlnNormaliser(fit_gmm(speech), settings)
    return fit_gmm([normaliser.normalise(log_bands, np.ones(len(log_bands), bool)) for log_bands in speech])
