"""The short-time Fourier transform. Frame t is centred on sample t * hop, and is four hops long."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from gvts.arrays import Array

HOPS_PER_FRAME = 4


def _build_window(hop: int) -> Array:
    size = HOPS_PER_FRAME * hop
    return np.sin(np.pi * np.arange(size, dtype=np.float32) / size)


def compute_stft(samples: Array, hop: int) -> Array:
    """From (channels, samples) to (bins, channels, frames)."""
    window = _build_window(hop)
    padded = np.pad(samples, ((0, 0), (len(window) // 2, len(window) // 2 + hop)))
    frames = sliding_window_view(padded, len(window), axis=1)[:, ::hop]
    return np.ascontiguousarray(fft.rfft(frames * window).transpose(2, 0, 1))


def invert_stft(spectrum: Array, hop: int, sample_count: int) -> Array:
    """From one channel (bins, frames) to (samples,)."""
    window = _build_window(hop).reshape(HOPS_PER_FRAME, hop)
    frames = fft.irfft(spectrum.T).reshape(-1, HOPS_PER_FRAME, hop) * window
    sums = np.zeros((len(frames) + HOPS_PER_FRAME, hop), np.float32)
    weights = np.zeros_like(sums)
    for index in range(HOPS_PER_FRAME):
        sums[index : index + len(frames)] += frames[:, index]
        weights[index : index + len(frames)] += window[index] ** 2
    span = slice(window.size // 2, window.size // 2 + sample_count)
    return sums.ravel()[span] / weights.ravel()[span]


def compute_power(spectra: Array) -> Array:
    return spectra.real**2 + spectra.imag**2
