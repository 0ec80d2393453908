"""The loop over utterances that all tools share, and what a bad utterance does to it."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from gvts.cli.reading import ReadOptions
from gvts.cpus import count_cpus
from gvts.errors import GvtsError, SkippedError, require
from gvts.files.outputs import find_descriptor
from gvts.kaldi.tables import Entry, Specifier, is_specifier
from gvts.kaldi.text import read_lines
from gvts.options import Options, make_option
from gvts.progress import Progress, print_message

type Process[Value, Result] = Callable[[str, Value], Result]
type Outcome[Result] = tuple[str, Result | GvtsError]


@dataclass(frozen=True)
class ThreadOptions(Options):
    heading = "Input"

    num_threads: int = make_option(0, "Cores to use; 0 takes all for a directory, and one for a table", 0, 1024)

    def count_workers(self, source: str) -> int:
        return self.num_threads or (count_cpus() if os.path.isdir(source) else 1)


def _process_entry[Value, Result](process: Process[Value, Result], entry: Entry[Value]) -> Outcome[Result]:
    key, load = entry
    try:
        return key, process(key, load())
    except GvtsError as error:
        return key, error


class EntryLoop:
    """A `SkippedError` skips an entry. Any other `GvtsError` fails the run, unless bad entries are to be skipped too.

    A run that must fail still reads to the end, so that it names every bad entry.
    """

    def __init__(self, source: str, options: ReadOptions, worker_count: int = 1) -> None:
        """`source` is the rspecifier or the path that the entries come from."""
        self._source = Specifier.parse(source) if is_specifier(source) else Specifier((), source)
        self._options = options
        self._worker_count = worker_count
        self.bad_count = 0

    def run[Value](self, process: Process[Value, Any], entries: Iterable[Entry[Value]]) -> None:
        deque(self.map(process, entries), maxlen=0)

    def map[Value, Result](
        self, process: Process[Value, Result], entries: Iterable[Entry[Value]]
    ) -> Iterator[tuple[str, Result]]:
        """Yield (key, process(key, value)) for each usable entry, in order."""
        skips_bad = self._options.skip_bad or self._source.permissive
        count_total = cache(partial(self._count_entries, entries))
        progress = Progress()
        entry_count = done_count = 0
        first_error = ""
        for key, result in self._process_entries(process, entries):
            entry_count += 1
            if not isinstance(result, GvtsError):
                if not first_error:
                    yield key, result
                done_count += 1
                progress.update(entry_count, count_total)
                continue
            message = f"{key}: {str(result).removeprefix(f'{key}: ')}"
            is_bad = not isinstance(result, SkippedError)
            self.bad_count += is_bad
            if is_bad and not skips_bad:
                print_message(f"warning: cannot use {message}")
                first_error = first_error or message
            else:
                print_message(f"warning: skipped {message}")
        require(not first_error, f"{first_error} ({self.bad_count} bad in all; --skip-bad leaves them out)")
        require(done_count or self._options.allow_empty, f"no usable utterance in {self._source.name}")
        print_message(f"Done {done_count} utterances, skipped {entry_count - done_count}")

    def _process_entries(self, process: Process[Any, Any], entries: Iterable[Entry[Any]]) -> Iterator[Outcome[Any]]:
        worker_count = min(self._worker_count, len(entries)) if isinstance(entries, Sized) else self._worker_count
        if worker_count <= 1:
            return (_process_entry(process, entry) for entry in entries)
        from gvts.cli.workers import map_in_workers  # A Kaldi job does without the import of multiprocessing.

        return map_in_workers(partial(_process_entry, process), entries, worker_count)

    def _count_entries(self, entries: Iterable[object]) -> int:
        """0 if the count cannot be known without consuming the input."""
        if isinstance(entries, Sized):
            return len(entries)
        path = self._options.segments or (self._source.name if "scp" in self._source.flags else "")
        is_rereadable = os.path.isfile(path) and find_descriptor(path) is None
        return sum(1 for _ in read_lines(path)) if is_rereadable else 0
