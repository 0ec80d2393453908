"""Messages and progress on standard error: one line redrawn on a terminal, plain lines in a log."""

import sys
import time
from collections.abc import Callable
from datetime import timedelta

from gvts.errors import sanitize_message

type Report = Callable[[str], None]  # It takes one line of progress.


def print_message(text: str) -> None:
    # On a terminal, the line of progress is erased first.
    print(f"\x1b[K{sanitize_message(text)}" if sys.stderr.isatty() else sanitize_message(text), file=sys.stderr)


def format_eta(start_time: float, done_count: int, total_count: int) -> str:
    """The time that remains. `start_time` is from `time.monotonic`."""
    seconds = (time.monotonic() - start_time) * (total_count - done_count) / done_count
    return f"{timedelta(seconds=round(seconds))} left"


class Progress:
    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._interval = 0.1 if self._is_terminal else 10.0
        self._start_time = time.monotonic()
        self._next_update_time = self._start_time + (0 if self._is_terminal else self._interval)

    def update(self, done_count: int, count_total: Callable[[], int]) -> None:
        """`count_total` returns 0 if the total is not known."""
        if time.monotonic() < self._next_update_time:
            return
        self._next_update_time = time.monotonic() + self._interval
        text = f"{done_count} utterances"
        if (total_count := count_total()) >= done_count:
            text = f"{done_count} of {total_count} utterances, {format_eta(self._start_time, done_count, total_count)}"
        # The cursor returns to the start of the line, so that any message overwrites it.
        sys.stderr.write(f"\x1b[K{text}\r" if self._is_terminal else f"{text}\n")
