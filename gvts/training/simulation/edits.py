"""What editors, recorders and lines do to a recording. Each edit changes `noisy` in place."""

import numpy as np
from scipy import ndimage

from gvts.arrays import Array
from gvts.training.simulation.rng import RATE, SimulationRng
from gvts.training.simulation.signals import compute_active_rms

_BLOCK = RATE // 100


def apply_edits(noisy: Array, speech_span: slice, rng: SimulationRng) -> None:
    """Outside `speech_span` there is no speech."""
    for pause in (noisy[: speech_span.start][::-1], noisy[speech_span.stop :]):
        if len(pause) and rng.draw_bernoulli(0.3):
            _add_padding(pause, rng)
        if len(pause) and rng.draw_bernoulli(0.08):
            _add_beep(pause, compute_active_rms(noisy), rng)
    edits = {_apply_fade: 0.05, _apply_gate: 0.04, _drop_packets: 0.04, _apply_mute: 0.015, _apply_clipping: 0.04}
    for change, probability in edits.items():
        if rng.draw_bernoulli(probability):
            change(noisy, rng)


def _add_padding(pause: Array, rng: SimulationRng) -> None:
    """`pause` runs away from the speech."""
    padding = pause[rng.integers(min(len(pause), RATE // 8)) :]
    padding[:] = rng.draw_white_noise(len(padding)) * rng.draw_log_uniform(0.3, 8) if rng.draw_bernoulli(0.4) else 0


def _add_beep(pause: Array, level: float, rng: SimulationRng) -> None:
    beep = pause[rng.integers(len(pause)) :][: int(RATE * rng.uniform(0.1, 0.8))]
    amplitude = level * rng.draw_gain(-6, 14)
    beep += amplitude * np.sin(2 * np.pi * rng.draw_log_uniform(300, 3000) / RATE * np.arange(len(beep)))


def _apply_fade(noisy: Array, rng: SimulationRng) -> None:
    for end in (noisy, noisy[::-1]):
        if rng.draw_bernoulli(0.65):
            ramp = np.linspace(0, 1, min(int(RATE * rng.uniform(0.1, 1)), len(end) // 3), dtype=np.float32)
            end[: len(ramp)] *= ramp ** rng.uniform(0.7, 2) if rng.draw_bernoulli(0.7) else 1e-5 ** (1 - ramp)


def _apply_gate(noisy: Array, rng: SimulationRng) -> None:
    blocks = _split_into_blocks(noisy, _BLOCK)
    levels = np.log(blocks.var(axis=1) + 1)
    is_open = ndimage.maximum_filter1d(levels > np.percentile(levels, 10) + rng.uniform(0.5, 2), rng.integers(3, 20))
    if is_open.any():
        blocks[~is_open] *= rng.draw_gain(-40, -15) if rng.draw_bernoulli(0.4) else 0


def _drop_packets(noisy: Array, rng: SimulationRng) -> None:
    offset = rng.integers(_BLOCK) * rng.draw_bernoulli(0.5)
    packets = _split_into_blocks(noisy[offset:], _BLOCK * int(rng.choice([1, 2, 2, 2, 3, 4])))
    packets[rng.random(len(packets)) < rng.uniform(0.01, 0.12)] = 0


def _apply_mute(noisy: Array, rng: SimulationRng) -> None:
    noisy[rng.integers(len(noisy)) :][: min(int(RATE * rng.uniform(0.1, 0.6)), len(noisy) // 4)] = 0


def _apply_clipping(noisy: Array, rng: SimulationRng) -> None:
    limit = np.abs(noisy).max() * rng.uniform(0.15, 0.7)
    noisy.clip(-limit, limit, out=noisy)


def _split_into_blocks(samples: Array, size: int) -> Array:
    return samples[: len(samples) // size * size].reshape(-1, size)
