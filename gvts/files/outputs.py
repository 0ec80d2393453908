"""Writing outputs so that a failed run leaves the earlier ones intact. A name is a path, `-` or `| command`."""

import hashlib
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

from gvts.errors import FatalError
from gvts.files.inputs import FileName, get_file_id, pending_output_ids
from gvts.files.permissions import restrict_access

MAX_STEM_BYTES = 250  # A file name has at most 255.
_MAX_SYMLINKS = 40


def find_descriptor(name: FileName) -> int | None:
    """The open descriptor that a name such as /dev/stdout or /dev/fd/3 stands for."""
    path = Path(name)
    for _ in range(_MAX_SYMLINKS):
        if path.name.isdigit() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def is_regular_output(name: FileName) -> bool:
    """False for standard output, commands, descriptors and devices."""
    is_stream = isinstance(name, str) and (name == "-" or name.startswith("|"))
    return not is_stream and find_descriptor(name) is None and (os.path.isfile(name) or not os.path.exists(name))


def convert_to_file_stem(key: str) -> str:
    """Different ids give different stems, and none reaches outside its directory."""
    stem = re.sub(r"[\0-\x7f]+", lambda match: quote(match[0], safe=""), key)
    content = os.fsencode(stem)
    return stem if len(content) <= MAX_STEM_BYTES else f"{stem[:40]}-{hashlib.sha256(content).hexdigest()}"


class Outputs(ExitStack):
    """Files that are renamed into place together, and only if the whole `with` block succeeds."""

    def __init__(self, inputs: Iterable[FileName] = ()) -> None:
        """No output may be one of `inputs`, or be read while the block runs."""
        super().__init__()
        files = (0 if name == "-" else name for name in inputs)
        self._input_ids = {get_file_id(file) for file in files if os.path.isfile(file)}
        self._pending: dict[Path, tuple[Path, bool]] = {}  # By target: the temporary path, and `overwrite`

    def check_target(self, path: FileName, *, overwrite: bool) -> None:
        """The one decision on whether a file may be written. An empty one, as from mktemp, holds nothing to lose."""
        if not os.path.isfile(path):
            return
        if get_file_id(path) in self._input_ids:
            raise FatalError(f"{path} is both an input and an output; write to another file")
        if not os.stat(path).st_mode & 0o222:  # A rename would ignore the permissions.
            raise FatalError(f"cannot write {path}: the file is read-only")
        if not overwrite and os.path.getsize(path):
            raise FatalError(f"{path} exists; give --overwrite to replace it")

    def reserve(self, path: FileName, *, overwrite: bool = True) -> None:
        """Declare that a file will be written, so that it cannot also be read."""
        self.check_target(path, overwrite=overwrite)
        if os.path.isfile(path):
            pending_output_ids.add(file_id := get_file_id(path))
            self.callback(pending_output_ids.discard, file_id)

    def open(self, name: FileName, *, overwrite: bool = True) -> IO[bytes]:
        if name == "-":  # With PYTHONUNBUFFERED, sys.stdout.buffer drops the rest of a write that a signal interrupts.
            return self.enter_context(open(sys.stdout.fileno(), "wb", closefd=False))
        if isinstance(name, str) and name.startswith("|"):
            return self.enter_context(_open_command(name[1:].strip()))
        try:
            if (descriptor := find_descriptor(name)) is not None:
                # Opening it by name would truncate a redirected file.
                return self.enter_context(open(descriptor, "wb", closefd=False))
            if os.path.exists(name) and not os.path.isfile(name):
                return self.enter_context(open(name, "wb"))  # A device or FIFO cannot be replaced.
            return self._open_temporary(Path(name).resolve(), overwrite)
        except OSError as error:
            raise FatalError(f"cannot write {name}: {error.strerror}") from None

    def _open_temporary(self, target: Path, overwrite: bool) -> IO[bytes]:
        if target in self._pending:
            raise FatalError(f"{target} is named for two outputs")
        self.reserve(target, overwrite=overwrite)
        path = target.with_name(f".gvts-{os.urandom(8).hex()}.partial")
        self._pending[target] = path, overwrite
        stream = self.enter_context(open(path, "x+b", 1 << 18))  # noqa: SIM115
        if target.exists():
            path.chmod(target.stat().st_mode)
        return stream

    def restrict_to(self, stream: IO[bytes], *sources: Path | None) -> None:
        """Call this before data of `sources` is written to `stream`, which `open` returned."""
        if sources and str(stream.name).endswith(".partial"):
            restrict_access(Path(stream.name), *sources)

    def __exit__(self, error_type, error, traceback) -> None:  # type: ignore[no-untyped-def]
        try:
            super().__exit__(error_type, error, traceback)
            if error_type is None:
                for target, (path, overwrite) in self._pending.items():
                    self.check_target(target, overwrite=overwrite)  # Another run may have written it since.
                    path.replace(target)
        finally:
            for path, _ in self._pending.values():
                with suppress(OSError):  # It was renamed, or was never created.
                    path.unlink()


@contextmanager
def _open_command(command: str) -> Iterator[IO[bytes]]:
    process = subprocess.Popen(["bash", "-c", command], stdin=subprocess.PIPE)
    assert process.stdin
    try:
        yield process.stdin
    except BrokenPipeError:
        if not process.wait():
            raise
    except BaseException:
        process.kill()  # It would take a normal end of input for success.
        raise
    finally:
        with suppress(BrokenPipeError):
            process.stdin.close()
        process.wait()
    if process.returncode:
        raise FatalError(f"command failed with status {process.returncode}: {command}")


def write_file(name: FileName, content: str | bytes, *sources: Path | None) -> None:
    with Outputs() as outputs:
        outputs.restrict_to(stream := outputs.open(name), *sources)
        stream.write(content.encode(errors="surrogateescape") if isinstance(content, str) else content)
