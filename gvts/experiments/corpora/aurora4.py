"""Aurora-4 as distributed: the WSJ0 5k task with added noise and a second microphone."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatch
from itertools import product
from pathlib import Path
from typing import NamedTuple

from gvts.errors import require
from gvts.experiments.corpora import wsj
from gvts.experiments.corpora.ngrams import LanguageModel
from gvts.experiments.corpora.raw import ValidationErrors, check_sample_files, read_samples, walk_files
from gvts.kaldi.datadir import Condition, Utterance, write_data_dir
from gvts.kaldi.lang import write_lang
from gvts.kaldi.text import read_lines

NOISES = ("clean", "car", "babble", "restaurant", "street", "airport", "train")
_TRIGRAM_THRESHOLD = 1e-7


class Part(NamedTuple):
    data_set: str
    list_name: str  # A pattern, less the rate and `.list`.
    directory: str  # A pattern, for copies that have no lists.
    files: int
    group: str = "A"
    noise: str = "-"


def _list_evaluation_parts(data_set: str, prefix: str) -> Iterator[Part]:
    for number, (microphone, noise) in enumerate(product((1, 2), NOISES), 1):
        group = "ABCD"[2 * (microphone - 1) + (noise != "clean")]
        yield Part(data_set, f"{prefix}{number:02}_0330", f"{prefix}_{noise}_wv{microphone}*", 330, group, noise)


PARTS = [
    Part("train_clean", "training_clean_sennh", "train*_clean*", 7138),
    Part("train_multi1", "training_*nois*", "train*_*nois*", 7138),
    Part("train_multi2", "training_multicondition", "train*_multi", 7138),
    *_list_evaluation_parts("dev", "devtest"),
    *_list_evaluation_parts("test", "test"),
]
_OPTIONAL_SETS = "train_multi1", "train_multi2", "dev"
_DEV_STRIDE = 10  # A tenth of the development set, 7500 words, is enough to choose an LM weight.

type Errors = dict[str, ValidationErrors]  # By data set


class CorpusLocation(NamedTuple):
    """Where a user's copy lies, and in what form."""

    corpus: Path
    wsj0: Path
    lists: Path | None = None
    rate: int | None = None  # None: 16 kHz, if the list files confirm it.
    byte_order: str = "big"
    partial: bool = False


def _resolve_list(list_file: Path, audio: dict[str, list[Path]], validation: ValidationErrors) -> list[Path]:
    """A line may lie at any depth under the corpus, which covers all known layouts."""
    files = []
    missing = []
    for _, line in read_lines(list_file):
        if not line.startswith(";"):
            ending = "/" + line.split()[0].lower().replace("\\", "/").removeprefix("./").lstrip("/")
            found = [path for path in audio[ending.rpartition("/")[2]] if str(path).lower().endswith(ending)]
            files += found[:1]
            missing += [] if found else [line]
    if missing:
        validation.add(f"{len(missing)} files of {list_file.name} are missing, such as {missing[0]}")
    return files


def _find_audio(location: CorpusLocation, rate: int, errors: Errors) -> dict[Part, list[Path]]:
    all_paths = list(walk_files(location.corpus.absolute()))
    candidates = walk_files(location.lists) if location.lists else all_paths
    lists = [path for path in candidates if path.suffix.lower() == ".list"]
    advice = "give --lists DIR, or --sample-rate to go by directories"
    require(lists or location.rate, f"{location.corpus} has no list files: {advice}")
    by_name, by_directory = defaultdict(list), defaultdict(list)
    for path in all_paths:
        if re.fullmatch(r"\w{8}\.wv[12]", path.name.lower()):
            by_name[path.name.lower()].append(path)
            for directory in path.parts[-3:-1]:
                by_directory[directory.lower()].append(path)
    found = {}
    for part in PARTS:
        validation = errors[part.data_set]
        if lists:
            name = f"{part.list_name}_{rate // 1000}k.list"
            matches = [path for path in lists if fnmatch(path.name.lower().replace("_08k", "_8k"), name)]
            found[part] = _resolve_list(matches[0], by_name, validation) if matches else []
        else:
            name = part.directory
            found[part] = [path for key, paths in by_directory.items() if fnmatch(key, name) for path in paths]
        validation.count(name, len(found[part]), part.files)
    return found


def _index_by_id(files: list[Path]) -> dict[str, Path]:
    """The multi-condition list has 408o0302 from both microphones. As in Kaldi, the first one stays."""
    return {path.stem.lower(): path for path in sorted(files, key=lambda path: path.suffix.lower(), reverse=True)}


def prepare(location: CorpusLocation, target: Path, language_model: str) -> None:
    rate = location.rate or 16000
    validation = ValidationErrors(location.corpus, partial=location.partial)
    errors = {part.data_set: validation for part in PARTS}
    errors |= {name: ValidationErrors(location.corpus, partial=location.partial) for name in _OPTIONAL_SETS}
    found = {part: _index_by_id(files) for part, files in _find_audio(location, rate, errors).items()}
    dots = {f"{name[:6]}00.dot" for files in found.values() for name in files}
    texts = list(walk_files(location.wsj0))
    transcripts = wsj.read_dots(path for path in texts if path.name.lower() in dots)
    for data_set, set_errors in errors.items():
        if names := {name for part in found if part.data_set == data_set for name in found[part]} - transcripts.keys():
            set_errors.add(f"{location.wsj0} has no .dot line for {len(names)} utterances, such as {min(names)}")
    models = [path for path in texts if path.name.lower().partition(".")[0] == language_model]
    if not models:
        validation.add(f"{location.wsj0} has no language model {language_model}.z")
    validation.raise_if_errors()
    for data_set in _OPTIONAL_SETS:
        if causes := errors[data_set].format_errors():
            print(f"warning: {data_set} is left out. {causes}", file=sys.stderr)
            found = {part: files for part, files in found.items() if part.data_set != data_set}
    for files in found.values():
        check_sample_files(list(files.values()), rate, location.byte_order)

    arpa = wsj.read_language_model(models[0])
    words = wsj.read_vocabulary(arpa) | {word for name in found[PARTS[0]] for word in transcripts[name]} - {"<NOISE>"}
    lexicon = wsj.build_cmu_lexicon(words)
    if unknown := words - {word for word, _ in lexicon}:
        print(f"warning: CMUdict lacks {len(unknown)} of {len(words)} words, such as {min(unknown)}", file=sys.stderr)
    if "\\3-grams:" in arpa:  # Whole, its graph would take many gigabytes.
        arpa = list(LanguageModel.from_arpa(arpa).prune_ngrams(_TRIGRAM_THRESHOLD).to_arpa())
    write_lang(target / "lang", lexicon, arpa, large_vocabulary=True)

    def read_utterance(part: Part, name: str, path: Path) -> Utterance:
        condition = Condition(name, part.group, part.noise)
        key = name if part.noise == "-" else f"{name}-{part.group}-{part.noise}"
        return Utterance(key, name[:3], transcripts[name], read_samples(path, rate, location.byte_order), condition)

    for index, part in enumerate([part for part in found if part.data_set == "dev"]):
        offset = index % min(_DEV_STRIDE, len(found[part]))  # Each condition takes other utterances.
        found[part._replace(data_set="dev_subset")] = dict(sorted(found[part].items())[offset::_DEV_STRIDE])
    for data_set in dict.fromkeys(part.data_set for part in found):
        parts = [part for part in found if part.data_set == data_set]
        write_data_dir(target / data_set, (read_utterance(p, *file) for p in parts for file in found[p].items()), rate)
