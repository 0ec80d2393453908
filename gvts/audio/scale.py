"""The one rule that brings samples to Kaldi's 16-bit scale, for files, arrays and streams."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from gvts.arrays import Array
from gvts.errors import GvtsError, require

FULL_SCALE = 32768.0
INT32_FACTOR = 2.0**-16
HEADROOM = 16  # A mix of floats may exceed its full scale, but not by this factor.
MAX_UNIT_PEAK = 2  # Below this peak, floats that are not whole numbers have a full scale of 1.
_MAX_UNIT_RMS = 0.9  # Audio that was normalised to unit variance has an RMS of 1.
_MIN_INT16_PEAK, _MIN_INT16_RMS = 128, 2


class UnknownScaleError(GvtsError):
    """The samples fit neither a full scale of 1 nor one of 32768."""


def validate_mono(samples: Array) -> Array:
    samples = np.asarray(samples)
    require(samples.ndim == 1 and samples.dtype.kind in "if", "samples must be one channel of integers or floats")
    return samples


def compute_peak(samples: Array) -> float:
    peak = max(float(samples.max(initial=0)), -float(samples.min(initial=0)))
    require(np.isfinite(peak), "the audio has NaN or infinite samples")
    return peak


def find_scale_factor(samples: Array) -> float:
    """The factor that brings `samples` to the 16-bit scale."""
    if samples.dtype == np.int16:
        return 1.0
    peak = compute_peak(samples)
    if samples.dtype.kind == "i":
        return INT32_FACTOR if peak > FULL_SCALE else 1.0
    return 1.0 if _MIN_INT16_PEAK <= peak <= HEADROOM * FULL_SCALE else find_float_scale_factor([samples])


def find_float_scale_factor(blocks: Iterable[Array]) -> float:
    """The same for a float recording that is read in blocks."""
    peak, energy, sample_count, is_whole = 0.0, 0.0, 0, True
    for block in blocks:
        peak, sample_count = max(peak, compute_peak(block)), sample_count + block.size
        if MAX_UNIT_PEAK <= peak < _MIN_INT16_PEAK:  # No other peak needs it. Earlier blocks add little.
            energy += float(np.square(block, dtype=float).sum())
        is_whole = (
            is_whole and np.array_equal(block[:64], np.rint(block[:64])) and np.array_equal(block, np.rint(block))
        )
    rms = (energy / max(sample_count, 1)) ** 0.5
    if peak <= HEADROOM * FULL_SCALE:
        if is_whole or peak >= _MIN_INT16_PEAK or rms >= _MIN_INT16_RMS:
            return 1.0
        if peak < HEADROOM and rms < _MAX_UNIT_RMS:
            return FULL_SCALE
    raise UnknownScaleError(f"the samples peak at {peak:g}, so their scale is unknown; scale them to [-1, 1]")


def find_reversible_scale_factor(samples: Array) -> float:
    """For audio that is returned on its original scale, so that an unknown scale need not be refused."""
    try:
        return find_scale_factor(samples)
    except UnknownScaleError:
        return FULL_SCALE / 2 / compute_peak(samples)


def apply_scale_factor(samples: Array, factor: float) -> Array:
    return samples if factor == 1 else np.multiply(samples, factor, dtype=np.float32)


def convert_to_int16_scale(samples: Array) -> Array:
    """One channel, on any scale that `find_scale_factor` recognises."""
    samples = validate_mono(samples)
    return apply_scale_factor(samples, find_scale_factor(samples))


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
