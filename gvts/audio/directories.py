"""The audio files under a directory. Every entry is either opened or named as skipped."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from gvts.errors import NoAudioTrackError, NotAudioError, SkippedError

# A file with one of these suffixes must be readable. Any other file is tried, and skipped if it is not audio.
AUDIO_SUFFIXES = frozenset(
    ".aac .aif .aiff .amr .au .caf .flac .m4a .mp3 .oga .ogg .opus .sph .w64 .wav .webm .wma".split()  # noqa: SIM905
)
_VIDEO_SUFFIXES = ".3gp", ".avi", ".flv", ".m4b", ".m4v", ".mka", ".mkv", ".mov", ".mp4", ".mpg", ".mts", ".wmv"


def list_audio_entries[Value](
    directory: Path, load: Callable[[Path], Value], excluded: Path | None = None
) -> list[tuple[str, Callable[[], Value]]]:
    """Each path at any depth, with a function that loads it. Links are followed, and `excluded` is not entered."""
    visited = frozenset([os.path.realpath(directory)])
    paths = _walk_directory(directory, visited, os.path.realpath(excluded) if excluded else "")
    return [(str(path), partial(_load_entry, path, load)) for path in paths]


def _walk_directory(directory: Path, ancestors: frozenset[str], excluded: str) -> Iterator[Path]:
    for path in sorted(directory.iterdir()):
        if not path.is_dir() or path.name.startswith(".") or (real_path := os.path.realpath(path)) in ancestors:
            yield path
        elif real_path != excluded:
            yield from _walk_directory(path, ancestors | {real_path}, excluded)


def _load_entry[Value](path: Path, load: Callable[[Path], Value]) -> Value:
    if path.is_dir():
        raise SkippedError("a hidden directory, or a link to one of its own parents")
    must_be_readable = path.suffix.lower() in (*AUDIO_SUFFIXES, *_VIDEO_SUFFIXES) and not path.name.startswith(".")
    if not path.is_file() and (path.exists() or not must_be_readable):
        raise SkippedError("not a regular file")
    try:
        return load(path)
    except NotAudioError as error:
        if must_be_readable and not isinstance(error, NoAudioTrackError):
            raise
        raise SkippedError("not audio") from None
