"""Aurora-2 as distributed: TIDigits at 8 kHz with added noise."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gvts.experiments.corpora.raw import ValidationErrors, check_sample_files, list_children, read_samples
from gvts.kaldi.datadir import Condition, Utterance, write_data_dir
from gvts.kaldi.lang import Lexicon, build_word_loop_arpa, write_lang

RATE = 8000
STATES_PER_WORD = 16
WORDS = dict(zip("Z123456789O", "ZERO ONE TWO THREE FOUR FIVE SIX SEVEN EIGHT NINE OH".split(), strict=True))  # noqa: SIM905
_FILE_NAME = re.compile(r"([MF][A-Z]{2})_([1-9ZO]+)[AB]\.08")


class Subset(NamedTuple):
    data_set: str
    path: str  # Under speechdata/
    files: int
    group: str = "A"
    noise: int = 0
    snr: str = "clean"


def _list_subsets(data_set: str, parent: str, files: int, group: str, noises: int, snrs: range) -> Iterator[Subset]:
    for noise in range(1, noises + 1):
        yield Subset(data_set, f"{parent}/clean{noise}", files, group, noise)
        for snr in snrs:
            yield Subset(data_set, f"{parent}/N{noise}_SNR{snr}", files, group, noise, str(snr))


SUBSETS = [
    Subset("train_clean", "train/clean", 8440),
    *_list_subsets("train_multi", "train/multi", 422, "A", 4, range(5, 25, 5)),
    *_list_subsets("test", "testa", 1001, "A", 4, range(-5, 25, 5)),
    *_list_subsets("test", "testb", 1001, "B", 4, range(-5, 25, 5)),
    *_list_subsets("test", "testc", 1001, "C", 2, range(-5, 25, 5)),
]


def _list_audio_files(corpus: Path, directory: Subset) -> list[Path]:
    parent = corpus
    for name in ("speechdata", *directory.path.lower().split("/")):
        children = list_children(parent)
        if name in children and children[name].is_dir():
            parent = children[name]
        elif name not in ("speechdata", "multi"):  # Some copies lack these two levels.
            return []
    return [path for name, path in list_children(parent).items() if name.endswith(".08")]


def find_corpus_files(corpus: Path, byte_order: str, *, partial: bool) -> dict[Subset, list[Path]]:
    """Find every file, or say what is wrong, before any long work."""
    validation = ValidationErrors(corpus, partial=partial)
    found = {directory: _list_audio_files(corpus, directory) for directory in SUBSETS}
    for directory, files in found.items():
        validation.count(directory.path, len(files), directory.files)
        if misnamed := [path.name for path in files if not _FILE_NAME.fullmatch(path.name.upper())]:
            validation.add(f"{directory.path} holds {misnamed[0]}, which is not named like FAK_3Z82A.08")
    validation.raise_if_errors()
    for files in found.values():
        check_sample_files(files, RATE, byte_order)
    return found


def _read_utterance(path: Path, directory: Subset, byte_order: str) -> Utterance:
    name = path.stem.upper()
    condition = Condition(name, directory.group, f"N{directory.noise}", directory.snr)
    words = [WORDS[digit] for digit in name[4:-1]]
    return Utterance("-".join(condition), name[:3], words, read_samples(path, RATE, byte_order), condition)


def prepare(corpus: Path, target: Path, byte_order: str, *, partial: bool) -> None:
    found = find_corpus_files(corpus, byte_order, partial=partial)
    for data_set in ("train_clean", "train_multi", "test"):
        files = [(path, subset) for subset in SUBSETS if subset.data_set == data_set for path in found[subset]]
        write_data_dir(target / data_set, (_read_utterance(*file, byte_order) for file in files), RATE)
    # A word without training data would keep its flat-start model, and be recognised in noise.
    words = {WORDS[digit] for path in found[SUBSETS[0]] for digit in path.stem.upper()[4:-1]}
    whole_words: Lexicon = [(word, (word.lower(),)) for word in words]
    write_lang(target / "lang", whole_words, build_word_loop_arpa(words), states_per_phone=STATES_PER_WORD)
