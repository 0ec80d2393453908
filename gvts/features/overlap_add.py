"""A short-time Fourier transform with half-overlapping frames, and its inverse, for audio that arrives in chunks."""

import numpy as np

from gvts.arrays import Array
from gvts.features.frame_buffer import Span


class OverlapAdd:
    def __init__(self, hop: int) -> None:
        self._hop = hop
        self._window = np.sin(np.pi * (np.arange(2 * hop) + 0.5) / (2 * hop)).astype(np.float32)  # Squares sum to 1.
        self._overlap = np.zeros((1, hop), np.float32)

    def analyse_span(self, span: Span) -> Array:
        """Return spectra of shape (frames, bins)."""
        hops = span.samples.reshape(-1, self._hop)[: span.frame_count + 1]
        # With the default norm, NumPy would compute one direction in float64.
        return np.fft.rfft(np.concatenate([hops[:-1], hops[1:]], axis=1) * self._window, norm="ortho")

    def synthesise_samples(self, spectra: Array) -> Array:
        """Each spectrum completes the first half of its frame. Missing bins at the top are zero."""
        frames = np.fft.irfft(spectra, 2 * self._hop, norm="ortho") * self._window
        overlaps = np.concatenate([self._overlap, frames[:, self._hop :]])
        self._overlap = overlaps[-1:]
        return (frames[:, : self._hop] + overlaps[:-1]).ravel()
