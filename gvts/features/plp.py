"""Perceptual linear prediction from mel bands, with Kaldi's values."""

from functools import lru_cache

import numpy as np

from gvts.arrays import Array
from gvts.features.allpole import AllPole
from gvts.features.cepstra import finish_cepstra
from gvts.features.lpc import solve_levinson
from gvts.features.mel import compute_band_edges
from gvts.features.settings import PlpSettings


@lru_cache(maxsize=64)
def _build_autocorrelation_matrix(settings: PlpSettings) -> Array:
    """The equal-loudness curve and the inverse DFT as one matrix, shape (bands, order + 1)."""
    square = compute_band_edges(settings)[1:-1] ** 2
    equal_loudness = (square / (square + 400**2)) ** 2 * (square + 1200**2) / (square + 3100**2)
    # The first and last bands also stand for 0 Hz and Nyquist.
    angles = np.linspace(0, np.pi, settings.num_mel_bins + 2)
    cosines = np.cos(np.outer(angles, np.arange(settings.lpc_order + 1)))
    cosines[[1, -2]] += cosines[[0, -1]] / 2
    return cosines[1:-1] * equal_loudness[:, None] ** settings.compress_factor / (settings.num_mel_bins + 1)


def compute_plp_cepstra(log_bands: Array, log_energies: Array, settings: PlpSettings) -> Array:
    loudness = np.exp(settings.compress_factor * log_bands).astype(np.float64)
    coefficients, error = solve_levinson(loudness @ _build_autocorrelation_matrix(settings))
    # Kaldi's C0 is the log of the squared gain, floored just above zero.
    cepstra = AllPole(coefficients, np.maximum(error, 1)).cepstrum(settings.num_ceps)
    return finish_cepstra(cepstra * settings.cepstral_scale, log_energies, settings)
