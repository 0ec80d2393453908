"""Processing entries in forked workers, with the results in the order of the entries.

Threads would not do: on a short utterance, most of the time is spent in calls that hold the interpreter's lock.
"""

import io
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import redirect_stderr
from itertools import islice
from typing import Any

from gvts.errors import FatalError
from gvts.kaldi.tables import Entry, Loaded, LocalLoader

# A batch is long enough to hide the cost of passing it, and short enough to bound the memory and to balance the load.
_BATCH_SECONDS = 0.05
_MAX_BATCH_SIZE = 64
_BATCHES_PER_WORKER = 3

_SEND_TIMEOUT_SECONDS = 1

# The state of a worker
_process_entry: Callable[[Entry[Any]], Any]
_is_in_batch = False
_is_terminated = False


def map_in_workers[Value, Result](
    process_entry: Callable[[Entry[Value]], Result], entries: Iterable[Entry[Value]], worker_count: int
) -> Iterator[Result]:
    """`process_entry` is inherited by the workers, whereas the entries and the results are pickled."""
    portable_entries = ((key, Loaded.call(load) if isinstance(load, LocalLoader) else load) for key, load in entries)
    pending: deque[Future[tuple[list[Result], str, float]]] = deque()
    batch_size = 1
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(worker_count, context, _start_worker, (process_entry,)) as pool:
        try:
            while True:
                while len(pending) < _BATCHES_PER_WORKER * worker_count:
                    if not (batch := list(islice(portable_entries, batch_size))):
                        break
                    pending.append(pool.submit(_process_batch, batch))
                if not pending:
                    return
                results, messages, seconds = pending.popleft().result()
                batch_size = min(int(len(results) * _BATCH_SECONDS / seconds) + 1, 2 * batch_size, _MAX_BATCH_SIZE)
                sys.stderr.write(messages)
                yield from results
        except BaseException as error:
            workers = multiprocessing.active_children()
            pool.terminate_workers()
            for worker in workers:  # Each removes its temporary files.
                worker.join()
            if isinstance(error, BrokenProcessPool):
                raise FatalError("a worker was killed, perhaps for lack of memory; lower --num-threads") from None
            raise


def _start_worker(process_entry: Callable[[Entry[Any]], Any]) -> None:
    global _process_entry
    _process_entry = process_entry
    for number in signal.valid_signals():
        if number == signal.SIGTERM or callable(signal.getsignal(number)):
            signal.signal(number, _terminate_worker)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _terminate_worker(*_: object) -> None:
    """In a batch, an exception removes its temporary files.

    Outside one, the pool's own code would catch the exception and could deadlock, and an immediate exit could leave
    the parent waiting for the rest of a result.
    """
    global _is_terminated
    if _is_terminated:
        return
    _is_terminated = True
    if _is_in_batch:
        raise SystemExit
    threading.Timer(_SEND_TIMEOUT_SECONDS, os._exit, [1]).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _process_batch(entries: list[Entry[Any]]) -> tuple[list[Any], str, float]:
    """Return the results, the text for standard error, and the seconds that they took."""
    global _is_in_batch
    start_time = time.perf_counter()
    try:
        _is_in_batch = True
        with redirect_stderr(io.StringIO()) as messages:
            results = [_process_entry(entry) for entry in entries if not _is_terminated]
    finally:
        _is_in_batch = False
        if _is_terminated:  # The pool would report an exception as a result, and keep the worker running.
            os._exit(1)
    return results, messages.getvalue(), time.perf_counter() - start_time
