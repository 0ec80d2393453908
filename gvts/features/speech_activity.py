"""Detecting long pauses in noisy bands, with no model. Levels are in nats, of which 1 is 4.3 dB.

A frame's activity is the log of its SNR in the bands of the first formants. Noise that changes slowly has none,
as the noise floor follows it. The thresholds were chosen on development speech in recorded noise.
"""

from functools import lru_cache

import numpy as np

from gvts.arrays import Array
from gvts.fast_math import F, compute_log, compute_power
from gvts.features.band_frames import split_into_chunks
from gvts.features.mel import compute_band_edges
from gvts.features.pauses import MAX_TALKER_DEPTH, dilate_mask, exclude_long_pauses, get_peak_level
from gvts.features.settings import BandSettings
from gvts.jit import compile_kernel

_MIN_HERTZ = 300  # Wind and traffic dominate below this.
_SMOOTHING_RADIUS_MS = 20
_SYLLABLE_RADIUS_MS = 200  # A rise that lasts more than twice as long becomes the noise floor.
_FLOOR_QUANTILE = 0.1  # In a hall, a higher one lies within the speech.
_FLOOR_FACTOR = F(2.7)  # From that floor to the peaks of stationary noise
_MIN_SNR = F(0.1)
_PEAK_MS = 50
_MIN_SPEECH_ACTIVITY = 2.0  # If the peak is lower, the recording has no speech.
_MAX_TRIMMED_WORD_MS = 800  # It may be too steady to rise above its own floor.
_VOWEL_RANGE = 2.3  # Below the peak activity
_SURE_ACTIVITY = 4.5  # A vowel of a quieter talker, whatever the peak is
_WEAK_SOUND_RADIUS_MS = 600  # Around a vowel, any activity is taken for speech.
_MIN_WEAK_ACTIVITY = -2.2


def select_speech_frames(log_bands: Array, settings: BandSettings) -> Array:
    """False in long pauses, as `select_cmn_frames` defines them. With no speech, that may be every frame."""
    shift = settings.frame_shift
    weights = _compute_band_weights(settings)
    radii = int(_SMOOTHING_RADIUS_MS / shift), int(_SYLLABLE_RADIUS_MS / shift)
    chunks = (np.ascontiguousarray(log_bands[span]) for span in split_into_chunks(len(log_bands), settings))
    activity, levels = np.hstack([_measure_activity(chunk, weights, *radii) for chunk in chunks])

    peak = get_peak_level(activity, _PEAK_MS / shift)
    if peak < _MIN_SPEECH_ACTIVITY:
        return np.full(len(log_bands), len(log_bands) * shift < _MAX_TRIMMED_WORD_MS)
    is_audible = levels > get_peak_level(levels, 2 * _SYLLABLE_RADIUS_MS / shift) - MAX_TALKER_DEPTH
    is_vowel = is_audible & (activity >= min(peak - _VOWEL_RANGE, _SURE_ACTIVITY))
    is_near_vowel = dilate_mask(is_vowel, int(_WEAK_SOUND_RADIUS_MS / shift))
    return exclude_long_pauses(is_near_vowel & is_audible & (activity > _MIN_WEAK_ACTIVITY), shift)


@lru_cache(maxsize=64)
def _compute_band_weights(settings: BandSettings) -> Array:
    hertz = compute_band_edges(settings)[1:-1]
    weights = (hertz >= min(_MIN_HERTZ, hertz[-1])) / hertz**2
    return (weights / weights.sum()).astype(np.float32)


def _measure_activity(log_bands: Array, weights: Array, smoothing_radius: int, syllable_radius: int) -> Array:
    """Return the activity and the level, shape (2, frames)."""
    smoothed = _smooth_rows(np.ascontiguousarray(log_bands.T), smoothing_radius)
    floor_index = int(_FLOOR_QUANTILE * len(log_bands))
    floors = np.partition(smoothed, floor_index, axis=1)[:, floor_index].copy()
    return _compare_with_floors(smoothed, floors, weights, syllable_radius)


@compile_kernel
def _smooth_rows(rows: Array, radius: int) -> Array:
    smoothed = np.empty_like(rows)
    for band in range(len(rows)):
        for t in range(rows.shape[1]):
            total = F(0)
            for offset in range(-radius, radius + 1):
                total += rows[band, min(max(t + offset, 0), rows.shape[1] - 1)]
            smoothed[band, t] = total / F(2 * radius + 1)
    return smoothed


@compile_kernel
def _filter_maximum(row: Array, radius: int) -> Array:
    """A running maximum. Each pass doubles the window, and vectorises."""
    size = 2 * radius + 1
    maxima = np.full(len(row) + size, F(-1e30))
    for t in range(len(row)):
        maxima[radius + t] = row[t]
    window = 1
    while window < size:
        step = min(window, size - window)
        later = maxima[step:].copy()
        for t in range(len(later)):
            maxima[t] = max(maxima[t], later[t])
        window += step
    return maxima[: len(row)]


@compile_kernel
def _compare_with_floors(smoothed: Array, floors: Array, weights: Array, radius: int) -> Array:
    sums = np.zeros((2, smoothed.shape[1]), F)
    snr, power = sums[0], sums[1]
    for band in range(len(smoothed)):
        row, floor, weight = smoothed[band], floors[band], weights[band]
        local_floor = _filter_maximum(-_filter_maximum(-row, radius), radius)  # A morphological opening
        for t in range(len(row)):
            noise = _FLOOR_FACTOR * compute_power(max(local_floor[t] - floor, F(0)), 1)
            snr[t] += weight * max(compute_power(row[t] - floor, 1) - noise, F(0))
            power[t] += weight * compute_power(row[t], 1)
    for t in range(len(snr)):
        snr[t] = compute_log(snr[t] + _MIN_SNR)
        power[t] = compute_log(power[t])
    return sums
