"""The open benchmark: CMU's AN4 with real noise."""

import re
from pathlib import Path

from gvts.audio.reading import load_audio
from gvts.experiments.corpora.benchmark import make_evaluation_sets, write_benchmark
from gvts.experiments.corpora.mixing import UNSEEN_MICROPHONES
from gvts.experiments.corpora.noises import generate_noises, load_berlin_noises, load_noise_directory
from gvts.kaldi.datadir import Condition, Utterance, write_data_dir
from gvts.kaldi.lang import Lexicon, strip_arpa_preamble, write_lang
from gvts.kaldi.text import read_lines

RATE = 16000
UNSEEN_SNR_DB = (0, 20)
_DEV_SPEAKER_EVERY = 7


def read_speech(corpus: Path) -> dict[str, list[Utterance]]:
    """Return train, dev and test. Every seventh training speaker is held out as dev."""
    training = _read_part(corpus, "train")
    held_out = sorted({utterance.speaker for utterance in training})[4::_DEV_SPEAKER_EVERY]
    return {
        "train": [utterance for utterance in training if utterance.speaker not in held_out],
        "dev": [utterance for utterance in training if utterance.speaker in held_out],
        "test": _read_part(corpus, "test"),
    }


def _read_part(corpus: Path, part: str) -> list[Utterance]:
    transcripts = {}
    for _, line in read_lines(corpus / "etc" / f"an4_{part}.transcription"):
        *words, name = line.split()
        transcripts[name.strip("()")] = [word for word in words if word not in ("<s>", "</s>")]
    utterances = []
    for _, file in read_lines(corpus / "etc" / f"an4_{part}.fileids"):
        _, speaker, name = file.split("/")
        key = f"{speaker}-{name.split('-')[0]}"
        samples = load_audio(corpus / "wav" / f"{file}.wav").samples[:, 0]
        utterances.append(Utterance(key, speaker, transcripts[name], samples, Condition(key)))
    return utterances


def read_lexicon(corpus: Path) -> Lexicon:
    entries = (line.split() for _, line in read_lines(corpus / "etc" / "an4.dic"))
    return [(re.sub(r"\(\d+\)$", "", word), tuple(phones)) for word, *phones in entries]


def prepare(corpora: Path, directory: Path, unseen_noises: str = "") -> None:
    """`unseen_noises` is a directory of recordings, or `generated`, for a further test set."""
    corpus = corpora / "an4"
    speech = read_speech(corpus)
    if unseen_noises:
        is_generated = unseen_noises == "generated"
        noises = generate_noises(RATE) if is_generated else load_noise_directory(Path(unseen_noises), RATE)
        unseen = make_evaluation_sets(speech["test"], noises, RATE, 0.5, UNSEEN_MICROPHONES, UNSEEN_SNR_DB)
        write_data_dir(directory / "unseen", unseen, RATE)
    write_benchmark(directory, speech, load_berlin_noises(corpora / "berlin_noise", RATE), RATE)
    arpa = strip_arpa_preamble(line for _, line in read_lines(corpus / "etc" / "an4.lm"))
    write_lang(directory / "lang", read_lexicon(corpus), arpa)
