"""Kaldi data directories, as the recipes write them."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from gvts.arrays import Array
from gvts.audio.blocks import Audio
from gvts.audio.directories import AUDIO_SUFFIXES
from gvts.audio.reading import load_audio, read_audio
from gvts.audio.wav import encode_wav
from gvts.errors import GvtsError, require
from gvts.files.inputs import get_file_stamp
from gvts.files.outputs import write_file
from gvts.files.permissions import make_directory_like
from gvts.kaldi.segments import cut_segments, read_segments
from gvts.kaldi.tables import Entry, Specifier, read_table
from gvts.kaldi.text import read_pairs, read_transcripts, write_pairs

_LIST_PREFIXES = "reco2", "utt2", "spk2"
_AUDIO_LISTS = "wav.scp", "feats.scp", "cmvn.scp", "cmvn_weights.scp", "vad.scp", "audio.stamp"


class Condition(NamedTuple):
    """Where an utterance stands in the tables: a line of `utt2condition`."""

    source: str  # The clean utterance that it was made from, which is the unit of the bootstrap.
    group: str = "A"
    noise: str = "-"
    snr: str = "-"


class Utterance(NamedTuple):
    key: str
    speaker: str
    words: list[str]
    samples: Array
    condition: Condition


def write_data_dir(directory: Path, utterances: Iterable[Utterance], rate: int) -> None:
    """Write the lists to `directory`, and the audio as WAV beside it in `audio/<directory's name>`."""
    audio_directory = directory.resolve().parent / "audio" / directory.name
    audio_directory.mkdir(parents=True)
    lists: dict[str, dict[str, object]] = defaultdict(dict)
    for key, speaker, words, samples, condition in utterances:
        require(key not in lists["text"], f"{directory.name}: duplicate id {key}")
        path = audio_directory / f"{key}.wav"
        content = encode_wav(samples, rate)
        path.write_bytes(content)
        lists["wav.scp"][key] = path
        lists["audio.stamp"][key] = zlib.crc32(content)
        lists["text"][key] = " ".join(words)
        lists["utt2spk"][key] = speaker
        lists["utt2condition"][key] = " ".join(condition)
    require(lists, f"{directory.name}: no utterances")
    _write_lists(directory, lists)


def import_data_dir(source: Path, directory: Path) -> None:
    """Copy the lists of a user's data directory in clean form. The audio stays where it is."""
    recordings = dict(read_pairs(source / "wav.scp"))
    text = read_transcripts(source / "text")
    lists: dict[str, dict[str, object]] = {
        "wav.scp": {**recordings},
        "audio.stamp": {key: get_file_stamp(location) for key, location in recordings.items()},
        "text": {key: " ".join(words) for key, words in text.items()},
        "utt2spk": {**(read_speakers(source) or {key: key for key in text})},
        "utt2condition": {key: " ".join(Condition(key)) for key in text},
    }
    keys = set(recordings)
    if (source / "segments").exists():
        keys = {segment.key for segment in read_segments(source / "segments")}
        lists["segments"] = dict(read_pairs(source / "segments"))
    for name in ("text", "utt2spk"):
        if ids := keys ^ set(lists[name]):
            raise GvtsError(f"{source}: {name} and the audio differ in {len(ids)} ids, such as {min(ids)}")
    make_directory_like(directory, source)
    _write_lists(directory, lists, source / "text")


def copy_lists(source: Path, target: Path, dropped_recordings: set[str], dropped_utterances: set[str]) -> list[Path]:
    """Copy the files that do not depend on the audio's samples, less the lines of those recordings and utterances."""
    paths = [path for path in sorted(source.glob("[!.]*")) if path.is_file() and path.name not in _AUDIO_LISTS]
    paths = [path for path in paths if path.suffix.lower() not in (*AUDIO_SUFFIXES, ".ark")]
    is_complete = not dropped_recordings and not dropped_utterances
    filtered = {} if is_complete else _filter_lists(paths, dropped_recordings, dropped_utterances)
    for path in paths:
        if path in filtered:
            write_pairs(target / path.name, filtered[path], path)
        else:
            write_file(target / path.name, path.read_bytes(), path)
    return [target / path.name for path in paths]


def _filter_lists(paths: list[Path], recordings: set[str], utterances: set[str]) -> dict[Path, dict[str, str]]:
    """The lists that are keyed by recording, utterance or speaker, without those recordings and utterances."""
    paths = [path for path in paths if path.name.startswith(_LIST_PREFIXES) or path.name in ("text", "segments")]
    lists = {path: dict(read_pairs(path, allow_empty=True)) for path in paths}
    utt2spk = read_speakers(paths[0].parent) if lists else {}
    spk2utt = group_by_speaker({key: name for key, name in utt2spk.items() if key not in utterances})
    for path, pairs in lists.items():
        if path.name.startswith("spk2"):
            lists[path] = spk2utt if path.name == "spk2utt" else {key: pairs[key] for key in pairs.keys() & spk2utt}
        else:
            dropped_keys = recordings if "reco2" in path.name else utterances
            lists[path] = {key: pairs[key] for key in pairs.keys() - dropped_keys}
    return lists


def read_speakers(directory: Path) -> dict[str, str]:
    """The speaker of each utterance. As in Kaldi, utt2spk is the source, and spk2utt is derived from it."""
    if (directory / "utt2spk").exists():
        return dict(read_pairs(directory / "utt2spk"))
    spk2utt = read_transcripts(directory / "spk2utt") if (directory / "spk2utt").exists() else {}
    return {key: speaker for speaker, keys in spk2utt.items() for key in keys}


def group_by_speaker(utt2spk: Mapping[str, object]) -> dict[str, str]:
    utterances = defaultdict(list)
    for key, speaker in sorted(utt2spk.items()):
        utterances[str(speaker)].append(key)
    return {speaker: " ".join(keys) for speaker, keys in utterances.items()}


def _write_lists(directory: Path, lists: dict[str, dict[str, object]], *sources: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for name, pairs in lists.items():
        write_pairs(directory / name, pairs, *sources)
    write_pairs(directory / "spk2utt", group_by_speaker(lists["utt2spk"]), *sources)


def read_conditions(directory: Path) -> dict[str, Condition]:
    return {key: Condition(*fields) for key, fields in read_transcripts(directory / "utt2condition").items()}


def read_utterances(directory: Path) -> Iterator[Entry[Audio]]:
    recordings = read_table(Specifier(("scp",), str(directory / "wav.scp")), read_audio, load_audio)
    segments = directory / "segments"
    return cut_segments(read_segments(segments), recordings) if segments.exists() else recordings
