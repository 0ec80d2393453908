"""The loop over utterances that all feature tools share, and what a bad utterance does to it."""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from gvts.arrays import Array
from gvts.audio.blocks import Audio
from gvts.audio.directories import AUDIO_SUFFIXES, list_audio_entries
from gvts.audio.reading import load_audio, read_audio
from gvts.cli.progress import Progress
from gvts.errors import GvtsError, SkippedError, require
from gvts.files.inputs import FileName
from gvts.files.outputs import find_descriptor
from gvts.kaldi.segments import cut_segments, read_segments
from gvts.kaldi.tables import Entry, Specifier, format_table_key, is_specifier, read_matrices, read_table
from gvts.kaldi.text import read_lines
from gvts.options import Options, make_option

_SILENT_CHANNEL_RATIO = 0.02  # Of the loudest one's amplitude: 34 dB down, where only hum and crosstalk are left.


@dataclass(frozen=True)
class ScaleOptions(Options):
    heading = "Input"

    full_scale: float = make_option(1.0, "The full scale of files that store floats, such as 32768", 1e-9, 1e12)


@dataclass(frozen=True)
class ReadOptions(ScaleOptions):
    segments: str = make_option("", "Kaldi segments file, if the table holds whole recordings")
    channel: int = make_option(-1, "Channel to take; -1 expects mono, and warns and takes 0 if not", -1, 1023)
    min_duration: float = make_option(0.0, "Skip utterances shorter than this many seconds", 0, 1e6)
    skip_bad: bool = make_option(False, "Leave out unreadable utterances by name, as the specifier option p does")
    allow_empty: bool = make_option(False, "Succeed even if every utterance was skipped, as one job of many may")
    print_args: bool = make_option(True, "Accepted for Kaldi's sake; no effect")
    verbose: int = make_option(0, "Accepted for Kaldi's sake; no effect")
    debug_mel: bool = make_option(False, "Accepted for Kaldi's sake; no effect")
    max_feature_vectors: int = make_option(-1, "Accepted for Kaldi's sake; no effect")


class Recording(NamedTuple):
    samples: Array  # (samples,)
    rate: int
    source: Path | None = None

    @property
    def duration(self) -> float:
        return len(self.samples) / self.rate


def _parse_input(rspecifier: str, options: ReadOptions) -> Specifier:
    specifier = Specifier.parse(rspecifier)
    return replace(specifier, flags=(*specifier.flags, "p")) if options.skip_bad else specifier


def _list_file_entries(source: str, load_file: Callable[[FileName], Audio]) -> list[Entry[Audio]]:
    """The id of a file is its path from `source`, without the suffix."""
    if not os.path.isdir(source):
        return [(Path(source).stem, partial(load_file, source))]
    entries = list_audio_entries(Path(source), load_file)
    paths = [Path(path).relative_to(source) for path, _ in entries]
    keys = [str(path.with_suffix("") if path.suffix.lower() in AUDIO_SUFFIXES else path) for path in paths]
    for key, count in Counter(map(format_table_key, keys)).most_common(1):
        require(count == 1, f"{source}: {count} files would have the id {key}")
    return [(key, load) for key, (_, load) in zip(keys, entries, strict=True)]


def read_audio_entries(source: str, options: ReadOptions) -> Iterable[Entry[Audio]]:
    """`source` is an rspecifier, a Kaldi data directory, a directory of audio files, or one audio file."""
    if os.path.isfile(wav_scp := os.path.join(source, "wav.scp")):
        if not options.segments and os.path.isfile(segments := os.path.join(source, "segments")):
            options = replace(options, segments=segments)
        source = f"scp:{wav_scp}"
    load_file = partial(load_audio, full_scale=options.full_scale)
    if not is_specifier(source) and Path(source).suffix not in (".scp", ".ark"):
        require(not options.segments, "--segments needs its recordings as an scp: list")
        return _list_file_entries(source, load_file)
    specifier = _parse_input(source, options)
    is_audio = Path(specifier.name).suffix.lower() in AUDIO_SUFFIXES and os.path.isfile(specifier.name)
    require(not is_audio, f"{specifier.name} is audio, not a list; give its name without scp: or ark:")
    entries = read_table(specifier, partial(read_audio, full_scale=options.full_scale), load_file)
    if not options.segments:
        return entries
    require("scp" in specifier.flags, "--segments needs its recordings as an scp: list")
    return cut_segments(read_segments(options.segments), entries)


