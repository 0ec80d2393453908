"""What a long pause is, and how to find those of bands that the network has enhanced."""

import numpy as np

from gvts.arrays import Array, find_runs

_SHORT_PAUSE_MS = 300  # On either side of speech
_LONG_PAUSE_MS = 500  # Of what lies beyond that
_SPEECH_RANGE = 6.0  # In nats under the loudest frames, which is 26 dB.
_LOUDEST_MS = 200
# A quieter talker rises at least this far above the pauses, and comes this near to the loudest talker. In nats.
_MIN_TALKER_RISE = 3.5
MAX_TALKER_DEPTH = 8.0


def get_peak_level(levels: Array, frame_count: float) -> float:
    """The level that so many frames exceed, which a click does not change."""
    index = max(len(levels) - int(frame_count) - 1, 0)
    return float(np.partition(levels, index)[index])


def dilate_mask(mask: Array, radius: int) -> Array:
    return np.convolve(mask, np.ones(2 * radius + 1, np.float32))[radius : radius + len(mask)] > 0


def _list_long_pauses(is_speech: Array, frame_shift: float) -> list[range]:
    runs = find_runs(~dilate_mask(is_speech, int(_SHORT_PAUSE_MS / frame_shift)))
    return [range(start, stop) for start, stop in runs if (stop - start) * frame_shift >= _LONG_PAUSE_MS]


def exclude_long_pauses(is_speech: Array, frame_shift: float) -> Array:
    """A mask of the speech with its short pauses."""
    mask = np.ones(len(is_speech), bool)
    for pause in _list_long_pauses(is_speech, frame_shift):
        mask[pause.start : pause.stop] = False
    return mask


def _measure_level_range(levels: Array, frame_shift: float) -> tuple[float, float]:
    return np.sort(levels)[len(levels) // 20], get_peak_level(levels, _LOUDEST_MS / frame_shift)


def _find_loud_frames(levels: Array, frame_shift: float) -> Array:
    quiet, loud = _measure_level_range(levels, frame_shift)
    return levels >= max((quiet + loud) / 2, loud - _SPEECH_RANGE)


def find_frames_near_speech(log_bands: Array, frame_shift: float) -> Array:
    """False in pauses, which would lower the geometric mean and so scale the speech."""
    return dilate_mask(_find_loud_frames(log_bands.mean(axis=1), frame_shift), int(_SHORT_PAUSE_MS / frame_shift))


def select_cmn_frames(log_bands: Array, frame_shift: float) -> Array:
    """The frames for CMN. An ordinary utterance keeps them all, as those did that trained the recogniser.

    Each long pause is searched again at its own level, because it may hold a quieter talker.
    """
    levels = log_bands.mean(axis=1)

    def list_pauses(span: range) -> list[range]:
        pauses = _list_long_pauses(_find_loud_frames(levels[span], frame_shift), frame_shift)
        return [span[pause.start : pause.stop] for pause in pauses]

    mask = np.ones(len(log_bands), bool)
    min_loud = _measure_level_range(levels, frame_shift)[1] - MAX_TALKER_DEPTH
    pending = list_pauses(range(len(levels)))
    while pending:
        pause = pending.pop()
        quiet, loud = _measure_level_range(levels[pause], frame_shift)
        if loud > max(quiet + _MIN_TALKER_RISE, min_loud):
            pending += list_pauses(pause)
        else:
            mask[pause] = False
    return mask
