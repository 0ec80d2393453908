"""The input of the tools: where the utterances come from, and which channel is taken."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from gvts.arrays import Array
from gvts.audio.blocks import Audio
from gvts.audio.directories import AUDIO_SUFFIXES, list_audio_entries
from gvts.audio.reading import load_audio, read_audio
from gvts.errors import GvtsError, SkippedError, require
from gvts.files.inputs import FileName
from gvts.kaldi import tables
from gvts.kaldi.segments import cut_segments, read_segments
from gvts.kaldi.tables import Entry, Loaded, Specifier, format_table_key, is_specifier
from gvts.options import Options, make_option
from gvts.progress import print_message

type InputEntries = Iterable[Entry[Audio | Array]]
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
    print_args: bool = make_option(True, "Accepted for compatibility with Kaldi; no effect")
    verbose: int = make_option(0, "Accepted for compatibility with Kaldi; no effect")
    debug_mel: bool = make_option(False, "Accepted for compatibility with Kaldi; no effect")
    max_feature_vectors: int = make_option(-1, "Accepted for compatibility with Kaldi; no effect")


@dataclass(frozen=True)
class WarpOptions(Options):
    heading = "Input"

    vtln_map: str = make_option("", "Text table of warp factors, by utterance or by speaker")
    utt2spk: str = make_option("", "Text table of speakers, if --vtln-map is by speaker")


@dataclass(frozen=True)
class InputOptions(ReadOptions, WarpOptions):
    input: str = make_option("wav", "Audio, or archives of linear filter-bank energies", choices=("wav", "fbank"))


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
    entries = tables.read_table(specifier, partial(read_audio, full_scale=options.full_scale), load_file)
    if not options.segments:
        return entries
    require("scp" in specifier.flags, "--segments needs its recordings as an scp: list")
    return cut_segments(read_segments(options.segments), entries)


def read_input_entries(source: str, options: InputOptions) -> InputEntries:
    """Audio, or with --input=fbank matrices."""
    if options.input == "wav":
        return read_audio_entries(source, options)
    require(not options.segments and not options.vtln_map, "--segments and --vtln-map need audio, not --input=fbank")
    return tables.read_matrices(_parse_input(source, options))


def peek_sample_rate(entries: InputEntries, rates: Collection[float]) -> tuple[int | None, InputEntries]:
    """The first of `rates` that an entry has, and all the entries. Those before it are unusable."""
    remaining = iter(entries)
    loaded_entries: list[Entry[Audio | Array]] = []
    rate = None
    for key, load in remaining:
        loaded = Loaded.call(load)
        if isinstance(audio := loaded.value, Audio) and audio.rate in rates:
            rate = audio.rate
        elif isinstance(audio, Audio):
            advice = "give --sample-frequency, with --allow-downsample or --allow-upsample"
            loaded = Loaded(GvtsError(f"the audio is at {audio.rate} Hz, for which no GMM is shipped; {advice}"))
        loaded_entries.append((key, loaded))
        if rate:
            break
    all_entries = chain(loaded_entries, remaining)
    return rate, list(all_entries) if isinstance(entries, list) else all_entries


def select_channel(key: str, audio: Audio, options: ReadOptions) -> Recording:
    """It also applies --min-duration."""
    count = audio.samples.shape[1]
    require(options.channel < count, f"--channel={options.channel}, but the audio has {count} channel(s)")
    if options.channel == -1 and count > 1:
        _check_first_channel(audio.samples)
        print_message(f"warning: {key}: {count} channels and no --channel; taking channel 0")
    recording = Recording(audio.samples[:, max(options.channel, 0)], audio.rate, audio.source)
    if recording.duration < options.min_duration:
        raise SkippedError(f"{recording.duration:g} s is under --min-duration")
    return recording


def _check_first_channel(samples: Array) -> None:
    levels = [channel.std(dtype="float32") if len(channel) else 0 for channel in samples.T]
    loudest = levels.index(max(levels))
    if levels[0] < _SILENT_CHANNEL_RATIO * levels[loudest]:
        raise GvtsError(f"channel 0 is silent beside channel {loudest}; choose one, as in --channel={loudest}")


class WarpTable:
    """VTLN warp factors by utterance or speaker."""

    def __init__(self, options: WarpOptions) -> None:
        require(options.vtln_map or not options.utt2spk, "--utt2spk is of use only with --vtln-map")
        self._factors = tables.read_tokens(options.vtln_map) if options.vtln_map else None
        self._speakers = tables.read_tokens(options.utt2spk) if options.utt2spk else {}

    def get_factor(self, key: str) -> float | None:
        if self._factors is None:
            return None
        key = format_table_key(key)
        try:
            (factor,) = map(float, self._factors[self._speakers.get(key, [key])[0]])
        except LookupError, ValueError:
            raise GvtsError(f"--vtln-map has no warp factor for utterance {key}") from None
        return factor
