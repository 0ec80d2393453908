"""Log mel bands with their energies, from audio or from an archive. Enhancers and encoders take this form."""

import math
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gvts.arrays import ENERGY_FLOOR, Array
from gvts.errors import SkippedError, require
from gvts.features.bands import get_band_analyser
from gvts.features.genlog import compute_floored_log
from gvts.features.mel import compute_band_edges
from gvts.features.settings import BandSettings
from gvts.features.validation import validate_and_resample
from gvts.features.windowing import build_window, compute_preemphasis_gain

MAX_CHUNK_SECONDS = 20
_MAX_LOG_BAND = 50.0


class BandFrames(NamedTuple):
    log_bands: Array  # (frames, bands)
    energy: Array  # (frames,), linear
    valid_mask: Array  # (frames,): False for frames that must stay out of means, such as digital silence


def split_into_chunks(frame_count: int, settings: BandSettings) -> list[slice]:
    """Equal parts of a long recording, within which noise, channel and speaker are taken as constant."""
    chunk_count = math.ceil(frame_count * settings.frame_shift / (1000 * MAX_CHUNK_SECONDS))
    return [slice(*ends) for ends in pairwise(frame_count * index // chunk_count for index in range(chunk_count + 1))]


def analyse_audio(samples: Array, rate: float, settings: BandSettings, seed: str) -> BandFrames:
    samples = validate_and_resample(samples, rate, settings)
    power, energy = get_band_analyser(settings).analyse_utterance(samples, seed)
    return BandFrames(compute_floored_log(power), energy, _find_valid_frames(samples, settings))


def _find_valid_frames(samples: Array, settings: BandSettings) -> Array:
    """False for frames in or next to digital silence, which is no sample of the real noise."""
    shift = settings.shift
    frame_count = settings.count_frames(len(samples))
    hops = samples[: len(samples) // shift * shift].reshape(-1, shift)
    valid_mask = np.ones(frame_count, bool)
    # Three samples from one cache line rule out nearly every hop.
    first, second, third = (hops[:, offset % shift] for offset in (0, 3, 7))
    (silent,) = ((first == second) & (first == third)).nonzero()
    if len(silent):
        silent = silent[(hops[silent] == hops[silent, :1]).all(axis=1)]
        # The silence may extend into the hop on either side.
        offsets = np.arange((settings.lead - settings.length) // shift, settings.lead // shift + 2)
        valid_mask[(silent[:, None] + offsets).clip(0, frame_count - 1)] = False
    return valid_mask


def import_fbank(power: Array, settings: BandSettings) -> BandFrames:
    """`power` is what `compute-fbank --use-log-fbank=false` writes."""
    if not len(power):
        raise SkippedError("the matrix has no frames")
    mismatch = f"the matrix has {power.shape[1]} columns but --num-mel-bins is {settings.num_mel_bins}"
    require(power.shape[1] == settings.num_mel_bins, f"{mismatch}, with no energy column")
    require(np.isfinite(power).all(), "the matrix has NaN or infinite values")
    # Linear powers span decades even in the quietest audio. Logarithms are small and close together.
    is_log = power.min() < 0 or 0 < power.max() < min(_MAX_LOG_BAND, 30 * power.mean(axis=0).min())
    require(not is_log, "these look like log filter banks; make linear ones with --use-log-fbank=false")
    log_bands = compute_floored_log(power)
    return BandFrames(log_bands, estimate_energy(log_bands, settings), power.max(axis=1) > ENERGY_FLOOR)


@lru_cache(maxsize=64)
def _compute_energy_weights(settings: BandSettings) -> Array:
    """By Parseval's theorem. For raw energy, the window and the pre-emphasis are undone."""
    weights = np.full(settings.num_mel_bins, 2 / settings.fft_size)
    if settings.raw_energy:
        centres = compute_band_edges(settings)[1:-1]
        weights /= compute_preemphasis_gain(settings, centres) * np.mean(build_window(settings) ** 2)
    return weights


def estimate_energy(log_bands: Array, settings: BandSettings) -> Array:
    return np.exp(log_bands, dtype=float) @ _compute_energy_weights(settings)


def correct_energy(noisy: BandFrames, clean_log_bands: Array, settings: BandSettings) -> Array:
    """The frame energy changes by the same ratio as the bands."""
    if not settings.use_energy:
        return noisy.energy
    clean_energy = estimate_energy(clean_log_bands, settings)
    ratio = clean_energy / estimate_energy(noisy.log_bands, settings)
    return np.where(noisy.valid_mask, noisy.energy * ratio, clean_energy).astype(np.float32)
