"""Vocal-tract length normalisation of enhanced bands, by their likelihood under a small GMM."""

from dataclasses import replace

import numpy as np

from gvts.arrays import Array, select_quantile_frames
from gvts.features.cepstra import build_dct_matrix
from gvts.features.mel import compute_band_edges, convert_to_mel
from gvts.features.settings import BandSettings
from gvts.model.gmm import DiagonalGmm, append_squares
from gvts.model.posteriors import convert_to_posteriors

_WARP_FACTORS = np.linspace(0.84, 1.16, 9)
_PRIOR_DEVIATION = 0.05
_STRIDE = 2
_LIKELIHOOD_SCALE = 0.1 * _STRIDE  # Neighbouring frames are not independent.


def select_vtln_frames(log_bands: Array) -> Array:
    """The frames that the GMM models: loud ones, less the utterance's mean."""
    indices = np.sort(select_quantile_frames(log_bands.mean(axis=1), 0.4, 1))[::_STRIDE]
    return log_bands[indices] - log_bands.mean(axis=0)


def _build_warp_matrices(settings: BandSettings) -> Array:
    """Each evaluates the bands' cosine series at warped centre frequencies. Shape (warps, bands in, bands out)."""
    band_count = settings.num_mel_bins
    width = settings.top_freq - settings.low_freq
    # Kaldi's knees, at any bandwidth
    low = settings.low_freq + width / 100
    high = settings.top_freq - width / 16
    edges = convert_to_mel(compute_band_edges(replace(settings, vtln_warp=1.0)))

    def compute_cosines(factor: float) -> Array:
        centres = compute_band_edges(replace(settings, vtln_warp=factor, vtln_low=low, vtln_high=high))[1:-1]
        positions = (convert_to_mel(centres) - edges[1]) / (edges[1] - edges[0]) + 0.5
        return np.cos(np.outer(np.arange(band_count), positions) * np.pi / band_count)

    return np.linalg.solve(compute_cosines(1), np.array(list(map(compute_cosines, _WARP_FACTORS)))).astype(np.float32)


class VtlnNormaliser:
    def __init__(self, gmm: DiagonalGmm, settings: BandSettings) -> None:
        self._parameters = gmm.compute_natural_parameters()
        self._warps = _build_warp_matrices(settings)
        self._warps_to_cepstra = self._warps @ build_dct_matrix(gmm.means.shape[1], settings.num_mel_bins).T

    def normalise(self, log_bands: Array, valid_frames: Array | slice) -> Array:
        """Apply the posterior mean of the warps."""
        cepstra = np.vstack(select_vtln_frames(log_bands[valid_frames]) @ self._warps_to_cepstra)
        likelihoods = convert_to_posteriors(append_squares(cepstra) @ self._parameters).reshape(len(self._warps), -1)
        log_priors = -0.5 * ((_WARP_FACTORS - 1) / _PRIOR_DEVIATION) ** 2
        weights = (_LIKELIHOOD_SCALE * likelihoods.sum(axis=1) + log_priors)[None].astype(np.float32)
        convert_to_posteriors(weights)
        return log_bands @ np.einsum("w,wij->ij", weights[0], self._warps)
