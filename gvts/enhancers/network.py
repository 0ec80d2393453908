"""`--method=network`: a gain for each band and frame, predicted by the model's network."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gvts.arrays import Array
from gvts.enhancers.base import GainStream, MethodOptions
from gvts.model.clean_model import CleanModel
from gvts.model.network import Network
from gvts.model.shipped import NETWORK_DEFAULTS
from gvts.options import make_option

# A chunk is run with context from its neighbours, so that its boundaries do not look like the utterance's.
_CHUNK_FRAMES = 1500
_MIN_LAST_CHUNK_FRAMES = 500
_CONTEXT_FRAMES = 100
_STRENGTH_HELP = "Factor on the log gain: 0 changes nothing, 1 is the full gain; by default the model's"
_MAX_STREAMING_STEPS = 200  # In one run. With more, the activations leave the CPU's cache.


@dataclass(frozen=True)
class StrengthOptions(MethodOptions):
    heading = "The network"

    strength: float = make_option(NETWORK_DEFAULTS["strength"], _STRENGTH_HELP, 0, 1)

    @classmethod
    def resolve(cls, user_options: dict[str, Any], model: CleanModel, output: str) -> Self:
        return cls.from_values({"strength": model.get_network().strength, **user_options})


class NetworkEnhancer:
    def __init__(self, model: CleanModel, options: StrengthOptions, settings: object) -> None:
        self._network = model.get_network()
        self._strength = options.strength
        _ = self._network.session  # A graph that cannot load fails here, and not at each utterance.

    def open_gain_stream(self) -> GainStream:
        return open_network_stream(self._network, self._strength)


def open_network_stream(network: Network, strength: float) -> GainStream:
    return (StreamingInference if network.is_causal else ChunkedInference)(network, strength)


class ChunkedInference:
    """For a non-causal network. It takes up to 20 s at once, and longer audio in chunks of 15 s."""

    def __init__(self, network: Network, strength: float) -> None:
        self.analysis = network.analysis
        self._network = network
        self._strength = strength
        self._context_size = 0
        self._pending = np.empty((0, network.analysis.num_mel_bins), np.float32)

    def process(self, log_bands: Array, is_last: bool) -> list[Array]:
        self._pending = np.concatenate([self._pending, log_bands])
        outputs = []
        while len(self._pending) > (end := self._context_size + _CHUNK_FRAMES) + _MIN_LAST_CHUNK_FRAMES:
            log_gains, _ = self._network.compute_gains(self._pending[: end + _CONTEXT_FRAMES])
            outputs.append(self._strength * log_gains[self._context_size : end])
            self._pending = self._pending[end - _CONTEXT_FRAMES :]
            self._context_size = _CONTEXT_FRAMES
        if is_last:
            log_gains, _ = self._network.compute_gains(self._pending)
            outputs.append(self._strength * log_gains[self._context_size :])
        return outputs


class StreamingInference:
    """For a causal network. It runs each step as soon as its frames are complete."""

    def __init__(self, network: Network, strength: float) -> None:
        self.analysis = network.analysis
        self._network = network
        self._strength = strength
        self._lag = network.lag or 0
        self._discard_count = self._lag  # The first outputs belong to no frame.
        self._pending = self._last_frame = np.empty((0, network.analysis.num_mel_bins), np.float32)
        self._state: list[Array] = []

    def process(self, log_bands: Array, is_last: bool) -> list[Array]:
        if len(log_bands):
            self._last_frame = log_bands[-1:]
        frames = np.concatenate([self._pending, log_bands])
        if is_last:  # The last frame is repeated, to flush the gains that trail it.
            frames = np.concatenate([frames, self._last_frame.repeat(self._lag, axis=0)])
        else:
            ready_count = len(frames) - len(frames) % self._network.group
            frames, self._pending = frames[:ready_count], frames[ready_count:]
        outputs = []
        max_frames = _MAX_STREAMING_STEPS * self._network.group
        for start in range(0, len(frames), max_frames):
            log_gains, self._state = self._network.compute_gains(frames[start : start + max_frames], self._state)
            outputs.append(self._strength * log_gains[self._discard_count :])
            self._discard_count = max(self._discard_count - len(log_gains), 0)
        return outputs
