"""Tracking a DC offset, so that it can bypass time-varying gains, which would modulate it into an audible signal."""

import numpy as np

from gvts.arrays import Array
from gvts.jit import compile_kernel

_TIME_CONSTANT_SECONDS = 2
_WARM_UP_SECONDS = 0.04  # Less than the filter's own latency


@compile_kernel
def _track_mean(samples: Array, state: Array, min_rate: float, means: Array) -> None:
    """The mean of all samples so far, and later an exponential average. `state` is the mean and the count."""
    mean, count = state[0], state[1]
    for index in range(len(samples)):
        count += 1
        mean += (samples[index] - mean) * max(1 / count, min_rate)
        means[index] = mean
    state[0] = mean
    state[1] = count


class DcBypass:
    def __init__(self, sample_rate: float) -> None:
        self._min_rate = 1 / float(_TIME_CONSTANT_SECONDS * sample_rate)
        self._warm_up_count = round(_WARM_UP_SECONDS * sample_rate)
        self._state = np.zeros(2)
        self._first_samples = np.empty(0, np.float32)
        self._pending_offsets = np.empty(0, np.float32)

    def subtract(self, samples: Array, is_last: bool) -> Array:
        """The first samples are buffered to initialise the mean, which would otherwise follow them."""
        if not self._state[1]:
            samples = self._first_samples = np.concatenate([self._first_samples, samples], dtype=np.float32)
            if not len(samples) or (len(samples) < self._warm_up_count and not is_last):
                return samples[:0]
            self._state[:] = samples[: self._warm_up_count].mean(dtype=float), self._warm_up_count
            self._first_samples = np.empty(0, np.float32)
        samples = np.ascontiguousarray(samples, np.float32)
        offsets = np.empty(len(samples), np.float32)
        _track_mean(samples, self._state, self._min_rate, offsets)
        self._pending_offsets = np.concatenate([self._pending_offsets, offsets])
        return samples - offsets

    def restore(self, samples: Array) -> Array:
        """Add the offsets back, to the samples in their original order."""
        offsets = self._pending_offsets[: len(samples)]
        self._pending_offsets = self._pending_offsets[len(samples) :]
        return samples + offsets
