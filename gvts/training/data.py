"""The network's training data: a bounded sample of the user's speech, noise and rooms, at 16 kHz."""

import math

import numpy as np

from gvts.arrays import Array
from gvts.audio.resampling import resample
from gvts.errors import require
from gvts.features.band_frames import MAX_CHUNK_SECONDS
from gvts.features.validation import validate_samples
from gvts.training.sampling import ReservoirSampler
from gvts.training.simulation.rng import RATE
from gvts.training.simulation.scenes import SimulationSources

MIN_SPEECH_SECONDS = 120  # With less, the network overfits and increases the error rate.
_MIN_SECONDS = 0.2
_NOISE_HOURS = 2
_ROOM_HOURS = 0.5


def _resample_to_16_khz(samples: Array, rate: float) -> Array:
    validate_samples(samples)
    return samples if rate == RATE else resample(samples, round(rate), RATE)


def _compress_to_int16(samples: Array) -> Array:
    """The simulation sets every level itself, so a peak may be scaled to fill 16 bits."""
    peak = np.abs(samples).max()
    return samples.copy() if samples.dtype == np.int16 else (samples * (32767 / peak)).astype(np.int16)


def _split_recording(samples: Array, states: Array) -> list[tuple[Array, Array]]:
    count = max(math.ceil(len(samples) / (MAX_CHUNK_SECONDS * RATE)), 1)
    pieces = zip(np.array_split(samples, count), np.array_split(states, count), strict=True)
    usable = ((piece, labels) for piece, labels in pieces if len(piece) >= _MIN_SECONDS * RATE)
    return [(_compress_to_int16(piece), labels) for piece, labels in usable if piece.max() > piece.min()]


class TrainingData:
    def __init__(self, speech_hours: float, seed: int) -> None:
        rng = np.random.default_rng(seed)
        hour = 3600 * RATE
        self._speech = ReservoirSampler[tuple[Array, Array]](speech_hours * hour, rng)
        self._noises = ReservoirSampler[Array](_NOISE_HOURS * hour, rng)
        self._rooms = ReservoirSampler[Array](_ROOM_HOURS * hour, rng)
        self._nyquist = 0.0

    def add_speech(self, samples: Array, rate: float, alignment: Array | None = None) -> None:
        """An alignment has a state for each frame, at any steady rate."""
        self._nyquist = max(self._nyquist, rate / 2)
        states = np.empty(0, int) if alignment is None else alignment
        for piece in _split_recording(_resample_to_16_khz(samples, rate), states):
            self._speech.add_item(piece, len(piece[0]))

    def add_noise(self, samples: Array, rate: float) -> None:
        pieces = _split_recording(_resample_to_16_khz(samples, rate), np.empty(0))
        require(pieces, f"a noise is silent, or shorter than {_MIN_SECONDS} s")
        for piece, _ in pieces:
            self._noises.add_item(piece, len(piece))

    def add_room(self, response: Array, rate: float) -> None:
        require(response.any(), "an impulse response is silent")
        response = _resample_to_16_khz(response, rate).astype(np.float32)
        self._rooms.add_item(response, len(response))

    def get_sources(self, min_seconds: float = MIN_SPEECH_SECONDS) -> SimulationSources:
        seconds = self._speech.size / RATE
        shortage = f"{seconds:.0f} s of speech are too few for the network, which needs {min_seconds}"
        require(seconds >= min_seconds, f"{shortage}; train-gmm does without it")
        speech = [samples for samples, _ in self._speech.get_items()]
        return SimulationSources(speech, self._noises.get_items(), self._rooms.get_items(), self._nyquist)

    def get_aligned_speech(self) -> list[tuple[Array, Array]]:
        return [(samples, states) for samples, states in self._speech.get_items() if len(states)]
