"""Kaldi's features assume samples with a full scale of 32768. This converts to that scale and back."""

import numbers
import warnings
from typing import Any

import numpy as np

from gvts.arrays import Array
from gvts.errors import GvtsError, require

FULL_SCALE = 32768.0
HEADROOM = 16  # A mix of floats may exceed its full scale, but not by this factor.


def validate_mono(samples: Array) -> Array:
    samples = np.asarray(samples)
    require(samples.ndim == 1 and samples.dtype.kind in "if", "samples must be one channel of integers or floats")
    return samples


def compute_peak(samples: Array) -> float:
    peak = max(float(samples.max(initial=0)), -float(samples.min(initial=0)))
    require(np.isfinite(peak), "the audio has NaN or infinite samples")
    return peak


def get_scale_factor(samples: Array, full_scale: float | None = None, option: str = "full_scale") -> float:
    """The factor to the 16-bit scale. `full_scale` is by default 32768 for int16, and 1 for floats."""
    if full_scale is None:
        if samples.dtype.name == "int16":
            return 1.0
        require(samples.dtype.kind == "f", f"{samples.dtype} samples need {option}, such as {option}=2**31")
        full_scale = 1
    require(isinstance(full_scale, numbers.Real) and 0 < full_scale < np.inf, f"{option} must be a positive number")
    peak = compute_peak(samples)
    if peak > HEADROOM * full_scale:
        advice = f"state their scale, as in {option}=32768"
        raise GvtsError(f"the samples peak at {peak:g}, far beyond a full scale of {full_scale:g}; {advice}")
    return FULL_SCALE / full_scale


def convert_to_int16_scale(samples: Array, full_scale: float | None = None) -> Array:
    """For one channel."""
    samples = validate_mono(samples)
    factor = get_scale_factor(samples, full_scale)
    return samples if factor == 1 else np.multiply(samples, factor, dtype=np.float32)


def round_and_clip(samples: Array, dtype: Any = np.int16) -> tuple[Array, int]:
    """Return integers, and the number of samples that were clipped."""
    limits = np.iinfo(dtype)
    rounded = np.rint(samples, dtype=np.float64 if limits.bits > 16 else np.float32)
    clipped = rounded.clip(limits.min, limits.max)
    return clipped.astype(dtype), int(np.count_nonzero(clipped != rounded))


def convert_to_dtype(samples: Array, dtype: np.dtype[Any]) -> Array:
    if dtype.kind == "f":
        return samples.astype(dtype, copy=False)
    integers, clipped_count = round_and_clip(samples, dtype)
    if clipped_count:
        warnings.warn(f"gvts clipped {clipped_count} samples; pass floats to keep them", stacklevel=3)
    return integers


def round_to_int16(samples: Array) -> Array:
    """A signal that exceeds 16 bits is attenuated, not clipped."""
    excess = max(samples.max(initial=0) / 32767, samples.min(initial=0) / -FULL_SCALE, 1)
    return np.rint(samples / excess).astype(np.int16)
