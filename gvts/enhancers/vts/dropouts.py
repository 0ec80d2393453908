"""Concealing dropouts: padding, fades, mutes and lost packets.

The VTS methods estimate the noise from quiet frames, which dropouts would bias. Other audio is unchanged.
A frame's level is the mean of its log bands, so 1 is 4.3 dB.
"""

import numpy as np

from gvts.arrays import Array, compute_mean, find_runs, select_quantile_frames
from gvts.features.band_frames import BandFrames

_MAX_PACKET_FRAMES = 14  # A run of digital silence up to this length is taken for packet loss during speech.
_MIN_DROPOUT_ATTENUATION = 3.0  # A dropout reaches this far below the utterance's noise floor.
_SPLICE_FRAMES = 2  # Frames that overlap both sides of a splice
_NOISE_LEVEL_RANGE = 1.0  # The range of levels of stationary noise
_FLOOR_FRAMES = 12
_MIN_FRAMES = 60  # A trimmed word is shorter, and has no floor to find.
_HEADROOM = 2.0  # Speech rises at least this far above a floor.
_MAX_FADE_FRAMES = 25  # Frames at each end in which a dip may be the unsteady noise of a fade.
_LEVEL_STEP = 0.25
# Additive noise is a lower bound, so a band is rarely this far below it. Sustained speech fails that test.
_MASKING_MARGIN = 2.5
_MAX_UNMASKED_FRACTION = 0.015


def conceal_dropouts(frames: BandFrames, chunks: list[slice]) -> BandFrames:
    """Interpolate lost packets, and fill other dropouts with the noise of the same chunk."""
    concealed = frames
    if not frames.valid_mask.all():
        _interpolate_lost_packets(concealed := _copy_frames(frames))
    for chunk in chunks:
        log_bands, valid_mask = concealed.log_bands[chunk], concealed.valid_mask[chunk]
        recorded = _find_recorded_frames(log_bands if valid_mask.all() else log_bands[valid_mask])
        if recorded is None and (valid_mask.all() or not valid_mask.any()):
            continue
        concealed = _copy_frames(frames) if concealed is frames else concealed
        valid_indices = np.flatnonzero(valid_mask)
        views = BandFrames(*(array[chunk] for array in concealed))
        _fill_dropouts(views, valid_indices if recorded is None else valid_indices[recorded])
    return concealed


def _copy_frames(frames: BandFrames) -> BandFrames:
    return BandFrames(*(array.copy() for array in frames))


def _interpolate_lost_packets(frames: BandFrames) -> None:
    log_bands, energy, valid_mask = frames
    for start, end in find_runs(~valid_mask):
        if start and end < len(valid_mask) and end - start <= _MAX_PACKET_FRAMES:
            valid_mask[start:end] = True
            # The outermost two frames barely overlap it.
            start += 1
            end -= 1
            for values in (log_bands, energy):
                values[start - 1 : end + 1] = np.linspace(values[start - 1], values[end], end - start + 2)


def _fill_dropouts(frames: BandFrames, recorded: Array) -> None:
    """The frames of a fade stay valid, since it covered real noise. Those of padding and mutes become invalid."""
    log_bands, energy, valid_mask = frames
    levels = log_bands.mean(axis=1)
    is_dropout = np.ones(len(valid_mask), bool)
    is_dropout[recorded] = False
    valid_mask &= ~is_dropout | (levels > levels.min() + _NOISE_LEVEL_RANGE)
    quietest = np.sort(recorded[select_quantile_frames(levels[recorded], 0, 1 / 8)])
    mirrored = np.r_[quietest, quietest[::-1]]  # Its repetition has no discontinuity.
    sources = np.resize(mirrored, len(valid_mask) - len(recorded))
    log_bands[is_dropout], energy[is_dropout] = log_bands[sources], energy[sources]


def _find_recorded_frames(log_bands: Array) -> Array | None:
    """False for each run of frames that falls far below the noise floor. None if there is no such run."""
    if len(log_bands) < _MIN_FRAMES:
        return None
    levels = compute_mean(log_bands, axis=1)
    lowest = levels.min()
    # Real silence also occurs between words, so the noise floor cannot be far above the lowest local minimum.
    highest = min(_find_lowest_dip(levels[~_find_mutes(levels)]) + _NOISE_LEVEL_RANGE / 2, levels.max() - _HEADROOM)
    if highest <= lowest + _MIN_DROPOUT_ATTENUATION:
        return None
    floors = np.arange(lowest + _MIN_DROPOUT_ATTENUATION, highest, _LEVEL_STEP)[:, None]
    on_floors = (floors <= levels) & (levels < floors + _NOISE_LEVEL_RANGE)
    mode_index = on_floors.sum(axis=1).argmax()
    noise = log_bands[on_floors[mode_index]]
    recorded = np.ones(len(levels), bool)
    if len(noise) < _FLOOR_FRAMES:
        return None
    for start, end in find_runs(levels < floors[mode_index]):
        if levels[start:end].min() <= floors[mode_index] - _MIN_DROPOUT_ATTENUATION / 2:
            recorded[max(start - 1, 0) : end + 1] = False
    is_noise_floor = np.mean(log_bands[recorded] < noise.mean(axis=0) - _MASKING_MARGIN) < _MAX_UNMASKED_FRACTION
    return recorded if is_noise_floor and recorded.sum() >= _MIN_FRAMES * 2 // 3 else None


def _find_mutes(levels: Array) -> Array:
    """The quietest runs that begin and end abruptly, unlike a pause."""
    muted = np.zeros(len(levels), bool)
    lowest = levels.min()
    if (levels[: -_SPLICE_FRAMES - 1] - levels[_SPLICE_FRAMES + 1 :]).max() > _MIN_DROPOUT_ATTENUATION:
        for start, end in find_runs(levels < lowest + _NOISE_LEVEL_RANGE):
            before = start - _SPLICE_FRAMES - 1
            after = end + _SPLICE_FRAMES
            if end - start > 2 * _SPLICE_FRAMES and before >= 0 and after < len(levels):
                edge_level = min(levels[before], levels[after])
                muted[before + 1 : after] |= edge_level > lowest + _MIN_DROPOUT_ATTENUATION + _NOISE_LEVEL_RANGE
    return muted


def _find_lowest_dip(levels: Array) -> float:
    """The level of the quietest frame that has something clearly louder on both sides."""
    enclosing_peaks = np.minimum(np.maximum.accumulate(levels), np.maximum.accumulate(levels[::-1])[::-1])
    dips = (enclosing_peaks > levels + _NOISE_LEVEL_RANGE)[_MAX_FADE_FRAMES:-_MAX_FADE_FRAMES]
    return float(levels[_MAX_FADE_FRAMES:-_MAX_FADE_FRAMES].min(where=dips, initial=np.inf))
