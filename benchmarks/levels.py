"""How many dB of speech `gvts.enhance` removes, in cases where a network may take speech for noise.

Usage: levels.py <data-dir> <model>...     such as work/librispeech/data/test, whose clean utterances it uses
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import signal

import gvts
from gvts.arrays import Array
from gvts.audio.reading import load_audio
from gvts.audio.scale import FULL_SCALE
from gvts.kaldi.datadir import read_conditions
from gvts.kaldi.text import read_pairs
from gvts.training.simulation.rng import RATE, SimulationRng, scale_to_rms
from gvts.training.simulation.voices import synthesise_singing

LEVEL = 500
FAINT_NOISE_DB = -25
SECONDS = 6

# From the speech and another talker's, to what precedes it and the speech that is measured
type Case = Callable[[Array, Array, SimulationRng], tuple[Array, Array]]


def draw_rumble(length: int, rng: SimulationRng) -> Array:
    return scale_to_rms(signal.lfilter(*signal.butter(6, 1000, fs=RATE), rng.draw_white_noise(length)), LEVEL)


CASES: dict[str, Case] = {
    "Alone": lambda speech, _other, _rng: (speech[:0], speech),
    "After a talker 18 dB louder": lambda speech, other, _rng: (other * 10 ** (18 / 20), speech),
    "After a noise 14 dB louder": lambda speech, _other, rng: (draw_rumble(SECONDS * RATE, rng) * 5, speech),
    "Synthetic singing": lambda speech, _other, rng: (speech[:0], scale_to_rms(synthesise_singing(speech, rng), LEVEL)),
}


def measure_loss(before: Array, speech: Array, model: str, rng: SimulationRng) -> float:
    clean = np.concatenate([before, speech], dtype=float)
    noisy = clean + rng.draw_white_noise(len(clean)) * LEVEL * 10 ** (FAINT_NOISE_DB / 20)
    enhanced = gvts.enhance(noisy, RATE, model, full_scale=FULL_SCALE)
    return float(20 * np.log10(speech.std() / enhanced[len(before) :].std()))


def main(data: Path, *models: str) -> None:
    conditions = read_conditions(data)
    files = [file for key, file in read_pairs(data / "wav.scp") if conditions[key].group == "A"]
    utterances = [scale_to_rms(load_audio(file).samples[: SECONDS * RATE, 0].astype("f"), LEVEL) for file in files]
    half = len(utterances) // 2  # The list is sorted by speaker.
    pairs = list(zip(utterances, utterances[half:] + utterances[:half], strict=True))
    print("| Model |", " | ".join(CASES), "|\n|---" + "|--:" * len(CASES) + "|")
    for model in models:
        cells = []
        for case in CASES.values():
            rng = SimulationRng(0)
            losses = [measure_loss(*case(speech, other, rng), model, rng) for speech, other in pairs]
            cells.append(f"{np.mean(losses):.1f} ({max(losses):.1f})")
        print(f"| `{model}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
