"""Rooms and microphones."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from gvts.arrays import Array
from gvts.features.mel import convert_to_mel
from gvts.training.simulation.rng import HERTZ, RATE, SimulationRng
from gvts.training.simulation.signals import apply_filter, scale_to_rms

RT60_SECONDS = 0.15, 1.5
_DIRECT_TO_REVERBERANT_DB = -9, 10
_MILD_DB = 5, 18  # The direct sound is this much stronger in a third of the rooms.
_MAX_RESPONSE_SAMPLES = RATE
_LEAD = RATE // 1000  # Samples of a response that come before its direct sound.


def draw_room(rng: SimulationRng, measured: Sequence[Array] = ()) -> Array:
    """An impulse response with its direct sound at `_LEAD`. Half of the rooms are measured, if any are."""
    if measured and rng.draw_bernoulli(0.5):
        response = measured[rng.draw_integer(0, len(measured))]
        response = np.pad(response, (_LEAD, 0))[np.abs(response).argmax() :][:_MAX_RESPONSE_SAMPLES]
    else:
        response = _draw_impulse_response(rng)
    if rng.draw_bernoulli(1 / 3):
        response[2 * _LEAD :] /= rng.draw_gain(*_MILD_DB)
    return response


def convolve_with_room(samples: Array, response: Array) -> Array:
    """The direct sound keeps its timing, and the whole its power."""
    size = fft.next_fast_len(len(samples) + len(response), real=True)
    noisy = fft.irfft(fft.rfft(samples, size) * fft.rfft(response.astype(np.float32), size), size)
    return scale_to_rms(noisy[_LEAD : _LEAD + len(samples)], samples.std())


def _draw_impulse_response(rng: SimulationRng) -> Array:
    """A direct path, some early echoes, and noise that decays, faster at high frequencies."""
    rt60 = rng.draw_log_uniform(*RT60_SECONDS) if rng.draw_bernoulli(0.5) else rng.uniform(*RT60_SECONDS)
    time = np.arange(min(int(0.9 * rt60 * RATE), _MAX_RESPONSE_SAMPLES), dtype=np.float32) / RATE
    decay = np.exp(-time * np.float32(np.log(1000) / rt60))
    low = 1 / (1 + (HERTZ / rng.draw_log_uniform(800, 6000)) ** 2)
    tail = apply_filter(rng.draw_white_noise(len(time)), np.sqrt(low)) * decay
    tail += apply_filter(rng.draw_white_noise(len(time)), np.sqrt(1 - low)) * decay ** rng.uniform(1, 2.2)
    tail *= np.minimum(time / rng.draw_log_uniform(0.002, 0.03), 1)
    echoes = rng.integers(2 * _LEAD, RATE // 20, rng.integers(12))
    tail[echoes] += rng.uniform(0, 0.25) * np.linalg.norm(tail) * decay[echoes] * rng.draw_white_noise(len(echoes))
    response = apply_filter(tail, np.exp(rng.draw_log_response(0.15)))
    response[_LEAD] += np.linalg.norm(response) * rng.draw_gain(*_DIRECT_TO_REVERBERANT_DB)
    return response


def draw_channel_response(rng: SimulationRng) -> Array:
    """The response of a decent microphone: an amplitude over `HERTZ`."""
    return np.exp(rng.draw_log_response(rng.uniform(0, 0.45)))


def draw_microphone_response(rng: SimulationRng) -> Array:
    """The response of any microphone or line, however poor."""
    response = draw_channel_response(rng)
    if rng.draw_bernoulli(0.55):
        response *= _compute_roll_off(rng.draw_log_uniform(80, 1200) / np.maximum(HERTZ, 10), rng.draw_integer(1, 6))
    if rng.draw_bernoulli(0.55):
        response *= _compute_roll_off(HERTZ / rng.draw_log_uniform(900, 7000), rng.draw_integer(1, 7))
    for _ in range(rng.poisson(0.6)):
        distance = (convert_to_mel(HERTZ) - rng.uniform(300, 2600)) / rng.uniform(60, 400)
        response *= rng.draw_gain(-12, 14) ** (1 / (1 + distance**2))
    return response


def draw_lowpass_response(nyquist: float, rng: SimulationRng) -> Array:
    """The response of a lower sample rate."""
    return np.interp(HERTZ, [nyquist * rng.uniform(0.85, 0.98), nyquist], [1, 0])


def _compute_roll_off(ratio: Array, order: int) -> Array:
    return 1 / np.sqrt(1 + ratio ** (2 * order))
