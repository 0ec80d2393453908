"""The record by which a repeated run tells its own outputs from the user's files. It also locks the directory."""

import fcntl
import json
from contextlib import suppress
from pathlib import Path

from gvts.errors import FatalError
from gvts.files.inputs import get_file_stamp

_JOURNAL_NAME = ".gvts-journal"


class Journal:
    """One JSON line for each output: its path, its own stamp, the run's input and settings, and the input's stamp."""

    def __init__(self, directory: Path, run_description: str) -> None:
        self._directory = directory
        self._run_description = run_description
        self._path = directory / _JOURNAL_NAME
        self._input_stamps: dict[tuple[str, ...], str] = {}
        for line in self._path.read_text().splitlines() if self._path.exists() else ():
            with suppress(ValueError):  # A kill may have cut a line short.
                *output, input_stamp = json.loads(line)
                self._input_stamps[tuple(output)] = input_stamp

    def __enter__(self) -> None:
        self._file = self._path.open("a")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FatalError(f"another run is writing to {self._directory}") from None

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def _describe(self, output: Path) -> tuple[str, ...]:
        return str(output.relative_to(self._directory)), get_file_stamp(output), self._run_description

    def is_own(self, path: Path) -> bool:
        return path == self._path or path.match(".gvts-*.partial") or self._describe(path) in self._input_stamps

    def is_current(self, output: Path, input_stamp: str) -> bool:
        return bool(input_stamp) and self._input_stamps.get(self._describe(output)) == input_stamp

    def record(self, output: Path, input_stamp: str = "") -> None:
        print(json.dumps([*self._describe(output), input_stamp]), file=self._file, flush=True)

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)
