"""Enhancing each segment of a recording separately, so that a loud talker does not suppress a quiet one."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from gvts.arrays import Array
from gvts.enhancers.base import ChunkProcessor


@dataclass
class _Interval:
    stream: ChunkProcessor
    span: range  # Sample indices, with the fades at both ends
    output_index: int


def add_gaps(spans: Iterable[range], sample_count: int) -> list[range]:
    """The spans that lie in the recording, and the gaps between them."""
    covered_end = 0
    intervals = []
    for start, stop in sorted({(span.start, min(span.stop, sample_count)) for span in spans}):
        if start < stop:
            intervals += [range(covered_end, start), range(start, stop)]
            covered_end = max(covered_end, stop)
    return list(filter(None, [*intervals, range(covered_end, sample_count)]))


class SegmentedStream:
    """The output is one channel. Neighbouring intervals are cross-faded, and overlapping ones are averaged."""

    def __init__(
        self, open_stream: Callable[[], ChunkProcessor], spans: Iterable[range], sample_count: int, fade_size: int
    ) -> None:
        self._open_stream = open_stream
        self._fade_size = fade_size
        spans = add_gaps(spans, sample_count)
        self._pending = deque(range(max(span.start - fade_size, 0), span.stop + fade_size) for span in spans)
        self._active: list[_Interval] = []
        self._input_index = self._output_index = 0
        self._totals = np.zeros((2, 0), np.float32)  # The weighted samples and their weights, from `_output_index`

    def process(self, samples: Array, is_last: bool) -> Array:
        start = self._input_index
        self._input_index = self._input_index + len(samples)
        self._totals = np.pad(self._totals, ((0, 0), (0, len(samples))))
        while self._pending and self._pending[0].start < self._input_index:
            span = self._pending.popleft()
            self._active.append(_Interval(self._open_stream(), span, span.start))
        intervals = self._active
        self._active = []
        for interval in intervals:
            is_finished = is_last or interval.span.stop <= self._input_index
            part = samples[max(interval.span.start - start, 0) : interval.span.stop - start]
            self._accumulate(interval, interval.stream.process(part, is_finished))
            if not is_finished:
                self._active.append(interval)
        ready_end = min((interval.output_index for interval in self._active), default=self._input_index)
        (sums, weights), self._totals = np.hsplit(self._totals, [ready_end - self._output_index])
        self._output_index = ready_end
        return sums / weights

    def _accumulate(self, interval: _Interval, enhanced: Array) -> None:
        indices = interval.output_index + np.arange(len(enhanced))
        edge_distances = np.minimum(indices - interval.span.start + 1, interval.span.stop - indices)
        weights = np.minimum(edge_distances / (2 * self._fade_size), 1)
        offset = interval.output_index - self._output_index
        self._totals[:, offset : offset + len(enhanced)] += np.stack([enhanced * weights, weights])
        interval.output_index += len(enhanced)
