"""An array recording that is stored as one file for each channel."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from gvts.arrays import Array
from gvts.audio.blocks import AudioBlocks
from gvts.errors import require
from gvts.files.inputs import FileName


def stack_channels(names: Sequence[FileName], recordings: Sequence[AudioBlocks]) -> AudioBlocks:
    first = recordings[0]
    for name, audio in zip(names, recordings, strict=True):
        require(
            (audio.frame_count, audio.rate) == (first.frame_count, first.rate),
            f"{name} has {audio.frame_count} samples at {audio.rate} Hz, "
            f"but {names[0]} has {first.frame_count} at {first.rate} Hz",
        )
    # An unknown source makes the output private.
    has_one_access = len({_describe_access(audio.source) for audio in recordings}) == 1
    return first._replace(
        blocks=_stack_blocks(recordings),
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
        if not (size := min(map(len, pending))):
            require(not any(map(len, pending)), "the channels' files differ in length")
            return
        yield np.hstack([block[:size] for block in pending])
        pending = [block[size:] for block in pending]
