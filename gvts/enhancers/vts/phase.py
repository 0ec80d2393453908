"""The phase factor: the cosine between speech and noise, averaged over a band."""

from dataclasses import replace

import numpy as np

from gvts.arrays import ENERGY_FLOOR, Array
from gvts.features.bands import get_band_analyser
from gvts.features.settings import BandSettings


def draw_white_noise_pair(frames: int, settings: BandSettings, rng: np.random.Generator) -> Array:
    """Any two independent signals that are smooth within a band have much the same phase factors as these."""
    return rng.normal(0, 1000, (2, settings.length + frames * settings.shift)).astype(np.float32)


def compute_phase_factors(speech: Array, noise: Array, settings: BandSettings) -> Array:
    """lambda = (Y - X - W) / (2 sqrt(XW)), shape (frames, bands).

    Lambda does not depend on the SNR, so the two are mixed at one level, where the difference is exact.
    """
    speech, noise = (signal.astype(np.float32) for signal in (speech, np.resize(noise, len(speech))))
    noise *= speech.std() / max(float(noise.std()), ENERGY_FLOOR)
    analyser = get_band_analyser(replace(settings, dither=0.0, spectrum="periodogram"))
    x, w, y = (analyser.analyse_utterance(signal).power.astype(float) for signal in (speech, noise, speech + noise))
    return ((y - x - w) / (2 * np.sqrt(x * w) + ENERGY_FLOOR)).clip(-1, 1)


def compute_phase_variance(speech: Array, noise: Array, settings: BandSettings) -> Array:
    """Shape (bands,). It falls with a band's width, as more independent phases average out."""
    return (compute_phase_factors(speech, noise, settings) ** 2).mean(axis=0).astype(np.float32)
