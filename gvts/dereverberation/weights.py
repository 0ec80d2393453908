"""What a single channel's filter learns from: each point's weight, and the points that are not steady tones."""

import numpy as np

from gvts.arrays import Array
from gvts.fast_math import F
from gvts.jit import compile_kernel

_VARIANCE_FLOOR = F(0.003)  # Of a bin's mean power. It keeps pauses from dominating the weighted sums.
_MIN_VARIANCE = F(1e-3)  # On the 16-bit scale, far below any signal
_SMOOTHING_RADIUS = 2  # In bins
_COHERENCE_DECAY = F(0.85)  # For each frame
_MIN_TONE_COHERENCE = F(0.93)


@compile_kernel
def compute_weights(spectra: Array) -> Array:
    """From one channel (bins, frames) to the inverse of its variances.

    The power of neighbouring bins estimates them nearly as well as a second pass of WPE would.
    """
    bin_count, frame_count = spectra.shape
    weights = np.zeros((bin_count, frame_count), F)
    for k in range(bin_count):
        variances = weights[k]
        for row in spectra[max(k - _SMOOTHING_RADIUS, 0) : k + _SMOOTHING_RADIUS + 1]:
            for t in range(frame_count):
                variances[t] += row[t].real ** 2 + row[t].imag ** 2
        floor = _VARIANCE_FLOOR * variances.sum() / F(frame_count) + _MIN_VARIANCE
        for t in range(frame_count):
            variances[t] = F(1) / (variances[t] + floor)
    return weights


@compile_kernel
def remove_tones(spectra: Array, state: Array) -> None:
    """Zero the points of (frames, bins) whose phase has advanced steadily, as linear prediction would cancel them.

    `state` (3, bins) holds the previous frame, and the decaying sums of the correlation with it and of the power.
    """
    previous, correlations, powers = state[0], state[1], state[2]
    for frame in spectra:
        for k in range(len(frame)):
            x, y = frame[k], previous[k]
            correlation = correlations[k] = _COHERENCE_DECAY * correlations[k] + x * y.conjugate()
            power = _COHERENCE_DECAY * powers[k].real + F(0.5) * (x.real**2 + x.imag**2 + y.real**2 + y.imag**2)
            powers[k] = power
            previous[k] = x
            if correlation.real**2 + correlation.imag**2 > (_MIN_TONE_COHERENCE * power) ** 2:
                frame[k] = 0
