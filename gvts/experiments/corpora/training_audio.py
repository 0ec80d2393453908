"""The speech, noise and rooms on which the shipped networks are trained, beside LibriSpeech. None has transcripts."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path

import numpy as np

from gvts.arrays import Array
from gvts.audio.reading import load_audio
from gvts.audio.resampling import resample
from gvts.errors import require
from gvts.kaldi.datadir import Condition, Utterance, write_data_dir

RATE = 16000
ROOM_PATTERNS = "Rooms/Residential/**/*.wav", "Rooms/Commercial/Hotels/**/*.wav"
_BLOCK = RATE // 50
# A smaller dynamic range indicates noise, and a larger one a noise gate.
_DYNAMIC_RANGE_DB = 38, 65
_MIN_DECAY_DB = 12  # In two blocks. Reverberation makes the level fall more slowly.
_CANDIDATES_PER_UTTERANCE = 4
_PEAK = 30000


def _load_mono(path: Path) -> Array:
    samples, rate, _ = load_audio(path)
    mono = resample(samples[:, 0], rate, RATE)
    return mono * (_PEAK / (np.abs(mono).max() + 1e-9))


def _make_utterance(speaker: str, name: str, samples: Array) -> Utterance:
    key = f"{speaker}-{name}"
    return Utterance(key, speaker, [], samples, Condition(key))


def is_clean_speech(samples: Array) -> bool:
    blocks = np.diff(samples, prepend=0)[: len(samples) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
    if len(blocks) < RATE // _BLOCK:
        return False
    levels = 10 * np.log10(blocks.var(axis=1) + 1e-3)
    floor, peak = np.percentile(levels, [10, 95])
    decays = (levels[:-2] - levels[2:])[levels[:-2] > peak - 25]
    is_in_range = _DYNAMIC_RANGE_DB[0] <= peak - floor <= _DYNAMIC_RANGE_DB[1]
    return bool(is_in_range and np.percentile(decays, 90) >= _MIN_DECAY_DB)


def _select_clean_speech(paths_by_speaker: Mapping[str, list[Path]], max_count: int) -> Iterator[Utterance]:
    """Up to `max_count` utterances of each speaker, so that no voice dominates."""
    for speaker, paths in paths_by_speaker.items():
        candidates = ((path.stem, _load_mono(path)) for path in paths[: _CANDIDATES_PER_UTTERANCE * max_count])
        clean = (_make_utterance(speaker, name, samples) for name, samples in candidates if is_clean_speech(samples))
        yield from islice(clean, max_count)


def _group_paths(corpus: Path, pattern: str, get_speaker: Callable[[Path], str]) -> dict[str, list[Path]]:
    paths_by_speaker = defaultdict(list)
    for path in sorted(corpus.glob(pattern)):
        paths_by_speaker[get_speaker(path)].append(path)
    require(paths_by_speaker, f"{corpus} holds no {pattern}")
    return paths_by_speaker


def _read_speechocean(corpus: Path) -> Iterator[Utterance]:
    return _select_clean_speech(_group_paths(corpus, "WAVE/SPEAKER*/*.WAV", lambda path: path.parent.name), 8)


def _read_voicebank(corpus: Path) -> Iterator[Utterance]:
    return _select_clean_speech(_group_paths(corpus, "clean_trainset_28spk_wav/*.wav", lambda path: path.stem[:4]), 160)


def _read_common_voice(corpus: Path) -> Iterator[Utterance]:
    paths_by_speaker = defaultdict(list)
    for table in sorted(corpus.glob("*/validated.tsv")):
        with table.open(encoding="utf-8") as lines:
            for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
                paths_by_speaker[row["client_id"][:12]].append(table.parent / "clips" / row["path"])
    return _select_clean_speech(paths_by_speaker, 25)


def _read_esc10(corpus: Path) -> Iterator[Utterance]:
    """The rest of ESC-50 is not licensed for commercial use."""
    with (corpus / "meta/esc50.csv").open(encoding="utf-8") as lines:
        rows = [row for row in csv.DictReader(lines) if row["esc10"] == "True"]
    for row in rows:
        path = corpus / "audio" / row["filename"]
        yield _make_utterance(row["category"], path.stem, _load_mono(path))


def _read_rooms(corpus: Path) -> Iterator[Utterance]:
    paths = sorted(path for pattern in ROOM_PATTERNS for path in corpus.glob(pattern) if "Tail Only" not in path.name)
    return (_make_utterance("room", f"{index:02}", _load_mono(path)) for index, path in enumerate(paths))


READERS = {
    "speechocean": _read_speechocean,
    "voicebank": _read_voicebank,
    "common_voice": _read_common_voice,
    "common_voice_languages": _read_common_voice,
    "esc10": _read_esc10,
    "ir_library": _read_rooms,
}


def prepare(name: str, corpus: Path, directory: Path) -> None:
    write_data_dir(directory / name, READERS[name](corpus), RATE)
