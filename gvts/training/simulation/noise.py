"""Noise: textures, wind, tones, voices from the training speech, and the user's own recordings."""

from collections.abc import Sequence

import numpy as np
from scipy import fft, signal

from gvts.arrays import Array
from gvts.training.simulation.channels import convolve_with_room, draw_room
from gvts.training.simulation.rng import HERTZ, RATE, SimulationRng
from gvts.training.simulation.signals import HOP, apply_filter, invert_stft, perturb_speed, scale_to_rms

_WAVETABLE = 1024


def draw_noise(length: int, rng: SimulationRng, speech: Sequence[Array], recorded: Sequence[Array] = ()) -> Array:
    """At a level of 1. Half of the draws use a recording, if there are any, and half of those add synthetic noise."""
    if recorded and rng.draw_bernoulli(0.5):
        noise = scale_to_rms(apply_filter(rng.draw_excerpt(recorded, length), np.exp(rng.draw_log_response(0.2))), 1)
        if rng.draw_bernoulli(0.5):
            return scale_to_rms(noise + draw_noise(length, rng, speech) * rng.draw_gain(-10, 15), 1)
        return noise
    mixture = scale_to_rms(_draw_texture(length, rng), 1)
    if rng.draw_bernoulli(0.15):
        mixture += scale_to_rms(_draw_wind(length, rng), rng.draw_gain(-10, 12))
    if rng.draw_bernoulli(0.25):
        mixture += scale_to_rms(draw_tones(length, rng), rng.draw_gain(-18, 3))
    if rng.draw_bernoulli(0.4):
        mixture += scale_to_rms(_draw_distant_voices(length, rng, speech), rng.draw_gain(-12, 2))
    if rng.draw_bernoulli(0.2):
        mixture += _draw_calls(length, rng, speech) * rng.draw_gain(-8, 5)
    if rng.draw_bernoulli(0.38):
        mixture += scale_to_rms(_draw_babble(length, rng, speech), rng.draw_gain(-3, 25))
    return scale_to_rms(mixture, 1)


def _draw_texture(length: int, rng: SimulationRng) -> Array:
    """Gaussian noise whose spectrum drifts, with knocks and clatter."""
    frames = length // HOP + 2
    orders = rng.draw_integer(3, 24)
    slope = -rng.uniform(-0.1, 2.6) * np.log(HERTZ + rng.draw_log_uniform(50, 2000))
    slope -= np.log1p(rng.draw_log_uniform(10, 600) / (HERTZ + 10))  # Or a steep one would be all rumble.
    spectrum = np.exp(2 * (slope + rng.draw_log_response(rng.uniform(0.1, 0.6)))).astype(np.float32)
    loudness = rng.uniform(0, 1) ** 2 * 1.2 * _draw_drift(frames, rng.draw_log_uniform(5, 200), 1, rng)
    shape = rng.uniform(0, 0.7) / np.sqrt(orders) * _draw_drift(frames, rng.draw_log_uniform(1.5, 50), orders, rng)
    power = spectrum / spectrum.mean() * np.exp(loudness + rng.sum_cosines(shape))
    for _ in range(rng.integers(1, 4) if rng.draw_bernoulli(0.45) else 0):
        response = spectrum ** rng.uniform(0.2, 1) * np.exp(rng.draw_log_response(1, 0.8))
        power += np.outer(_draw_bursts(frames, rng), response / response.mean()) * rng.draw_gain(-15, 2) ** 2
    return _synthesise_gaussian_noise(power, rng)[:length]


def _draw_wind(length: int, rng: SimulationRng) -> Array:
    """Gusts on a microphone: a fluttering rumble, which reaches higher as it grows."""
    frames = length // HOP + 2
    force = rng.uniform(0.3, 1.2) * _draw_drift(frames, rng.draw_log_uniform(15, 150), 1, rng)
    force += rng.uniform(0.1, 0.6) * _draw_drift(frames, rng.draw_log_uniform(0.7, 4), 1, rng)
    corner = rng.draw_log_uniform(25, 250) * np.exp(0.4 * force)
    power = np.exp(2 * force) / (1 + (HERTZ.astype(np.float32) / corner) ** rng.uniform(2, 5))
    return _synthesise_gaussian_noise(power, rng)[:length]


def _synthesise_gaussian_noise(power: Array, rng: SimulationRng) -> Array:
    """Noise with this power (frames, `HERTZ`)."""
    return invert_stft(np.sqrt(power) * rng.draw_white_noise(len(power), 2 * len(HERTZ)).view(np.complex64))


