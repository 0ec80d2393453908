"""A recording in memory, or as a sequence of blocks. Samples are on the 16-bit scale."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gvts.arrays import Array
from gvts.errors import require

BLOCK_FRAMES = 1 << 18
MAX_SAMPLES = 1 << 29  # Over all channels: nine hours of mono at 16 kHz.
FLOAT_SUBTYPES = "FLOAT", "DOUBLE"


class Audio(NamedTuple):
    samples: Array  # (frames, channels), int16 or float32
    rate: int
    source: Path | None = None  # The file that it was read from, whose permissions limit those of a copy


class AudioBlocks(NamedTuple):
    blocks: Iterable[Array]  # Each (frames, channels)
    rate: int
    channel_count: int
    frame_count: int
    subtype: str = "PCM_16"  # libsndfile's name for the sample encoding
    full_scale: float = 1.0  # Of the stored samples, if they are floats
    source: Path | None = None

    @classmethod
    def from_audio(cls, audio: Audio) -> AudioBlocks:
        frame_count, channel_count = audio.samples.shape
        blocks = [audio.samples[start : start + BLOCK_FRAMES] for start in range(0, frame_count, BLOCK_FRAMES)]
        return cls(blocks, audio.rate, channel_count, frame_count, source=audio.source)

    def to_audio(self) -> Audio:
        check_sample_count(self.frame_count * self.channel_count)
        samples = np.empty((self.frame_count, self.channel_count), np.float32)
        start = 0
        for block in self.blocks:
            samples[start : start + len(block)] = block
            start += len(block)
        return Audio(samples[:start], self.rate, self.source)


def check_sample_count(sample_count: int) -> None:
    require(sample_count <= MAX_SAMPLES, f"{sample_count} samples are past the limit of {MAX_SAMPLES}; split the file")
