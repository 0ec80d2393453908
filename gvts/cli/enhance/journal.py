"""The record by which a second run tells an incomplete run's outputs from the user's own files."""

import json
from contextlib import suppress
from pathlib import Path

from gvts.files.inputs import get_file_stamp

_JOURNAL_NAME = ".gvts-journal"


class Journal:
    """One JSON line for each output: its path, its own stamp, the settings, and the stamp of its input."""

    def __init__(self, directory: Path, settings: str) -> None:
        self._directory, self._path, self._settings = directory, directory / _JOURNAL_NAME, settings
        self._input_stamps: dict[tuple[str, ...], str] = {}
        with suppress(FileNotFoundError, ValueError):  # A kill may have cut the last line short.
            for line in self._path.read_text().splitlines():
                *output, input_stamp = json.loads(line)
                self._input_stamps[tuple(output)] = input_stamp

    def _describe(self, output: Path) -> tuple[str, ...]:
        return str(output.relative_to(self._directory)), get_file_stamp(output), self._settings

    def is_foreign(self, output: Path) -> bool:
        """True for an existing file that no run with these settings wrote."""
        is_temporary = output == self._path or output.match(".*.partial")
        return output.is_file() and not is_temporary and self._describe(output) not in self._input_stamps

    def is_current(self, output: Path, input_stamp: str) -> bool:
        return bool(input_stamp) and self._input_stamps.get(self._describe(output)) == input_stamp

    def record(self, output: Path, input_stamp: str = "") -> None:
        with self._path.open("a") as file:
            print(json.dumps([*self._describe(output), input_stamp]), file=file)

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)
