"""The random draws that the simulation modules share."""

import math
from collections.abc import Sequence

import numpy as np

from gvts.arrays import Array
from gvts.features.mel import convert_to_mel

RATE = 16000
HERTZ = np.linspace(0, RATE / 2, 257)  # Where spectra and responses are given.
_WHITE = np.random.default_rng(0).standard_normal(1 << 22, np.float32)
_CANDIDATES = 16
_ORDERS = np.arange(1, 33)
_MEL_POSITIONS = convert_to_mel(HERTZ) / convert_to_mel(RATE / 2)
_RIPPLES = 2**0.5 * np.cos(np.pi * np.outer(_ORDERS, _MEL_POSITIONS)).astype(np.float32)


class SimulationRng(np.random.Generator):
    def __init__(self, *seed: int) -> None:
        super().__init__(np.random.PCG64(seed))

    def draw_bernoulli(self, probability: float) -> bool:
        return self.random() < probability

    def draw_integer(self, low: int, high: int) -> int:
        """Below `high`."""
        return int(self.integers(low, high))

    def choose_recording(self, sources: Sequence[Array]) -> Array:
        """Roughly in proportion to its length, so that a corpus of many short files does not dominate."""
        candidates = [sources[index] for index in self.integers(len(sources), size=_CANDIDATES)]
        ends = np.cumsum([len(candidate) for candidate in candidates])
        return candidates[np.searchsorted(ends, self.integers(ends[-1]), "right")]

    def draw_log_uniform(self, low: float, high: float) -> float:
        return float(low * (high / low) ** self.random())

    def draw_gain(self, low: float, high: float) -> float:
        """A ratio of amplitudes."""
        return float(10 ** (self.uniform(low, high) / 20))

    def draw_white_noise(self, *shape: int) -> Array:
        """Part of one long draw, as fresh ones would take a sixth of the simulation's time."""
        return self.draw_excerpt([_WHITE], math.prod(shape)).reshape(shape)

    def draw_log_response(self, size: float, smoothness: float = 1.2) -> Array:
        """A log gain over `HERTZ`, whose ripples along the mel scale weaken with their order."""
        return self.sum_cosines(size * self.draw_white_noise(len(_ORDERS)) / _ORDERS**smoothness)

    @staticmethod
    def sum_cosines(weights: Array) -> Array:
        return weights.astype(np.float32) @ _RIPPLES[: weights.shape[-1]]

    def draw_excerpt(self, recordings: Sequence[Array], length: int) -> Array:
        """Part of one of them, which repeats if it is too short."""
        recording = self.choose_recording(recordings)
        start = self.integers(len(recording))
        first = recording[start : start + length]
        rest = length - len(first)
        return np.concatenate([first, np.resize(recording[:rest], rest)], dtype=np.float32)