def _draw_drift(frames: int, time_constant: float, columns: int, rng: SimulationRng) -> Array:
    """Gaussian series of unit variance with a time constant of `time_constant` frames."""
    decay = np.exp(-1 / time_constant)
    steps = rng.draw_white_noise(frames, columns)
    steps[1:] *= np.sqrt(1 - decay**2)
    return signal.lfilter([1], [1, -decay], steps, axis=0).astype(np.float32)


def _draw_bursts(frames: int, rng: SimulationRng) -> Array:
    """The power of sudden onsets that die away, with a mean of 1 if there are any."""
    onsets = (rng.random(frames) < rng.draw_log_uniform(0.005, 0.12)) * rng.lognormal(size=frames)
    power = signal.lfilter([0.2, 1], [1, -np.exp(-1 / rng.draw_log_uniform(0.4, 12))], onsets)
    return (power / (power.mean() + 1e-9)).astype(np.float32)


def draw_tones(length: int, rng: SimulationRng) -> Array:
    """Hum, engines, sirens, birds and music: a few voices, each a string of notes."""
    mixture = np.zeros(length, np.float32)
    blocks = length // 32 + 1
    for _ in range(rng.integers(1, 4)):
        pitch, duration = rng.draw_log_uniform(45, 3500), rng.draw_log_uniform(50, 8000)
        note, age = np.divmod(np.arange(blocks) + rng.uniform(0, duration), duration)
        notes = note.astype(int)
        glide = rng.draw_log_uniform(0.001, 0.15) * np.sin(np.arange(blocks) / rng.draw_log_uniform(12, 800))
        hertz = pitch * np.exp(0.25 * rng.draw_white_noise(notes[-1] + 1)[notes] + glide)
        loudness = rng.uniform(-0.3, 1, notes[-1] + 1).clip(0.02)[notes] * np.exp(-rng.uniform(0, 4) * age / duration)
        harmonics = np.arange(1, min(max(RATE / 2 / hertz.max(), 2), rng.draw_log_uniform(1.5, 60)))
        partials = rng.draw_white_noise(2 * len(harmonics)).view(np.complex64) / harmonics ** rng.uniform(0.3, 1.5)
        wave = scale_to_rms(fft.irfft(np.r_[0, partials], _WAVETABLE).astype(np.float32), 1)
        phase = np.cumsum(np.repeat(hertz * (_WAVETABLE / RATE), 32)[:length]).astype(int) & (_WAVETABLE - 1)
        mixture += wave[phase] * np.repeat(loudness.astype(np.float32), 32)[:length]
    return mixture


def _mix_talkers(count: int, length: int, rng: SimulationRng, speech: Sequence[Array]) -> Array:
    return np.sum([scale_to_rms(rng.draw_excerpt(speech, length), rng.draw_gain(-3, 3)) for _ in range(count)], axis=0)


def _draw_distant_voices(length: int, rng: SimulationRng, speech: Sequence[Array]) -> Array:
    """A few talkers in a room, often raised as in a shout or a child."""
    speed = rng.draw_log_uniform(0.9, 1.6)
    voices = perturb_speed(_mix_talkers(rng.draw_integer(1, 4), int(length * speed), rng, speech), speed)
    reverberant = convolve_with_room(np.resize(voices, length), draw_room(rng))
    return apply_filter(reverberant, np.exp(rng.draw_log_response(0.4)))


def _draw_calls(length: int, rng: SimulationRng, speech: Sequence[Array]) -> Array:
    """Short excerpts of a distant voice, such as shouts and barks, each at a level of about 1."""
    calls = np.zeros(length, np.float32)
    speed = rng.draw_log_uniform(0.9, 2)
    for _ in range(1 + rng.poisson(0.4 * length / RATE)):
        excerpt = perturb_speed(rng.draw_excerpt(speech, int(RATE * speed * rng.draw_log_uniform(0.1, 0.7))), speed)
        region = calls[rng.integers(length) :][: len(excerpt)]
        region += scale_to_rms(excerpt * signal.windows.tukey(len(excerpt)), rng.draw_gain(-5, 3))[: len(region)]
    response = np.exp(rng.draw_log_response(0.4)) * HERTZ / (HERTZ + rng.draw_log_uniform(50, 1500))
    return scale_to_rms(apply_filter(convolve_with_room(calls, draw_room(rng)), response), float(calls.std()))


def _draw_babble(length: int, rng: SimulationRng, speech: Sequence[Array]) -> Array:
    mixture = _mix_talkers(rng.draw_integer(4, 14), length, rng, speech)
    if rng.draw_bernoulli(0.3):
        mixture = convolve_with_room(mixture, draw_room(rng))
    return apply_filter(mixture, np.exp(rng.draw_log_response(0.25))) if rng.draw_bernoulli(0.5) else mixture
