"""Limiting a network's gains for audio, whose recogniser may be more robust to noise than to distortion.

Fast-changing gains cause errors in such a recogniser, and a slowly varying filter does not. So the
reduction is divided between the two.
"""

import math
from functools import lru_cache

import numpy as np

from gvts.arrays import Array
from gvts.features.mel import build_interpolation_matrix, compute_mel_weights
from gvts.features.settings import BandSettings
from gvts.features.windowing import compute_preemphasis_gain
from gvts.jit import compile_kernel

_MAX_SLOW_DB = 9.0
_DECAY = np.float32(1 - 1 / 1000)  # For each frame
_SMOOTHING_BANDS = 2.0
_MIN_POWER = np.float32(1e-3)  # On the 16-bit scale, far below any signal


@compile_kernel
def _accumulate_rows(rows: Array, sums: Array) -> None:
    """Replace `rows` by exponentially decaying sums, starting from `sums`."""
    for row in range(rows.shape[0]):
        for column in range(rows.shape[1]):
            sums[column] = rows[row, column] = _DECAY * sums[column] + rows[row, column]


def _convert_to_amplitudes(log_gains: Array, max_reduction_db: float) -> Array:
    """Capped at 1, with a fraction of the input mixed back."""
    floor = np.float32(10 ** (-max_reduction_db / 20))
    return floor + (1 - floor) * np.exp(np.minimum(log_gains, 0) / 2)


@lru_cache(maxsize=16)
def _build_matrices(bands: BandSettings, rate: float, fft_size: int) -> tuple[Array, Array, Array]:
    """From bins to bands, smoothing across bands, and from bands to bins."""
    hertz = np.fft.rfftfreq(fft_size, 1 / rate)
    indices = np.arange(bands.num_mel_bins, dtype=np.float32)
    to_bands = (compute_mel_weights(bands, hertz) * compute_preemphasis_gain(bands, hertz)).T.astype(np.float32)
    gaussian = np.exp(-0.5 * ((indices[:, None] - indices) / _SMOOTHING_BANDS) ** 2)
    return to_bands, gaussian / gaussian.sum(axis=0), build_interpolation_matrix(bands, hertz)


class GainLimiter:
    def __init__(self, bands: BandSettings, rate: float, fft_size: int, max_reduction_db: float) -> None:
        self._has_limit = max_reduction_db < math.inf
        self._slow_db = min(max_reduction_db / 2, _MAX_SLOW_DB)
        self._fast_db = max_reduction_db - self._slow_db
        self._to_bands, self._smoothing, self._to_bins = _build_matrices(bands, rate, fft_size)
        self._sums = np.zeros(2 * bands.num_mel_bins, np.float32)

    def limit(self, log_gains: Array, power: Array) -> Array:
        """From the next frames' log gains by band, and their power by bin, to amplitude gains by bin."""
        if not self._has_limit:
            return _convert_to_amplitudes(log_gains, math.inf) @ self._to_bins
        slow_log_gains = self._compute_slow_log_gains(log_gains, power @ self._to_bands + _MIN_POWER)
        slow = _convert_to_amplitudes(slow_log_gains @ self._smoothing, self._slow_db)
        return (slow * _convert_to_amplitudes(log_gains @ self._smoothing, self._fast_db)) @ self._to_bins

    def _compute_slow_log_gains(self, log_gains: Array, bands: Array) -> Array:
        """Each band's recent average gain, relative to that of all bands, so that speech keeps its level."""
        sums = np.concatenate([bands * np.exp(np.minimum(log_gains, 0)), bands], axis=1)
        _accumulate_rows(sums, self._sums)
        enhanced = sums[:, : bands.shape[1]]
        noisy = sums[:, bands.shape[1] :]
        return np.log(enhanced / noisy * (noisy.sum(axis=1) / enhanced.sum(axis=1))[:, None])
