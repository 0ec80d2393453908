"""Writing outputs so that a failed run leaves the earlier ones intact. A name is a path, `-` or `| command`."""

import os
import stat
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from gvts.errors import GvtsError, require
from gvts.files.inputs import FileName, OverwriteError, get_file_id, pending_output_ids

DEFAULT_MODE = 0o666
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


def get_copy_mode(source: FileName) -> int:
    """The permissions for data derived from `source`: writable by the owner, and no more readable by others."""
    if os.path.isdir(source):
        return os.stat(source).st_mode & 0o777 | 0o700
    return os.stat(source).st_mode & 0o666 | 0o600 if os.path.isfile(source) else DEFAULT_MODE


def make_directory_like(directory: Path, source: FileName) -> None:
    """Create `directory` if necessary, and remove any permission of group or others that `source` lacks."""
    mode = get_copy_mode(source)
    directory.mkdir(mode, parents=True, exist_ok=True)
    if (current_mode := stat.S_IMODE(directory.stat().st_mode)) & ~mode & 0o055:
        directory.chmod(current_mode & (mode | ~0o077))


class Outputs(ExitStack):
    """Files that are renamed into place together, and only if the whole `with` block succeeds."""

    def __init__(self, inputs: Iterable[FileName] = ()) -> None:
        """No output may be one of `inputs`, or be read while the block runs."""
        super().__init__()
        files = (0 if name == "-" else name for name in inputs)
        self._input_ids = {get_file_id(file) for file in files if os.path.isfile(file)}
        self._temporary_paths: dict[Path, Path] = {}

    def open(self, name: FileName, mode: int = DEFAULT_MODE) -> IO[bytes]:
        """`mode` applies to a new file. A replaced file keeps its own."""
        if name == "-":
            self.callback(sys.stdout.buffer.flush)
            return sys.stdout.buffer
        if isinstance(name, str) and name.startswith("|"):
            return self.enter_context(_open_command(name[1:].strip()))
        try:
            if (descriptor := find_descriptor(name)) is not None:
                # Opening it by name would truncate a redirected file.
                return self.enter_context(open(descriptor, "wb", closefd=False))
            if os.path.exists(name) and not os.path.isfile(name):
                return self.enter_context(open(name, "wb"))  # A device or FIFO cannot be replaced.
            return self._open_temporary(Path(name).resolve(), mode)
        except OSError as error:
            raise GvtsError(f"cannot write {name}: {error.strerror or error}") from None

    def reserve(self, path: FileName) -> None:
        """Declare that an existing file will be replaced, so that it cannot also be an input."""
        file_id = get_file_id(path)
        if file_id in self._input_ids:
            raise OverwriteError(path)
        # A rename would ignore the permissions.
        require(os.stat(path).st_mode & 0o222, f"cannot write {path}: it is read-only")
        pending_output_ids.add(file_id)
        self.callback(pending_output_ids.discard, file_id)

    def _open_temporary(self, target: Path, mode: int) -> IO[bytes]:
        require(target not in self._temporary_paths, f"{target} is named for two outputs")
        if exists := target.exists():
            self.reserve(target)
        self._temporary_paths[target] = path = target.with_name(f".{target.name}.{os.getpid()}.partial")
        stream = self.enter_context(open(path, "w+b", 1 << 18, opener=partial(os.open, mode=mode)))  # noqa: SIM115
        if exists:
            path.chmod(target.stat().st_mode & (mode | ~0o066))
        return stream

    def __exit__(self, error_type, error, traceback) -> None:  # type: ignore[no-untyped-def]
        try:
            super().__exit__(error_type, error, traceback)
            if error_type is None:
                for target, path in self._temporary_paths.items():
                    path.replace(target)
        finally:
            for path in self._temporary_paths.values():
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
    require(not process.returncode, f"command failed with status {process.returncode}: {command}")


def write_file(name: FileName, content: str | bytes, mode: int = DEFAULT_MODE) -> None:
    with Outputs() as outputs:
        outputs.open(name, mode).write(
            content.encode(errors="surrogateescape") if isinstance(content, str) else content
        )
