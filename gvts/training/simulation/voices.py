"""Clean speech for a scene: one utterance, or talkers who take turns. A few of them sing or shout."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft

from gvts.arrays import Array
from gvts.training.simulation import signals
from gvts.training.simulation.rng import HERTZ, RATE, SimulationRng
from gvts.training.simulation.signals import apply_filter, compute_active_rms, perturb_speed, scale_to_rms

SPEEDS = 0.86, 1.16
MAX_LEVEL_DIFFERENCE_DB = 20
_LEVELS = 150, 6000  # Of active speech, on the 16-bit scale
_CANDIDATES = 4
_TURN_SECONDS = 1.2, 6
_SINGING_PROBABILITY = 0.025
_SHOUTING_PROBABILITY = 0.025
_ENVELOPE_CEPSTRA = 28


class Speech(NamedTuple):
    samples: Array
    span: slice  # Outside it there is only room tone.
    min_level: float  # The active RMS of the quietest talker
    background: Array | None = None  # The room tone's amplitude over `HERTZ`


def draw_turns(length: int, speech: Sequence[Array], rng: SimulationRng) -> Speech:
    """Louder and quieter talkers alternate."""
    loud_level = rng.draw_log_uniform(4 * _LEVELS[0], _LEVELS[1])
    levels = rng.permutation([loud_level, loud_level * rng.draw_gain(-MAX_LEVEL_DIFFERENCE_DB, 0)])
    turns: list[Array] = []
    while remaining := length - sum(len(turn) for turn in turns):
        size = min(int(RATE * rng.draw_log_uniform(*_TURN_SECONDS)), max(2 * length // 3, RATE))
        size = size if remaining - size > RATE else remaining
        level = float(levels[len(turns) % 2])
        turns.append(draw_utterance(size, int(size * rng.uniform(0.6, 1)), speech, rng, level).samples)
    return Speech(np.concatenate(turns), slice(0, length), float(levels[: len(turns)].min()))


def draw_utterance(
    length: int, max_length: int, speech: Sequence[Array], rng: SimulationRng, level: float = 0
) -> Speech:
    """Up to `max_length` samples of speech, padded with room tone. With no `level`, one is drawn."""
    # Short utterances would leave much of a long scene empty.
    candidates = [rng.choose_recording(speech) for _ in range(_CANDIDATES)]
    whole = max(candidates, key=lambda samples: min(len(samples), 0.75 * max_length))
    is_shouted = rng.draw_bernoulli(_SHOUTING_PROBABILITY)
    speed = rng.draw_log_uniform(*((1.15, 1.4) if is_shouted else SPEEDS))
    size = int(1.02 * max_length * speed)
    start = np.clip(rng.integers(-size // 4, max(len(whole) - 3 * size // 4, 1)), 0, max(len(whole) - size, 0))
    voice = perturb_speed(whole[start : start + size].astype(np.float32), speed)[:max_length]
    if is_shouted:  # Vocal effort flattens the spectrum.
        voice = scale_to_rms(apply_filter(voice, np.minimum(HERTZ + 100, rng.uniform(600, 2000))), voice.std())
    elif rng.draw_bernoulli(_SINGING_PROBABILITY):
        voice = synthesise_singing(voice, rng)
    level = level or rng.draw_log_uniform(*_LEVELS)
    gain = level / compute_active_rms(whole.astype(np.float32))
    background = gain * _estimate_background(whole)
    before = int(rng.integers(length - len(voice) + 1))
    clean = draw_room_tone(background, length, rng) if len(voice) < length else np.empty(length, np.float32)
    clean[before : before + len(voice)] = gain * voice
    return Speech(clean, slice(before, before + len(voice)), level, background)


def synthesise_singing(voice: Array, rng: SimulationRng) -> Array:
    """A vocoder that prolongs the vowels of `voice`, and excites them with notes that have vibrato."""
    power = np.abs(signals.compute_stft(voice)) ** 2 + 1e-6
    low_power = power[:, HERTZ < 1500].sum(axis=1)
    is_voiced = low_power > np.maximum(0.6 * power.sum(axis=1), 0.03 * low_power.mean())
    frames = np.repeat(np.arange(len(power)), np.where(is_voiced, rng.draw_integer(2, 7), 1))
    frames = frames[rng.integers(len(frames) - len(power) + 1) :][: len(power)]
    cepstra = fft.irfft(np.log(power[frames]))
    cepstra[:, _ENVELOPE_CEPSTRA : 1 - _ENVELOPE_CEPSTRA] = 0
    envelope = np.exp(fft.rfft(cepstra).real / 2)
    excitation = signals.compute_stft(rng.draw_white_noise(len(voice))) * np.where(is_voiced[frames], 0.03, 1)[:, None]
    spectra = envelope * (excitation + signals.compute_stft(_draw_notes(len(voice), rng)) * is_voiced[frames, None])
    gains = np.sqrt(power[frames].sum(axis=1) / (np.abs(spectra) ** 2).sum(axis=1))
    return signals.invert_stft(spectra * gains[:, None])[: len(voice)]


def _draw_notes(length: int, rng: SimulationRng) -> Array:
    """A band-limited pulse train with an RMS of about 1."""
    time = np.arange(length) / RATE
    notes = (time / rng.uniform(0.25, 1.2)).astype(int)
    semitones = rng.integers(-5, 6, notes[-1] + 1)[notes] + rng.uniform(0, 0.8) * np.sin(rng.uniform(28, 42) * time)
    hertz = rng.draw_log_uniform(120, 550) * 2 ** (semitones / 12)
    half_phase = np.pi * (np.cumsum(hertz / RATE) % 1) + 1e-7
    harmonic_count = RATE / 2 // hertz
    pulses = np.sin((2 * harmonic_count + 1) * half_phase) / np.sin(half_phase) - 1
    return (pulses / np.sqrt(2 * harmonic_count)).astype(np.float32)


def _estimate_background(speech: Array) -> Array:
    """The amplitude over `HERTZ` of its quietest tenth, as a response to white noise."""
    size = 2 * signals.HOP
    blocks = speech[: len(speech) // size * size].reshape(-1, size).astype(np.float32)
    window = np.hanning(size)
    slopes = np.diff(blocks)  # By its energy alone, a fricative may pass for a pause.
    quiet = blocks[np.argsort(np.vecdot(blocks, blocks) * np.vecdot(slopes, slopes))[: len(blocks) // 10 + 1]]
    return 1.2 * np.median(np.abs(np.fft.rfft(quiet * window)), axis=0) / np.linalg.norm(window)  # Median to RMS


def draw_room_tone(background: Array, length: int, rng: SimulationRng) -> Array:
    return apply_filter(rng.draw_white_noise(length), background)
