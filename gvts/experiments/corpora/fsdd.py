"""A stand-in for Aurora-2, in its form on disk: digit strings joined from FSDD, with real noise."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from gvts.arrays import Array
from gvts.audio.reading import load_audio
from gvts.audio.scale import round_to_int16
from gvts.errors import require
from gvts.experiments.corpora import mixing
from gvts.experiments.corpora.aurora2 import RATE, SUBSETS
from gvts.experiments.corpora.noises import Noises, load_berlin_noises, make_babble, select_noise_split

Digits = dict[str, dict[str, list[Array]]]  # speaker, then Aurora-2's character for the digit

TEST_TAKES = range(5)
TRAINING_TAKES = range(5, 50)
MICROPHONE = "thin"
# Multi-condition training uses set A's noises. There are six noises for eight conditions, so two of B are pairs.
NOISES = {
    "A": ["traffic", "babble", "windy_street", "tram_stop"],
    "B": ["ice_rink", "market", "ice_rink+traffic", "market+windy_street"],
    "C": ["traffic", "market"],
}
_LENGTHS = (1, 2, 3, 4, 5, 7)


def read_digits(corpus: Path, takes: Iterable[int]) -> Digits:
    digits: Digits = defaultdict(lambda: defaultdict(list))
    for take in takes:
        for path in sorted(corpus.glob(f"recordings/*_{take}.wav")):
            digit, speaker, _ = path.stem.split("_")
            digits[f"M{speaker[:2].upper()}"][digit.replace("0", "Z")].append(load_audio(path).samples[:, 0])
    require(digits, f"{corpus}/recordings holds no FSDD recordings")
    return digits


def join_strings(digits: Digits, count: int, seed: str) -> list[tuple[str, Array]]:
    """Return (Aurora-2 file name, samples) for `count` different strings."""
    rng = mixing.create_rng(seed)
    strings: dict[str, Array] = {}
    while len(strings) < count:
        speaker = sorted(digits)[len(strings) % len(digits)]
        digit_string = rng.choice(sorted(digits[speaker]), rng.choice(_LENGTHS))
        takes = [digits[speaker][digit][rng.integers(len(digits[speaker][digit]))] for digit in digit_string]
        name = f"{speaker}_{''.join(digit_string)}A.08"
        strings[name] = mixing.join_with_pauses([take - take.mean() for take in takes], RATE, rng)
    return list(strings.items())


def _mix_noises(noises: Noises, names: str) -> Array:
    parts = [noises[name] for name in names.split("+")]
    length = min(map(len, parts))
    return np.sum([part[:length] / np.sqrt(mixing.compute_noise_power(part, RATE)) for part in parts], axis=0)


def write_as_aurora2(target: Path, training: Digits, test: Digits, noises: Noises, strings: int) -> None:
    training_strings = join_strings(training, 10 * strings, "train")
    test_strings = join_strings(test, 4 * strings, "test")
    noises = {**noises, "babble": make_babble([samples for _, samples in training_strings], RATE)}
    multi = [directory for directory in SUBSETS if directory.data_set == "train_multi"]
    for directory in SUBSETS:
        if directory.data_set == "test":
            selected = test_strings[(directory.noise - 1) * strings : directory.noise * strings]
        elif directory in multi:
            selected = training_strings[multi.index(directory) :: len(multi)]
        else:
            selected = training_strings
        part = select_noise_split(noises, "test" if directory.data_set == "test" else "train")
        noise = _mix_noises(part, NOISES[directory.group][directory.noise - 1])
        path = target / "speechdata" / directory.path
        path.mkdir(parents=True)
        for name, samples in selected:
            rng = mixing.create_rng(directory.path, name)
            if directory.snr != "clean":
                samples = samples + mixing.draw_noise_at_snr(samples, noise, float(directory.snr), RATE, rng)
            if directory.group == "C":  # As in Aurora-2, the noise passes through the channel too.
                samples = mixing.apply_microphone(samples, MICROPHONE, RATE, rng)
            (path / name).write_bytes(round_to_int16(samples).astype(">i2").tobytes())


def prepare(corpora: Path, target: Path, strings: int) -> None:
    training, test = (read_digits(corpora / "fsdd", takes) for takes in (TRAINING_TAKES, TEST_TAKES))
    write_as_aurora2(target, training, test, load_berlin_noises(corpora / "berlin_noise", RATE), strings)
