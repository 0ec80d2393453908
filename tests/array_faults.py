"""The ways in which one channel of an array fails. Each takes its samples, and draws any time at random."""

from collections.abc import Callable

import numpy as np
from scipy import signal

from gvts.arrays import Array
from gvts.experiments.corpora.array_sets import CHANNEL_FAULTS, RATE


def _draw_times(samples: Array, rng: np.random.Generator) -> Array:
    """The time of each sample in seconds, counted from a random one."""
    return (np.arange(len(samples)) - rng.uniform(0.1, 0.8) * len(samples)) / RATE


def _draw_click(samples: Array, rng: np.random.Generator) -> Array:
    return (np.abs(_draw_times(samples, rng)) < 0.0025) * rng.normal(0, 10 * samples.std(), len(samples))


def _draw_tone(samples: Array, rng: np.random.Generator, hertz: float, seconds: float) -> Array:
    """It starts abruptly, and decays by 26 dB in that time."""
    times = _draw_times(samples, rng)
    return (times > 0) * np.exp(-3 * np.abs(times) / seconds) * np.sin(2 * np.pi * hertz * times) * 20 * samples.std()


FAULTS: dict[str, Callable[[Array, np.random.Generator], Array]] = {
    **CHANNEL_FAULTS,
    "failure part-way": lambda x, rng: x * (_draw_times(x, rng) < 0),
    "dropout": lambda x, rng: x * (np.abs(_draw_times(x, rng)) > 0.25),
    "gain step": lambda x, rng: x * np.where(_draw_times(x, rng) < 0, 1, 0.1),
    "DC step": lambda x, rng: x + 10 * x.std() * (_draw_times(x, rng) > 0),
    "hum": lambda x, rng: x + 2 * x.std() * signal.square(2 * np.pi * 50 * _draw_times(x, rng)),
    "hiss": lambda x, rng: x + rng.normal(0, x.std(), len(x)),
    "click": lambda x, rng: x + _draw_click(x, rng),
    "knock": lambda x, rng: x + _draw_tone(x, rng, 250, 0.1),
    "dead, with a click": _draw_click,
    "playback of a beep": lambda x, rng: _draw_tone(x, rng, 880, 0.25),
}
