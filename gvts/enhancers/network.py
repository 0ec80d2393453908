"""A stored network, which turns log mel bands into a log gain for each, and the two ways to run it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gvts.arrays import Array
from gvts.enhancers.graph_check import check_graph, check_tensor_shape
from gvts.enhancers.runtime import create_session, import_runtime
from gvts.errors import GvtsError, require
from gvts.features.settings import BandSettings

_LARGEST_LOG_GAIN = 30
# In frames. A stretch also hears its neighbours for a margin, so that a cut is not like an end.
_STRETCH, _SHORTEST_STRETCH, _MARGIN = 1500, 500, 100
_LIVE_CALL = 500  # Steps at most
_DAMAGED = "the model's network is damaged"


@dataclass(frozen=True, eq=False)
class Network:
    graph: bytes  # ONNX. Its first input and output are (1, steps, group, bands); any others are its memory.
    analysis: BandSettings  # The bands that it was trained on
    group: int  # Frames in a step
    lag: int | None = None  # Frames by which its gains trail its input, if it is live

    def __post_init__(self) -> None:
        require(all(isinstance(n, int) and 0 <= n <= 100 for n in (self.group - 1, self.lag or 0)), _DAMAGED)

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the session, which cannot go to another process."""
        return Network, (self.graph, self.analysis, self.group, self.lag)

    @property
    def live(self) -> bool:
        return self.lag is not None

    def __deepcopy__(self, _: object) -> Network:
        return self

    def load(self) -> None:
        """Fail now if the graph cannot run, and not at each utterance."""
        self._session  # noqa: B018

    @cached_property
    def _session(self) -> tuple[Any, dict[str, list[int]]]:
        """With the shapes of its inputs."""
        import_runtime()
        with _reporting_damage():
            check_graph(self.graph)
            session = create_session(self.graph)
            shapes = {entry.name: entry.shape for entry in session.get_inputs()}
            for shape in list(shapes.values())[1:]:
                check_tensor_shape(shape)
        return session, shapes

    def run(self, log_bands: Array, memory: list[Array] | None = None) -> tuple[Array, list[Array]]:
        """Log gains (frames, bands), and the memory for the next call."""
        frames, bands = log_bands.shape
        steps = _prolonged(log_bands, -frames % self.group).reshape(1, -1, self.group, bands)
        session, shapes = self._session
        with _reporting_damage():
            memory = memory or [np.zeros(shape, np.float32) for shape in list(shapes.values())[1:]]
            log_gains, *memory = session.run(None, dict(zip(shapes, [steps, *memory], strict=True)))
            log_gains = log_gains.reshape(steps.size // bands, bands)[:frames]
        if not np.abs(log_gains).max() <= _LARGEST_LOG_GAIN:
            require(np.isfinite(log_gains).all(), f"{_DAMAGED}: it gives NaN or infinite gains")
            log_gains = log_gains.clip(-_LARGEST_LOG_GAIN, _LARGEST_LOG_GAIN)
        return log_gains, memory


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no other base.
        raise GvtsError(f"{_DAMAGED}: {error}") from None


def _prolonged(rows: Array, count: int) -> Array:
    return np.concatenate([rows, *[rows[-1:]] * count]) if count else rows


class ByStretches:
    """Hears up to 20 s at once, and longer audio in stretches of 15 s. Each call gives the gains that are ready."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._waiting, self._done = np.empty((0, network.analysis.num_mel_bins), np.float32), 0

    def __call__(self, log_bands: Array, last: bool) -> list[Array]:
        self._waiting, ready = np.concatenate([self._waiting, log_bands]), []
        while len(self._waiting) > (end := self._done + _STRETCH) + _SHORTEST_STRETCH:
            ready.append(self._network.run(self._waiting[: end + _MARGIN])[0][self._done : end])
            self._waiting, self._done = self._waiting[end - _MARGIN :], _MARGIN
        return [*ready, self._network.run(self._waiting)[0][self._done :]] if last else ready


class Live:
    """Hears each step as it comes."""

    def __init__(self, network: Network) -> None:
        self._network, self._early = network, network.lag or 0
        self._waiting = self._latest = np.empty((0, network.analysis.num_mel_bins), np.float32)
        self._memory: list[Array] = []

    def __call__(self, log_bands: Array, last: bool) -> list[Array]:
        network, ready = self._network, []
        self._latest = log_bands[-1:] if len(log_bands) else self._latest
        rows = np.concatenate([self._waiting, log_bands, *[self._latest] * (last * (network.lag or 0))])
        count = len(rows) if last else len(rows) - len(rows) % network.group
        for start in range(0, count, _LIVE_CALL * network.group):
            log_gains, self._memory = network.run(
                rows[start : min(start + _LIVE_CALL * network.group, count)], self._memory
            )
            ready.append(log_gains[self._early :])  # The first stand for no frame.
            self._early = max(self._early - len(log_gains), 0)
        self._waiting = rows[count:]
        return ready
