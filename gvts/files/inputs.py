"""Opening an input: a path, `path:offset`, `-` or `command |`."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from gvts.errors import FatalError, GvtsError, require

type FileName = str | os.PathLike[str]
type FileId = tuple[int, int]

_PATH_WITH_OFFSET = re.compile(r"(.+):(\d{1,18})")
_LITERAL_COMMAND = re.compile(r"[\w./-]+( [\w./:,+=@ -]*)?")
pending_output_ids: set[FileId] = set()  # Files that an open `Outputs` will replace.


def get_file_id(file: FileName | int) -> FileId:
    status = os.stat(file)
    return status.st_dev, status.st_ino


@contextmanager
def open_input(name: FileName) -> Iterator[IO[bytes]]:
    """Open for reading. A string may be `-`, `command |` or `path:offset`; a Path is only a path."""
    offset = 0
    if isinstance(name, str):
        require("\0" not in name, "a file name contains a NUL byte")
        if name == "-":
            _check_not_pending("standard input", sys.stdin.buffer)
            yield sys.stdin.buffer
            return
        if name.endswith("|"):
            with _open_command(name[:-1].strip()) as stream:
                yield stream
            return
        if match := _PATH_WITH_OFFSET.fullmatch(name):
            name = match[1]
            offset = int(match[2])
    try:
        stream = open(name, "rb")  # noqa: SIM115
    except OSError as error:
        raise GvtsError(f"cannot read {name}: {error.strerror}") from None
    with stream:
        _check_not_pending(name, stream)
        if offset:
            stream.seek(offset)
        yield stream


def _check_not_pending(name: FileName, stream: IO[bytes]) -> None:
    if pending_output_ids and get_file_id(stream.fileno()) in pending_output_ids:
        raise FatalError(f"{name} is both an input and an output; write to another file")


def get_stream_path(stream: IO[bytes]) -> Path | None:
    """None for a pipe and for standard input."""
    return Path(stream.name) if stream is not sys.stdin.buffer and stream.seekable() else None


def _start_process(arguments: list[str]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)


def _start_command(command: str) -> subprocess.Popen[bytes]:
    """Starting Bash costs more than an utterance's features, so a program with literal arguments runs without it."""
    if _LITERAL_COMMAND.fullmatch(command):
        with suppress(OSError):  # It may be a builtin, a function, or a script with no #! line.
            return _start_process(command.split())
    return _start_process(["bash", "-c", command])


@contextmanager
def _open_command(command: str) -> Iterator[IO[bytes]]:
    with _start_command(command) as process:
        assert process.stdout
        try:
            yield process.stdout
            while process.stdout.read(1 << 16):  # Drain the pipe, so that the exit status is not that of SIGPIPE.
                pass
        except GvtsError:
            # If the command failed, report that and not the truncated output.
            process.stdout.close()
            if process.wait() in (0, -signal.SIGPIPE, 128 + signal.SIGPIPE):
                raise
    require(not process.returncode, f"command failed with status {process.returncode}: {command}")


def read_exactly(stream: IO[bytes], byte_count: int) -> bytes:
    data = stream.read(byte_count)
    require(len(data) == byte_count, f"truncated: {byte_count - len(data)} more bytes were expected")
    return data


def get_file_stamp(location: FileName) -> str:
    """The size and time of each file that a path or a command names, by which a change is noticed."""
    names = [location, *(word.strip("'\"|<") for word in os.fspath(location).split())]
    return " ".join(f"{os.path.getsize(name)}:{os.path.getmtime(name)}" for name in filter(os.path.isfile, names))
