"""gvts recipe prepare: a corpus to Kaldi data directories, with the text of its lexicon and LM."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gvts.cli.tool import define_tool
from gvts.errors import require
from gvts.experiments.corpora import an4, array_sets, aurora2, aurora4, demo, fsdd, librispeech, sig, training_audio
from gvts.kaldi.config import CommandLine
from gvts.kaldi.datadir import import_data_dir
from gvts.options import Options, make_option

_LANGUAGE_MODELS = "", "bcb05cnp", "bcb05onp", "tcb05cnp", *librispeech.LM_ORDERS
_NOTES = f"""The corpora are demo, an4, librispeech, fsdd (in Aurora-2's form), aurora2, aurora4, sig and own.
The corpus of arrays is the data directory of librispeech.
These hold training audio for the network: {", ".join(training_audio.READERS)}."""


@dataclass(frozen=True)
class CorpusOptions(Options):
    corpus: str = make_option("", "The corpus; for an4 and fsdd, the directory that also holds berlin_noise")
    corpora: str = make_option("", "librispeech, arrays: the directory that holds the noises and the rooms")
    unseen_noises: str = make_option("", "an4: a directory of recordings, or `generated`, for a further test set")
    strings: int = make_option(50, "fsdd: digit strings in each test directory", 2, 1001)
    byte_order: str = make_option("big", "aurora2, aurora4: of raw audio", choices=("big", "little"))
    partial: bool = make_option(False, "aurora2, aurora4, librispeech: accept other file counts than the standard ones")
    wsj0: str = make_option("", "aurora4: WSJ0, for transcripts and language models")
    lists: str = make_option("", "aurora4: the list files, if they are not under the corpus")
    sample_rate: str = make_option("", "aurora4: needed if there are no list files", choices=("", "8000", "16000"))
    lm: str = make_option("", "By default bcb05cnp for aurora4, and bigram for librispeech", choices=_LANGUAGE_MODELS)


@define_tool("<corpus-name> <directory>", CorpusOptions, notes=_NOTES)
def run(line: CommandLine) -> None:
    """Example: --corpus=AURORA2 aurora2 data"""
    options = CorpusOptions.from_values(line.user_options)
    name = line.arguments[0]
    target = Path(line.arguments[1])
    corpus, corpora = Path(options.corpus), Path(options.corpora)
    ngram_name = options.lm or "bigram"
    rate = int(options.sample_rate) if options.sample_rate else None
    lists = Path(options.lists) if options.lists else None
    location = aurora4.CorpusLocation(corpus, Path(options.wsj0), lists, rate, options.byte_order, options.partial)
    preparers: dict[str, Callable[[], None]] = {
        "demo": lambda: demo.prepare(target),
        "an4": lambda: an4.prepare(corpus, target, options.unseen_noises),
        "fsdd": lambda: fsdd.prepare(corpus, target, options.strings),
        "aurora2": lambda: aurora2.prepare(corpus, target, options.byte_order, partial=options.partial),
        "aurora4": lambda: aurora4.prepare(location, target, options.lm or "bcb05cnp"),
        "librispeech": lambda: librispeech.prepare(corpus, corpora, target, ngram_name, partial=options.partial),
        "arrays": lambda: array_sets.prepare(corpus, corpora, target),
        "sig": lambda: sig.prepare(corpus, target),
        **{key: partial(training_audio.prepare, key, corpus, target) for key in training_audio.READERS},
        "own": lambda: import_data_dir(corpus, target),
    }
    require(name in preparers, f"unknown corpus '{name}'; there are {', '.join(preparers)}")
    require(name == "demo" or (options.corpus and corpus.is_dir()), "--corpus must name a directory")
    require(not any(path.name != "log" for path in target.glob("*")), f"{target} is not empty")
    preparers[name]()
