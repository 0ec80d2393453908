"""Checking a recording against the feature settings."""

from gvts.arrays import Array
from gvts.audio.resampling import resample
from gvts.audio.scale import compute_peak
from gvts.errors import SkippedError, require
from gvts.features.settings import FrameSettings

MAX_AMPLITUDE = 2.0**32  # Its spectrum still fits float32.


def validate_samples(samples: Array) -> None:
    if samples.dtype.kind == "f":
        require(compute_peak(samples) <= MAX_AMPLITUDE, f"the audio has samples above {MAX_AMPLITUDE:g}")


def validate_and_resample(samples: Array, rate: float, settings: FrameSettings) -> Array:
    validate_samples(samples)
    expected_rate = settings.sample_frequency
    if rate != expected_rate:
        direction = "downsample" if rate > expected_rate else "upsample"
        mismatch = f"the audio is at {rate:g} Hz but --sample-frequency is {expected_rate:g}"
        require(getattr(settings, f"allow_{direction}"), f"{mismatch}; give --allow-{direction}=true to resample")
        samples = resample(samples, round(rate), round(expected_rate))
    if not settings.count_frames(len(samples)):
        raise SkippedError(f"{len(samples)} samples are shorter than a frame of {settings.length}")
    return samples
