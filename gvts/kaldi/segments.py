"""Utterances extracted from recordings by a `segments` file."""

import math
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from gvts.audio.blocks import Audio, AudioBlocks
from gvts.errors import GvtsError, require
from gvts.files.inputs import FileName
from gvts.kaldi.tables import Entry, LocalLoader
from gvts.kaldi.text import read_pairs, split_fields

MAX_OVERSHOOT = 0.5  # Seconds past the end of a recording, as in Kaldi's extract-segments.


class Segment(NamedTuple):
    key: str
    recording: str
    start: float
    end: float  # -1 is the end of the recording.
    channel: int | None
    error_message: str = ""  # Why its line cannot be used. Like bad audio, that fails this utterance alone.

    def get_span(self, rate: int, frame_count: int) -> range:
        end = frame_count if self.end == -1 else int(min(self.end * rate + 0.5, frame_count))
        return range(int(min(self.start * rate + 0.5, frame_count)), end)

    def check_bounds(self, duration: float, channel_count: int) -> None:
        if not (self.start <= duration and self.end <= duration + MAX_OVERSHOOT):
            span = f"{self.start:g} to {self.end:g} s"
            raise GvtsError(f"the segment {span} is outside {self.recording} ({duration:g} s)")
        require((self.channel or 0) < channel_count, f"{self.recording} has no channel {self.channel}")

    def extract_samples(self, audio: Audio) -> Audio:
        self.check_bounds(len(audio.samples) / audio.rate, audio.samples.shape[1])
        span = self.get_span(audio.rate, len(audio.samples))
        samples = audio.samples[span.start : span.stop]
        return audio._replace(samples=samples if self.channel is None else samples[:, self.channel, None])


def get_channel_spans(segments: Iterable[Segment], channel: int, audio: AudioBlocks) -> list[range]:
    """The sample indices of the segments that apply to `channel`."""
    selected = [segment for segment in segments if segment.channel in (None, channel)]
    return [segment.get_span(audio.rate, audio.frame_count) for segment in selected]


def read_segments(name: FileName) -> list[Segment]:
    segments = [_parse_segment(*line) for line in read_pairs(name, allow_empty=True)]
    require(segments, f"{name} is empty")
    return segments


def _parse_segment(key: str, rest: str) -> Segment:
    try:
        recording, start, end, *channel = split_fields(rest)
        (number,) = map(int, channel) if channel else (None,)
        segment = Segment(key, recording, float(start), float(end), number)
    except ValueError:
        return Segment(key, "", 0, 0, None, f"expected a segment 'recording start end [channel]', found '{rest}'")
    if 0 <= segment.start < (math.inf if segment.end == -1 else segment.end) and (number or 0) >= 0:
        return segment
    return Segment(key, "", 0, 0, None, f"'{rest}' needs 0 <= start < end (or an end of -1) and a channel from 0")


def cut_segments(segments: list[Segment], recordings: Iterable[Entry[Audio]]) -> Iterator[Entry[Audio]]:
    """Yield the segments in their own order, loading each recording once."""
    with tempfile.TemporaryFile() as spill_file:
        reader = _SegmentReader(segments, dict(recordings), spill_file)
        for segment in segments:
            yield segment.key, LocalLoader(reader.read_segment, segment)


class _SegmentReader:
    """Holds one recording. Its segments that come after another recording's are spilled to disk."""

    def __init__(self, segments: list[Segment], loaders: dict[str, Callable[[], Audio]], spill_file: IO[bytes]):
        self._loaders = loaders
        self._pending: dict[str, set[Segment]] = defaultdict(set)
        for segment in segments:
            self._pending[segment.recording].add(segment)
        self._spill_file = spill_file
        self._spilled: dict[Segment, tuple[int, int, Path | None]] = {}
        self._failures: dict[str | Segment, GvtsError] = {}
        self._loaded: dict[str, Audio] = {}

    def read_segment(self, segment: Segment) -> Audio:
        require(not segment.error_message, segment.error_message)
        self._pending[segment.recording].discard(segment)
        if failure := self._failures.get(segment) or self._failures.get(segment.recording):
            raise failure
        if segment in self._spilled:
            offset, rate, source = self._spilled.pop(segment)
            self._spill_file.seek(offset)
            return Audio(np.load(self._spill_file), rate, source)
        if segment.recording not in self._loaded:
            self._spill_pending_segments()
            require(segment.recording in self._loaders, f"recording {segment.recording} is not in wav.scp")
            try:
                self._loaded[segment.recording] = self._loaders[segment.recording]()
            except GvtsError as error:
                self._failures[segment.recording] = error
                raise
        return segment.extract_samples(self._loaded[segment.recording])

    def _spill_pending_segments(self) -> None:
        if not self._loaded:
            return
        recording, audio = self._loaded.popitem()
        for segment in self._pending.pop(recording):
            try:
                samples = segment.extract_samples(audio).samples
            except GvtsError as error:
                self._failures[segment] = GvtsError(*error.args)  # Without a traceback that holds the audio.
            else:
                self._spilled[segment] = self._spill_file.seek(0, 2), audio.rate, audio.source
                np.save(self._spill_file, samples)