def map_audio[Result](
    rspecifier: str, options: ReadOptions, process: Callable[[str, Recording], Result]
) -> Iterator[tuple[str, Result]]:
    progress = Progress()

    def process_channel(key: str, audio: Audio) -> Result:
        channels = audio.samples.shape[1]
        require(options.channel < channels, f"--channel={options.channel}, but it has {channels} channel(s)")
        if options.channel == -1 and channels > 1:
            _check_first_channel(audio.samples)
            progress.print_message(f"warning: {key}: {channels} channels and no --channel; taking channel 0")
        recording = Recording(audio.samples[:, max(options.channel, 0)], audio.rate, audio.source)
        if recording.duration < options.min_duration:
            raise SkippedError(f"{recording.duration:g} s is under --min-duration")
        return process(key, recording)

    return EntryLoop(rspecifier, options, progress).map(read_audio_entries(rspecifier, options), process_channel)


def _check_first_channel(samples: Array) -> None:
    levels = [channel.std(dtype="float32") if len(channel) else 0 for channel in samples.T]
    loudest = levels.index(max(levels))
    require(
        not levels[0] < _SILENT_CHANNEL_RATIO * levels[loudest],
        f"channel 0 is silent beside channel {loudest}; choose one, as in --channel={loudest}",
    )


def map_matrices[Result](
    rspecifier: str, options: ReadOptions, process: Callable[[str, Array], Result]
) -> Iterator[tuple[str, Result]]:
    return EntryLoop(rspecifier, options, Progress()).map(read_matrices(_parse_input(rspecifier, options)), process)


def _get_value(_: str, value: Any) -> Any:
    return value


class EntryLoop:
    """A `SkippedError` skips an entry. Any other error fails the run, unless bad entries are to be skipped too.

    A run that must fail still reads to the end, so that it names every bad entry.
    """

    def __init__(self, source: str, options: ReadOptions, progress: Progress) -> None:
        """`source` is the rspecifier or the path that the entries come from."""
        self._source = Specifier.parse(source) if is_specifier(source) else Specifier((), source)
        self._options, self._progress = options, progress
        self.bad_count = 0

    def run[Value](self, entries: Iterable[Entry[Value]], process: Callable[[str, Value], Any] = _get_value) -> None:
        deque(self.map(entries, process), maxlen=0)

    def map[Value, Result](
        self, entries: Iterable[Entry[Value]], process: Callable[[str, Value], Result] = _get_value
    ) -> Iterator[tuple[str, Result]]:
        skips_bad, done_count, first_error = self._options.skip_bad or self._source.permissive, 0, ""
        count_total = cache(lambda: len(entries) if isinstance(entries, Sized) else self._count_lines())
        entry_count = 0
        for entry_count, (key, load) in enumerate(entries, 1):
            try:
                result = process(key, load())
            except GvtsError as error:
                message = f"{key}: {str(error).removeprefix(f'{key}: ')}"
                self.bad_count += not isinstance(error, SkippedError)
                if skips_bad or isinstance(error, SkippedError):
                    self._progress.print_message(f"warning: skipped {message}")
                else:
                    self._progress.print_message(f"warning: cannot use {message}")
                    first_error = first_error or message
                continue
            if not first_error:
                yield key, result
            done_count += 1
            self._progress.update(entry_count, count_total)
        require(not first_error, f"{first_error} ({self.bad_count} bad in all; --skip-bad leaves them out)")
        require(done_count or self._options.allow_empty, f"no usable utterance in {self._source.name}")
        self._progress.print_message(f"Done {done_count} utterances, skipped {entry_count - done_count}")

    def _count_lines(self) -> int:
        path = self._options.segments or (self._source.name if "scp" in self._source.flags else "")
        is_rereadable = os.path.isfile(path) and find_descriptor(path) is None
        return sum(1 for _ in read_lines(path)) if is_rereadable else 0
