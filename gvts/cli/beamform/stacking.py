"""An array recording that is stored as one file for each channel."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from gvts.arrays import Array
from gvts.audio.blocks import AudioBlocks
from gvts.errors import require
from gvts.files.inputs import FileName
from gvts.progress import print_message

_MAX_MISSING_SECONDS = 0.5
_MAX_MISSING_FRACTION = 0.01


def stack_channels(names: Sequence[FileName], recordings: Sequence[AudioBlocks]) -> AudioBlocks:
    """A file that is a little shorter than the longest is padded with zeros."""
    first = recordings[0]
    frame_count = max(audio.frame_count for audio in recordings)
    max_missing_count = _MAX_MISSING_SECONDS * first.rate + _MAX_MISSING_FRACTION * frame_count
    for name, audio in zip(names, recordings, strict=True):
        require(audio.rate == first.rate, f"{name} is at {audio.rate} Hz, but {names[0]} is at {first.rate} Hz")
        if audio.frame_count < frame_count:
            message = f"{name} has {audio.frame_count} samples, and another channel has {frame_count}"
            require(frame_count - audio.frame_count <= max_missing_count, f"{message}, so they are not one recording")
            print_message(f"warning: {message}; it is padded")
    # An unknown source makes the output private.
    has_one_access = len({_describe_access(audio.source) for audio in recordings}) == 1
    return first._replace(
        blocks=_stack_blocks(recordings),
        frame_count=frame_count,
        channel_count=sum(audio.channel_count for audio in recordings),
        source=first.source if has_one_access else None,
    )


def _describe_access(source: Path | None) -> tuple[Path, int, int] | None:
    return (source.resolve().parent, source.stat().st_mode, source.stat().st_gid) if source else None


def _stack_blocks(recordings: Sequence[AudioBlocks]) -> Iterator[Array]:
    """The files' blocks may differ in size. Each file is read to its end, where its decoder checks it."""
    readers = [iter(audio.blocks) for audio in recordings]
    pending = [np.empty((0, audio.channel_count), np.float32) for audio in recordings]
    while True:
        for index, reader in enumerate(readers):
            if not len(pending[index]):
                pending[index] = next(filter(len, reader), pending[index])
        if not (size := min(filter(None, map(len, pending)), default=0)):
            return
        yield np.hstack([np.pad(block[:size], ((0, 0 if len(block) else size), (0, 0))) for block in pending])
        pending = [block[size:] for block in pending]
