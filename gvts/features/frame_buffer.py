"""Dividing audio into frames, whether it is a whole utterance or arrives in chunks."""

import math
import zlib
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from gvts.arrays import Array
from gvts.features.kernels import BLOCK
from gvts.features.settings import FrameSettings

_DITHER_PERIOD = 131071
_MAX_SPAN_SAMPLES = 1 << 19  # This bounds the working memory for a long recording.


class Span(NamedTuple):
    samples: Array  # Float32, from the start of the first frame. Zeros fill the kernels' last block of frames.
    frame_count: int


class FrameBuffer:
    """Keeps samples until their frames are read. The first frame starts `lead` samples before the audio."""

    def __init__(self, length: int, shift: int, lead: int, padding_mode: Literal["symmetric", "constant"]) -> None:
        self._length = length
        self._shift = shift
        self._lead = lead
        self._padding_mode = padding_mode
        self._samples: Array = np.empty(0, np.float32)
        self.sample_count = self.next_frame = 0

    def append_samples(self, samples: Array) -> None:
        """`samples` may be kept without a copy."""
        self._samples = np.concatenate([self._samples, samples], dtype=np.float32) if len(self._samples) else samples
        self.sample_count += len(samples)

    def count_complete_frames(self) -> int:
        """The frames whose last sample has arrived, counted from the start."""
        return max((self.sample_count + self._lead - self._length) // self._shift + 1, 0)

    def get_centre(self, frame: int) -> float:
        return frame * self._shift - self._lead + self._length / 2

    def count_frames_up_to(self, centre: float) -> int:
        return int((centre - self.get_centre(0)) // self._shift) + 1

    def read_span(self, end_frame: int) -> Span:
        """The frames from `next_frame` up to `end_frame`, of which there must be at least one."""
        frame_count = end_frame - self.next_frame
        offset = self.sample_count - len(self._samples)
        start = self.next_frame * self._shift - self._lead
        size = (frame_count - 1) * self._shift + self._length
        left = max(offset - start, 0)
        right = max(start + size - self.sample_count, 0)
        source = self._samples[: start + size - offset + left]
        if left or right:
            source = np.pad(source, (left, right), self._padding_mode)
        samples = np.empty(size + -frame_count % BLOCK * self._shift, np.float32)
        samples[:size] = source[start - offset + left :][:size]
        samples[size:] = 0
        self._add_dither(samples[:size], start)
        # One more frame length is kept than the next frame needs, for the mirror image at the end.
        keep_from = min(end_frame * self._shift - self._lead, self.sample_count) - self._length
        self._samples = self._samples[max(keep_from - offset, 0) :]
        self.next_frame = end_frame
        return Span(samples, frame_count)

    def _add_dither(self, samples: Array, start: int) -> None:
        """None, in this class."""


class KaldiFrameBuffer(FrameBuffer):
    """Kaldi's frames, with dither that depends on `seed` and on the position in the utterance."""

    def __init__(self, settings: FrameSettings, seed: str) -> None:
        super().__init__(settings.length, settings.shift, settings.lead, "symmetric")
        self._settings = settings
        self._dither_offset = zlib.crc32(seed.encode(errors="surrogateescape"))

    def count_final_frames(self) -> int:
        """The frame count if the audio ends here."""
        return self._settings.count_frames(self.sample_count)

    def _add_dither(self, samples: Array, start: int) -> None:
        position = (self._dither_offset + start) % _DITHER_PERIOD
        while self._settings.dither and len(samples):
            noise = _draw_dither_table(self._settings.dither)[position : position + len(samples)]
            samples[: len(noise)] += noise
            samples = samples[len(noise) :]
            position = 0


@cache
def _draw_dither_table(deviation: float) -> Array:
    """Drawing new noise for each utterance would cost more than the features."""
    return np.random.default_rng(0).standard_normal(_DITHER_PERIOD, np.float32) * np.float32(deviation)


def split_into_spans(samples: Array, settings: FrameSettings, seed: str) -> Iterator[Span]:
    """All frames of a whole utterance."""
    buffer = KaldiFrameBuffer(settings, seed)
    buffer.append_samples(samples)
    step = math.ceil(_MAX_SPAN_SAMPLES / max(settings.shift, settings.length // 4) / BLOCK) * BLOCK
    while buffer.next_frame < (frame_count := buffer.count_final_frames()):
        yield buffer.read_span(min(buffer.next_frame + step, frame_count))
