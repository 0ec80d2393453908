"""Detecting long pauses in enhanced bands."""

import numpy as np

from gvts.arrays import Array

_SPEECH_RANGE = 6.0  # In nats under the loudest frames, which is 26 dB.
_LOUDEST_MS = 200
_SHORT_PAUSE_MS = 300  # On either side of speech
_LONG_PAUSE_MS = 500  # Of what lies beyond that
# A quieter talker rises at least this far above the pauses, and comes this near to the loudest talker. In nats.
_MIN_TALKER_RISE = 3.5
_MAX_TALKER_DEPTH = 8.0


def _measure_level_range(levels: Array, frame_shift: float) -> tuple[float, float]:
    ranked = np.sort(levels)
    return ranked[len(ranked) // 20], ranked[-min(int(_LOUDEST_MS / frame_shift) + 1, len(ranked))]


def _find_near_speech(levels: Array, frame_shift: float) -> Array:
    quiet, loud = _measure_level_range(levels, frame_shift)
    is_speech = levels >= max((quiet + loud) / 2, loud - _SPEECH_RANGE)
    radius = int(_SHORT_PAUSE_MS / frame_shift)
    return np.convolve(is_speech, np.ones(2 * radius + 1))[radius : radius + len(is_speech)] > 0


def find_frames_near_speech(log_bands: Array, frame_shift: float) -> Array:
    """False in pauses, which would lower the geometric mean and so scale the speech."""
    return _find_near_speech(log_bands.mean(axis=1), frame_shift)


def select_cmn_frames(log_bands: Array, frame_shift: float) -> Array:
    """The frames for CMN. An ordinary utterance keeps them all, as those did that trained the recogniser.

    Each long pause is searched again at its own level, because it may hold a quieter talker.
    """
    levels = log_bands.mean(axis=1)
    mask = np.ones(len(log_bands), bool)
    min_loud = _measure_level_range(levels, frame_shift)[1] - _MAX_TALKER_DEPTH
    pending = _list_long_pauses(levels, range(len(levels)), frame_shift)
    while pending:
        pause = pending.pop()
        quiet, loud = _measure_level_range(levels[pause], frame_shift)
        if loud > max(quiet + _MIN_TALKER_RISE, min_loud):
            pending += _list_long_pauses(levels, pause, frame_shift)
        else:
            mask[pause] = False
    return mask


def _list_long_pauses(levels: Array, span: range, frame_shift: float) -> list[range]:
    is_near = _find_near_speech(levels[span], frame_shift)
    edges = span.start + np.flatnonzero(np.diff(is_near, prepend=True, append=True))
    return [
        range(start, stop) for start, stop in edges.reshape(-1, 2) if (stop - start) * frame_shift >= _LONG_PAUSE_MS
    ]
