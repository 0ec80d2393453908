"""The large-vocabulary benchmark: LibriSpeech's train-clean-5 with real noise and rooms, in Aurora-4's design."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from gvts.audio.reading import load_audio
from gvts.errors import require
from gvts.experiments.corpora.benchmark import write_benchmark
from gvts.experiments.corpora.ngrams import train_kneser_ney
from gvts.experiments.corpora.noises import load_berlin_noises
from gvts.experiments.corpora.rooms import load_air_rooms
from gvts.experiments.corpora.wsj import build_cmu_lexicon
from gvts.kaldi.datadir import Condition, Utterance
from gvts.kaldi.lang import write_lang
from gvts.kaldi.text import read_transcripts, write_lines

RATE = 16000
UTTERANCES = 1519
HELD_OUT = {"test": ("1867", "1898", "3664", "3947", "5789", "6848"), "dev": ("32", "669", "2136", "7312")}
LM_ORDERS = {"bigram": 2, "trigram": 3}
_HELD_OUT_UTTERANCES = 8  # Of each speaker.
_TRAINING_SECONDS = 14 * 60  # Of each speaker, at most.
_NOISE_FRACTION = 1 / 3  # Two of the six noises for each test utterance, which keeps decoding short.
_TRIGRAM_THRESHOLD = 1e-5  # So little text has few trigrams worth keeping.

Transcripts = dict[Path, list[str]]  # By audio file


def find_transcripts(corpus: Path) -> Transcripts:
    """`corpus` is train-clean-5, or one of the two directories above it."""
    directories = corpus / "LibriSpeech/train-clean-5", corpus / "train-clean-5", corpus
    directory = next(directory for directory in directories if directory.is_dir())
    transcripts = {
        listed.with_name(f"{key}.flac"): [word.upper() for word in words]
        for listed in sorted(directory.glob("*/*/[0-9]*.trans.txt"))
        for key, words in read_transcripts(listed).items()
    }
    require(transcripts, f"{corpus} holds no train-clean-5/<speaker>/<chapter>/*.trans.txt")
    return transcripts


def read_speech(transcripts: Transcripts, vocabulary: Collection[str]) -> dict[str, list[Utterance]]:
    """Each speaker's first utterances. Those of dev and test have no word outside the vocabulary."""
    parts = {speaker: part for part, speakers in HELD_OUT.items() for speaker in speakers}
    by_speaker: dict[str, list[Utterance]] = defaultdict(list)
    for path, words in sorted(transcripts.items()):
        speaker = path.stem.partition("-")[0]
        utterances = by_speaker[speaker]
        is_usable = len(utterances) < _HELD_OUT_UTTERANCES and all(word in vocabulary for word in words)
        if speaker in parts and not is_usable:
            continue
        if sum(len(utterance.samples) for utterance in utterances) >= _TRAINING_SECONDS * RATE:
            continue
        samples, rate, _ = load_audio(path)
        require(rate == RATE, f"{path} is at {rate} Hz, not {RATE}")
        utterances.append(Utterance(path.stem, speaker, words, samples[:, 0].astype("int16"), Condition(path.stem)))
    absent = [speaker for speaker in parts if not by_speaker[speaker]]
    require(not absent, f"the corpus lacks the held-out speakers {', '.join(absent)}")
    speech: dict[str, list[Utterance]] = {"train": [], "dev": [], "test": []}
    for speaker, utterances in by_speaker.items():
        speech[parts.get(speaker, "train")] += utterances
    return speech


def prepare(corpus: Path, corpora: Path, directory: Path, language_model: str, *, partial: bool) -> None:
    """`corpora` holds berlin_noise and air."""
    require(language_model in LM_ORDERS, f"--lm must be {' or '.join(LM_ORDERS)}")
    transcripts = find_transcripts(corpus)
    mismatch = f"{corpus} has {len(transcripts)} utterances, not train-clean-5's {UTTERANCES}"
    require(partial or len(transcripts) == UTTERANCES, f"{mismatch}; --partial true accepts that")
    lexicon = build_cmu_lexicon({word for words in transcripts.values() for word in words})
    vocabulary = {word for word, _ in lexicon}
    noises = load_berlin_noises(corpora / "berlin_noise", RATE)
    rooms = load_air_rooms(corpora / "air", RATE)
    speech = read_speech(transcripts, vocabulary)
    write_benchmark(directory, speech, noises, RATE, test_fraction=_NOISE_FRACTION, rooms=rooms)

    model = train_kneser_ney(transcripts.values(), LM_ORDERS[language_model], vocabulary)
    if language_model == "trigram":
        model = model.prune_ngrams(_TRIGRAM_THRESHOLD)
    write_lang(directory / "lang", lexicon, model.to_arpa(), large_vocabulary=True)
    for part in HELD_OUT:
        perplexity = model.compute_perplexity(utterance.words for utterance in speech[part])
        name = f"a {language_model} of {len(vocabulary)} words"
        write_lines(directory / part / "note", [f"The LM, {name}, has seen this text: perplexity {perplexity:.0f}."])
