"""Sample-rate conversion with the low-pass filter that Kaldi uses."""

import math

import numpy as np

from gvts.arrays import Array
from gvts.errors import require

RATES_HZ = (1000, 384000)
MAX_RESAMPLED = 1 << 29
_ZERO_CROSSINGS = 6


def resample(samples: Array, rate: int, target_rate: int) -> Array:
    from scipy.signal import resample_poly

    require(RATES_HZ[0] <= rate <= RATES_HZ[1], f"cannot resample from {rate} Hz: the limits are {RATES_HZ}")
    require(len(samples) * target_rate <= MAX_RESAMPLED * rate, f"resampling gives over {MAX_RESAMPLED} samples")
    common_rate = math.lcm(rate, target_rate)
    cutoff = 0.99 * min(rate, target_rate) / 2
    half_width = _ZERO_CROSSINGS / (2 * cutoff)
    taps = int(half_width * common_rate)
    time = np.arange(-taps, taps + 1) / common_rate
    lowpass = np.sinc(2 * cutoff * time) * np.cos(np.pi * time / (2 * half_width)) ** 2 * 2 * cutoff / common_rate
    return resample_poly(samples.astype(np.float32), target_rate, rate, window=lowpass.astype(np.float32))
