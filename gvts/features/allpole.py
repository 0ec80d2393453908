"""All-pole filters, gain / (1 - sum_p coefficients[p - 1] z^-p), and their other forms."""

from typing import NamedTuple

import numpy as np

from gvts.arrays import Array
from gvts.jit import compile_kernel

_TINY = 1e-30


class AllPole(NamedTuple):
    coefficients: Array  # (frames, order)
    gain: Array  # (frames,)

    def poles(self) -> Array:
        """Complex, shape (frames, order)."""
        count, order = self.coefficients.shape
        companion = np.tile(np.eye(order, k=-1), (count, 1, 1))
        companion[:, 0] = self.coefficients
        return np.linalg.eigvals(companion).astype(complex)

    def resonances(self, sample_rate: float) -> tuple[Array, Array]:
        """Frequency and 3 dB bandwidth of each pole in Hz, by rising frequency, shape (frames, order).

        A pair of poles shows once at a negative frequency and once at the positive one.
        """
        poles = self.poles()
        poles = np.take_along_axis(poles, np.angle(poles).argsort(axis=1), axis=1)
        bandwidth = -np.log(np.maximum(np.abs(poles), _TINY)) * sample_rate / np.pi
        return np.angle(poles) * sample_rate / (2 * np.pi), bandwidth

    @classmethod
    def from_resonance(cls, frequency: Array | float, bandwidth: Array | float, sample_rate: float) -> AllPole:
        """Second-order sections of unit gain."""
        radius = np.exp(-np.pi * np.atleast_1d(bandwidth) / sample_rate)
        twice_real = 2 * radius * np.cos(2 * np.pi * np.atleast_1d(frequency) / sample_rate)
        return cls(np.stack(np.broadcast_arrays(twice_real, -(radius**2)), axis=1), np.ones(len(twice_real)))

    def spectrum(self, fft_size: int) -> Array:
        """Power from 0 Hz to Nyquist, shape (frames, fft_size // 2 + 1)."""
        lags = np.arange(1, self.coefficients.shape[1] + 1)
        angles = np.outer(lags, np.arange(fft_size // 2 + 1)) * (2 * np.pi / fft_size)
        inverse = (1 - self.coefficients @ np.cos(angles)) ** 2 + (self.coefficients @ np.sin(angles)) ** 2
        return self.gain[:, None] ** 2 / np.maximum(inverse, _TINY)

    def is_stable(self) -> Array:
        """By the step-down recursion, which is far cheaper than finding poles. Shape (frames,)."""
        largest = np.zeros(len(self.gain))
        _find_max_reflection(np.array(self.coefficients, np.float64, order="C"), largest)
        return largest < 1

    def stabilised(self) -> AllPole:
        """The same spectrum, with any pole outside the unit circle mirrored into it."""
        coefficients = self.coefficients.copy()
        gain = self.gain.copy()
        unstable = np.flatnonzero(~self.is_stable())
        if len(unstable):
            poles = AllPole(coefficients[unstable], gain[unstable]).poles()
            excess = np.maximum(np.abs(poles), 1)
            polynomial = np.eye(1, poles.shape[1] + 1, dtype=complex)
            for pole in (poles / excess**2).T:
                polynomial = polynomial - pole[:, None] * np.roll(polynomial, 1, axis=1)
            coefficients[unstable] = -polynomial.real[:, 1:]
            gain[unstable] = gain[unstable] / excess.prod(axis=1)
        return AllPole(coefficients, gain)

    def cepstrum(self, count: int) -> Array:
        """Cepstra of a stable filter, shape (frames, count). C0 is log gain; `count` may exceed the order."""
        cepstra = np.empty((len(self.gain), count))
        cepstra[:, 0] = np.log(self.gain)
        _compute_cepstra(np.require(self.coefficients, np.float64, ["C", "W"]), cepstra)
        return cepstra

    @classmethod
    def from_cepstrum(cls, cepstra: Array, order: int) -> AllPole:
        """The inverse of `cepstrum`, which needs at least `order` + 1 cepstra."""
        weighted = cepstra[:, 1 : order + 1] * np.arange(1, order + 1)
        coefficients = np.empty((len(cepstra), order))
        for n in range(order):
            earlier = np.vecdot(weighted[:, :n], coefficients[:, :n][:, ::-1])
            coefficients[:, n] = (weighted[:, n] - earlier) / (n + 1)
        return cls(coefficients, np.exp(cepstra[:, 0]))


@compile_kernel
def _compute_cepstra(coefficients: Array, cepstra: Array) -> None:
    order = coefficients.shape[1]
    for n in range(1, cepstra.shape[1]):
        for frame in range(len(cepstra)):
            a, c = coefficients[frame], cepstra[frame]
            total = n * a[n - 1] if n <= order else 0.0
            for p in range(min(n - 1, order)):
                total += (n - 1 - p) * c[np.uint64(n - 1 - p)] * a[p]
            c[n] = total / n


@compile_kernel
def _find_max_reflection(coefficients: Array, largest: Array) -> None:
    """It stops at the first to reach 1, and uses up the coefficients."""
    for frame in range(len(largest)):
        a = coefficients[frame]
        for last in range(len(a) - 1, -1, -1):
            reflection = a[last]
            largest[frame] = max(largest[frame], abs(reflection))
            if largest[frame] >= 1:
                break
            scale = 1 / (1 - reflection * reflection)
            for p in range((last + 1) // 2):
                mirror = np.uint64(last - 1 - p)
                a[p], a[mirror] = (a[p] + reflection * a[mirror]) * scale, (a[mirror] + reflection * a[p]) * scale
