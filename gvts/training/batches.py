"""Batches of simulated scenes, as power spectra."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from gvts.arrays import Array
from gvts.features.bands import get_bin_analyser
from gvts.features.settings import BandSettings
from gvts.training.simulation.rng import RATE, SimulationRng
from gvts.training.simulation.scenes import SimulationSources, simulate_scene

ANALYSIS = BandSettings(sample_frequency=RATE, num_mel_bins=48)
BATCH_FRAMES = 2560
_SCENES = 2, 16  # The range of scenes in a batch, which divide its frames equally.
_PARTS = 0.3, 0.5, 1, 1, 1.5  # A scene is as long as some utterance, divided by one of these.


class TrainingBatch(NamedTuple):
    noisy: Array  # Power spectra (scenes, frames, bins)
    clean: Array  # Likewise
    response: Array  # The microphone's power response (scenes, 1, bins)
    is_clean: Array  # (scenes,)


def compute_power_spectrum(samples: Array, seed: str = "") -> Array:
    return get_bin_analyser(ANALYSIS).analyse_utterance(samples, seed).power


@cache
def compute_dither_spectrum() -> Array:
    return compute_power_spectrum(np.zeros(10 * RATE, np.float32)).mean(axis=0)


def simulate_batches(sources: SimulationSources, seed: int, step: int, indices: Sequence[int]) -> TrainingBatch:
    """Those batches of the step, concatenated. All scenes of a step have one length, so a GPU can take them at once."""
    rng = SimulationRng(seed, step)
    sample_count = len(rng.choose_recording(sources.speech)) / rng.choice(_PARTS)
    scene_count = int(np.clip(round(BATCH_FRAMES * ANALYSIS.shift / sample_count), *_SCENES))
    frame_count = BATCH_FRAMES // scene_count // 2 * 2
    rngs = [SimulationRng(seed, step, 1 + index, scene) for index in indices for scene in range(scene_count)]
    noisy, clean = np.empty((2, len(rngs), frame_count, ANALYSIS.fft_size // 2), np.float32)
    response = np.empty_like(noisy[:, :1])
    is_clean = np.empty(len(rngs), bool)
    for row, rng in enumerate(rngs):
        scene = simulate_scene((frame_count - 1) * ANALYSIS.shift + ANALYSIS.length, sources, rng)
        dither_seed = str(rng.random())
        noisy[row] = compute_power_spectrum(scene.noisy, dither_seed)
        clean[row] = compute_power_spectrum(scene.clean, dither_seed)
        response[row] = scene.response[:-1] ** 2
        is_clean[row] = scene.is_clean
    return TrainingBatch(noisy, clean, response, is_clean)
