"""Write stand-ins with the layouts, file counts and durations of Aurora-2 and Aurora-4, to time their recipes.

Usage: python tests/full_size_standins.py aurora2|aurora4 <corpora> <output-dir>
<corpora> holds berlin_noise/, and fsdd/ or LibriSpeech/. Speech is repeated, so the error rates mean nothing.
"""

import sys
from collections import Counter
from pathlib import Path

import ncompress
import numpy as np
from scipy.optimize import brentq
from standins import write_aurora4

from gvts.audio.reading import load_audio
from gvts.audio.resampling import resample
from gvts.experiments.corpora import aurora2, fsdd, librispeech
from gvts.experiments.corpora.ngrams import train_kneser_ney
from gvts.experiments.corpora.noises import load_berlin_noises
from gvts.experiments.corpora.wsj import build_cmu_lexicon
from gvts.kaldi.datadir import Condition, Utterance

WORD_COUNT, BIGRAM_COUNT = 4986, 835668  # Of WSJ0's 5k bigram
rng = np.random.default_rng(0)


def write_full_aurora2(corpora, root):
    fsdd.prepare(corpora, root, 1001)
    for subset in aurora2.SUBSETS:
        for path in rng.permutation(sorted((root / "speechdata" / subset.path).iterdir()))[subset.files :]:
            path.unlink()


def draw_utterances(recordings, transcripts, count, mean_duration):
    """Draw with replacement, favouring short recordings to reach that mean, and change each one's speed."""
    paths = list(recordings)
    durations = np.array([len(recordings[path]) / 16000 for path in paths])
    decay = brentq(lambda decay: np.average(durations, weights=np.exp(-decay * durations)) - mean_duration, 0, 5)
    weights = np.exp(-decay * durations)
    for index, choice in enumerate(np.sort(rng.choice(len(paths), count, p=weights / weights.sum()))):
        samples = resample(recordings[paths[choice]], 16000, 100 * int(rng.integers(150, 171)))
        yield Utterance(str(index), "", transcripts[paths[choice]], samples, Condition(str(index)))


def build_full_bigram(sentences, vocabulary):
    """The text has few bigrams. Add the likeliest others, near their backed-off probabilities."""
    model = train_kneser_ney(sentences, 2, vocabulary)
    words = sorted(vocabulary)
    unigrams = np.array([model.get_probability((word,)) for word in words])
    scores = np.outer(unigrams, unigrams) * rng.lognormal(0, 1, (len(words), len(words)))
    for index in np.argsort(-scores, axis=None):
        if len(model.probabilities) >= BIGRAM_COUNT + len(words):
            return model
        bigram = words[index // len(words)], words[index % len(words)]
        model.probabilities.setdefault(bigram, model.get_probability(bigram) * rng.uniform(1, 1.5))


def write_full_aurora4(corpora, root):
    transcripts = librispeech.find_transcripts(corpora)
    known_words = {word for word, _ in build_cmu_lexicon({word for words in transcripts.values() for word in words})}
    parts = {speaker: part for part, speakers in librispeech.HELD_OUT.items() for speaker in speakers}
    recordings = {"train": {}, "dev": {}, "test": {}}
    for path, words in transcripts.items():
        part = parts.get(path.parts[-3], "train")
        if part == "train" or known_words.issuperset(words):
            recordings[part][path] = load_audio(path).samples[:, 0]
    sizes = {"train": (7138, 7.6), "dev": (330, 7.3), "test": (330, 7.3)}
    speech = [list(draw_utterances(recordings[part], transcripts, *size)) for part, size in sizes.items()]
    write_aurora4(root, *speech, noises=load_berlin_noises(corpora / "berlin_noise", 16000))

    counts = Counter(word for words in transcripts.values() for word in words if word in known_words)
    counts.update({word: 10**6 for utterance in speech[1] + speech[2] for word in utterance.words})
    spellings = {word: f"{word}." if len(word) == 1 else word for word, _ in counts.most_common(WORD_COUNT)}
    sentences = [[spellings.get(word, word) for word in words] for words in transcripts.values()]
    arpa = "\n".join(build_full_bigram(sentences, set(spellings.values())).to_arpa())
    next(root.rglob("bcb05cnp.z")).write_bytes(ncompress.compress(arpa.encode()))


if __name__ == "__main__":
    name, corpora, output_directory = sys.argv[1:]
    {"aurora2": write_full_aurora2, "aurora4": write_full_aurora4}[name](Path(corpora), Path(output_directory))
