"""A random pair of clean speech and its degraded recording."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gvts.arrays import Array
from gvts.training.simulation import channels
from gvts.training.simulation.devices import apply_codec, draw_automatic_gain, suppress_noise
from gvts.training.simulation.edits import apply_edits
from gvts.training.simulation.noise import draw_noise
from gvts.training.simulation.rng import HERTZ, RATE, SimulationRng
from gvts.training.simulation.signals import apply_filter, compute_active_rms, scale_to_rms
from gvts.training.simulation.voices import Speech, draw_room_tone, draw_turns, draw_utterance

SNR_DB = (-2, 22)
_HIGH_SNR_DB = (22, 38)
_NARROW_BANDS = 4000, 4000, 4000, 5512, 6000, 7000
_MIN_TURNS_SECONDS = 4
# A quiet recording's room tone, for speech at a level of 1. Most recognisers were not trained on deeper pauses.
_TARGET_FLOOR = 0.01 / (1 + HERTZ / 300) ** 0.75
_PROBABILITIES = {
    "turns": 0.25,
    "untouched": 0.1,
    "pauses": 0.15,
    "no speech": 0.05,
    "room": 0.45,
    "poor microphone": 0.5,
    "noise": 0.92,
    "noise in a room": 0.7,
    "high SNR": 0.15,
    "noise changes": 0.15,
    "noise through the room": 0.4,
    "noise through the microphone": 0.55,  # Other noise is added after it, as on a line.
    "hiss": 0.55,
    "noise suppression": 0.12,
    "gain control": 0.1,
    "codec": 0.12,
    "narrow band": 0.1,
}


class SimulationSources(NamedTuple):
    """All at 16 kHz."""

    speech: Sequence[Array]
    noises: Sequence[Array] = ()
    rooms: Sequence[Array] = ()  # Impulse responses
    nyquist: float = HERTZ[-1]  # Of the speech as it was recorded


class Scene(NamedTuple):
    noisy: Array
    clean: Array  # Dry, and with its own faint background
    response: Array  # Of the microphone, over `HERTZ`
    is_clean: bool  # Then `noisy` is `clean`.


def _draw_event(event: str, rng: SimulationRng) -> bool:
    return rng.draw_bernoulli(_PROBABILITIES[event])


def simulate_scene(length: int, sources: SimulationSources, rng: SimulationRng) -> Scene:
    if length >= _MIN_TURNS_SECONDS * RATE and _draw_event("turns", rng):
        return degrade_speech(draw_turns(length, sources.speech, rng), sources, rng)
    fraction = rng.uniform(0.2, 0.95) if _draw_event("pauses", rng) else 1
    return degrade_speech(draw_utterance(length, int(fraction * length), sources.speech, rng), sources, rng)


def degrade_speech(speech: Speech, sources: SimulationSources, rng: SimulationRng) -> Scene:
    """The timing is kept. If `speech` has a `background`, some scenes lose their speech."""
    clean = speech.samples
    length = len(speech.samples)
    nyquist = min(float(rng.choice(_NARROW_BANDS)) if _draw_event("narrow band", rng) else HERTZ[-1], sources.nyquist)
    limit = channels.draw_lowpass_response(nyquist, rng) if nyquist < HERTZ[-1] else np.ones_like(HERTZ)
    if _draw_event("untouched", rng):
        faint_noise = draw_noise(length, rng, sources.speech) * (speech.min_level * rng.draw_gain(-65, -38))
        clean = apply_filter(clean + faint_noise, channels.draw_channel_response(rng) * limit)
        return Scene(clean, clean, np.ones_like(HERTZ), is_clean=True)

    is_poor = _draw_event("poor microphone", rng)
    response = channels.draw_microphone_response(rng) if is_poor else channels.draw_channel_response(rng)
    room = channels.draw_room(rng, sources.rooms) if _draw_event("room", rng) else None
    noisy = apply_filter(clean if room is None else channels.convolve_with_room(clean, room), response)
    gain = compute_active_rms(clean) / compute_active_rms(noisy)
    noisy *= gain
    has_speech = True
    noise = np.zeros_like(noisy)
    if speech.background is not None and _draw_event("no speech", rng):
        has_speech = False
        noisy = np.zeros_like(noisy)
        clean = draw_room_tone(speech.background, length, rng)
    if not has_speech or _draw_event("noise" if room is None else "noise in a room", rng):
        noise = _draw_recorded_noise(length, room, response, sources, rng) * speech.min_level
    if _draw_event("hiss", rng):
        noise += rng.draw_white_noise(length) * (speech.min_level * rng.draw_gain(-50, -28))
    noisy, clean = _apply_device(noisy + noise, clean, noise, rng)
    if not limit.all():
        noisy = apply_filter(noisy, limit)
    apply_edits(noisy, speech.span, rng)
    clean = clean + draw_room_tone(_TARGET_FLOOR * speech.min_level, length, rng)
    return Scene(noisy, clean, gain * response * limit, is_clean=False)


def _draw_recorded_noise(
    length: int, room: Array | None, response: Array, sources: SimulationSources, rng: SimulationRng
) -> Array:
    """Noise as the microphone receives it, for speech at a level of 1."""

    def draw_at_snr() -> Array:
        noise = draw_noise(length, rng, sources.speech, sources.noises)
        if room is not None and _draw_event("noise through the room", rng):
            noise = channels.convolve_with_room(noise, room)
        if _draw_event("noise through the microphone", rng):
            noise = apply_filter(noise, response)
        return scale_to_rms(noise, 1 / rng.draw_gain(*(_HIGH_SNR_DB if _draw_event("high SNR", rng) else SNR_DB)))

    if not _draw_event("noise changes", rng):
        return draw_at_snr()
    # A noise, which may be loud, gives way to another. Half of the time the order is reversed.
    fade = ((np.arange(length) - rng.integers(length)) / (RATE * rng.draw_log_uniform(0.005, 1))).clip(0, 1)
    fade = (fade if rng.draw_bernoulli(0.5) else 1 - fade).astype(np.float32)
    return (1 - fade) * draw_at_snr() * rng.draw_gain(0, 6) + fade * draw_at_snr() * rng.draw_gain(-15, 0)


def _apply_device(noisy: Array, clean: Array, noise: Array, rng: SimulationRng) -> tuple[Array, Array]:
    """Gain control changes the target too, because the level that it replaced cannot be recovered."""
    if _draw_event("noise suppression", rng):
        noisy = suppress_noise(noisy, noise, rng)
    if _draw_event("gain control", rng):
        gains = draw_automatic_gain(noisy, rng)
        noisy = noisy * gains
        clean = clean * np.minimum(gains, 1)
    return apply_codec(noisy, rng) if _draw_event("codec", rng) else noisy, clean
