"""Synthetic connected digits from eSpeak NG, with generated noise."""

import ctypes
from itertools import product
from pathlib import Path

import numpy as np

from gvts.arrays import Array
from gvts.audio.resampling import resample
from gvts.errors import require
from gvts.experiments.corpora.benchmark import write_benchmark
from gvts.experiments.corpora.mixing import create_rng, join_with_pauses
from gvts.experiments.corpora.noises import generate_noises
from gvts.kaldi.datadir import Condition, Utterance
from gvts.kaldi.lang import build_word_loop_arpa, write_lang

RATE = 16000
DIGITS = {
    "ZERO": "Z IH R OW",
    "ONE": "W AH N",
    "TWO": "T UW",
    "THREE": "TH R IY",
    "FOUR": "F AO R",
    "FIVE": "F AY V",
    "SIX": "S IH K S",
    "SEVEN": "S EH V AH N",
    "EIGHT": "EY T",
    "NINE": "N AY N",
}
_ACCENTS = ("en", "en-us", "en-gb-x-rp", "en-029")
# No voice is in two sets. The number is of utterances for each voice and accent.
_VOICES = {
    "train": (("m1", "m2", "m3", "m4", "m7", "f1", "f2", "f3"), 7),
    "dev": (("m5", "f5"), 3),
    "test": (("m6", "f4"), 5),
}
# Constants of speak_lib.h
_SYNCHRONOUS = 2
_SPEED = 1
_PITCH = 3
_CALLBACK_TYPE = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)


class Synthesiser:
    def __init__(self) -> None:
        import espeakng_loader

        self._library = ctypes.CDLL(espeakng_loader.get_library_path())
        self._rate = self._library.espeak_Initialize(_SYNCHRONOUS, 0, espeakng_loader.get_data_path().encode(), 0)
        self._blocks: list[bytes] = []
        self._callback = _CALLBACK_TYPE(self._store_samples)
        self._library.espeak_SetSynthCallback(self._callback)
        self._library.espeak_ng_SetRandSeed(ctypes.c_long(1))  # Otherwise its breath noise is seeded by the clock.

    def _store_samples(self, samples: int, count: int, _events: int) -> int:
        if count:
            self._blocks.append(ctypes.string_at(samples, 2 * count))
        return 0

    def synthesise_text(self, text: str, voice: str, words_per_minute: int, pitch: int) -> Array:
        require(not self._library.espeak_SetVoiceByName(voice.encode()), f"eSpeak NG has no voice {voice}")
        self._library.espeak_SetParameter(_SPEED, words_per_minute, 0)
        self._library.espeak_SetParameter(_PITCH, pitch, 0)
        self._blocks.clear()
        self._library.espeak_Synth(text.encode(), ctypes.c_size_t(len(text) + 1), 0, 1, 0, 0, None, None)
        return resample(np.frombuffer(b"".join(self._blocks), np.int16), self._rate, RATE)


def synthesise() -> dict[str, list[Utterance]]:
    synthesiser = Synthesiser()
    speech: dict[str, list[Utterance]] = {part: [] for part in _VOICES}
    for part, (variants, count) in _VOICES.items():
        for variant, (dialect, accent), number in product(variants, enumerate(_ACCENTS), range(count)):
            speaker = f"{variant}{'abcd'[dialect]}"
            key = f"{speaker}-{number}"
            rng = create_rng(key)
            words = [str(word) for word in rng.choice(list(DIGITS), rng.integers(3, 7))]
            speed, pitch = int(rng.integers(140, 200)), int(rng.integers(35, 65))
            speech_samples = synthesiser.synthesise_text(" ".join(words).lower(), f"{accent}+{variant}", speed, pitch)
            samples = join_with_pauses([speech_samples * rng.uniform(0.2, 0.6)], RATE, rng)
            speech[part].append(Utterance(key, speaker, words, samples, Condition(key)))
    return speech


def prepare(directory: Path) -> None:
    write_benchmark(directory, synthesise(), generate_noises(RATE), RATE, test_fraction=0.5)
    lexicon = [(word, tuple(phones.split())) for word, phones in DIGITS.items()]
    write_lang(directory / "lang", lexicon, build_word_loop_arpa(DIGITS))
