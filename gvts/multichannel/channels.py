"""Which channels to use: those that carry the same speech as most of the others.

Channels are compared by their envelopes in a few bands, which the delays within an array do not change. Envelopes
are in dB, and have shape (channels, bands, frames).
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gvts.arrays import Array
from gvts.multichannel.stft import compute_power

_BAND_EDGES_HZ = 150, 400, 800, 1300, 2000, 2800, 3800, 5200, 7000
_LOUD_QUANTILE = 0.8  # Of the frames by which gains are compared
_NOISE_QUANTILE = 0.3
_MAX_COLOURATION_DB = 8  # By which working microphones differ in a band
_MAX_CLIPPED_FRACTION = 0.005
_MODULATION_BAND_COUNT = 6
_MAX_RANGE_DB = 45  # Below the peak. Faults down there do no harm.
_WINDOW_FRAMES = 16  # A quarter of a second
# Two channels agree up to this multiple of the array's typical distance, within these limits in dB.
_DISTANCE_FACTOR = 1.5
_DISTANCE_LIMITS = 4.5, 8.0
_PAIR_DISTANCE = 4.0  # Taken as typical of two channels, whose own distance may be that of a fault
_MIN_SPEECH_RISE_DB = 6
_MIN_SPEECH_BANDS = 3
_MIN_SPEECH_FRAMES = 30
_MIN_SHARED_CORRELATION = 0.5


class Selection(NamedTuple):
    channels: list[int]  # The best first. There is at least one.
    has_speech_alone: list[int]  # Channels with speech that no other has, as each side of a call does


def select_channels(samples: Array, spectra: Array, rate: float, estimate_mask: Callable[[int], Array]) -> Selection:
    """`estimate_mask` gives a channel's fraction of speech (bins, frames). It is called only if channels disagree."""
    edges = np.searchsorted(np.linspace(0, rate / 2, len(spectra)), _BAND_EDGES_HZ)
    edges = edges[edges < len(spectra)]
    powers = np.add.reduceat(compute_power(spectra[: edges[-1]]), edges[:-1]).swapaxes(0, 1) + 1e-3
    envelopes = 10 * np.log10(powers)
    agreement = find_agreement(compute_distances(envelopes))
    is_clipped = find_clipped_channels(samples)
    agreement &= is_clipped[:, None] == is_clipped
    if agreement.all():
        return Selection(sort_by_modulation(powers, np.arange(len(powers))), [])

    @cache
    def find_speech(channel: int) -> Array:
        """A mask of frames. A tone fills too few bands."""
        fractions = np.add.reduceat(estimate_mask(channel)[: edges[-1]], edges[:-1]) / np.diff(edges)[:, None]
        floors = np.quantile(envelopes[channel], _NOISE_QUANTILE / 3, axis=1, keepdims=True)
        thresholds = np.maximum(floors + _MIN_SPEECH_RISE_DB, envelopes[channel].max() - _MAX_RANGE_DB)
        return np.sum((fractions > 0.5) & (envelopes[channel] > thresholds), axis=0) >= _MIN_SPEECH_BANDS

    group = select_group(agreement, lambda channel: int(find_speech(channel).sum()))
    has_speech_alone = []
    if len(group) == 1:
        has_speech_alone = [c for c in range(len(powers)) if _has_speech_alone(envelopes, c, find_speech(c))]
    return Selection(sort_by_modulation(powers, group), has_speech_alone)


def compute_distances(envelopes: Array) -> Array:
    """For each pair of channels, the RMS difference in the window where it is largest.

    A channel's gain and mild colouration do not count, and neither does its having less noise than the others.
    """
    median = np.median(envelopes - envelopes.mean(axis=(1, 2), keepdims=True), axis=0)
    is_loud = median >= np.quantile(median, _LOUD_QUANTILE, axis=1, keepdims=True)
    band_gains = np.stack([np.median((envelopes - median)[:, band, loud], axis=1) for band, loud in enumerate(is_loud)])
    gains = np.median(band_gains, axis=0)
    aligned = envelopes - band_gains.clip(gains - _MAX_COLOURATION_DB, gains + _MAX_COLOURATION_DB).T[:, :, None]
    floors = np.quantile(np.quantile(aligned, _NOISE_QUANTILE, axis=2, keepdims=True), 0.5, axis=0, method="lower")
    aligned = np.maximum(aligned, np.maximum(floors, median.max() - _MAX_RANGE_DB))
    window = min(_WINDOW_FRAMES, aligned.shape[2])
    squares = (np.mean((aligned - channel) ** 2, axis=1) for channel in aligned)
    return np.sqrt([sliding_window_view(rows, window, axis=1).mean(axis=2).max(axis=1) for rows in squares])


def find_agreement(distances: Array) -> Array:
    """The typical distance is that within which the median channel has a majority."""
    typical = np.median(np.sort(distances, axis=1)[:, len(distances) // 2]) if len(distances) > 2 else _PAIR_DISTANCE
    return distances <= np.clip(_DISTANCE_FACTOR * typical, *_DISTANCE_LIMITS)


def find_clipped_channels(samples: Array) -> Array:
    """Those with far more samples at their peak than the median channel has. Clipping hardly changes an envelope."""
    amplitudes = np.abs(samples)
    fractions = (amplitudes > 0.99 * amplitudes.max(axis=1, keepdims=True)).mean(axis=1)
    return fractions > 2 * np.median(fractions) + _MAX_CLIPPED_FRACTION


def select_group(agreement: Array, measure_speech: Callable[[int], int]) -> Array:
    """The majority, unless there is none or it lacks most of the speech. Then it is the group with the most speech."""
    counts = agreement.sum(axis=1)
    majority = np.flatnonzero(counts > len(agreement) / 2)
    candidates = [*majority[:1].tolist(), *np.setdiff1d(np.arange(len(agreement)), majority).tolist()]
    most_speech = max(map(measure_speech, candidates))
    is_complete = len(majority) and 2 * measure_speech(candidates[0]) + _MIN_SPEECH_FRAMES >= most_speech
    return majority if is_complete else np.flatnonzero(agreement[max(candidates, key=measure_speech)])


def _has_speech_alone(envelopes: Array, channel: int, frames: Array) -> bool:
    """True if it has speech in those frames, and no other channel's envelope follows it there."""
    if frames.sum() < _MIN_SPEECH_FRAMES:
        return False
    centred = envelopes[:, :, frames] - envelopes[:, :, frames].mean(axis=2, keepdims=True)
    centred = centred.reshape(len(envelopes), -1)
    norms = np.linalg.norm(centred, axis=1) + 1e-3
    correlations = centred @ centred[channel] / (norms * norms[channel])
    return bool(np.delete(correlations, channel).max() < _MIN_SHARED_CORRELATION)


def sort_by_modulation(powers: Array, channels: Array) -> list[int]:
    """The best first, as noise and reverberation flatten the envelope (Wolf and Nadeu, 2014)."""
    amplitudes = np.cbrt(powers[channels, :_MODULATION_BAND_COUNT])
    modulation = (amplitudes.var(axis=2) / amplitudes.mean(axis=2) ** 2).mean(axis=1)
    return list(map(int, channels[np.argsort(-modulation, kind="stable")]))
