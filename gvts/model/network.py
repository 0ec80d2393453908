"""A stored network, which maps log mel bands to a log gain for each."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from gvts.arrays import Array
from gvts.errors import GvtsError, require
from gvts.features.settings import BandSettings
from gvts.model.onnx_runtime import create_session, import_runtime

MAX_LOG_GAIN = 30
_STATE_DTYPES = {"tensor(float)": "float32", "tensor(double)": "float64", "tensor(uint8)": "uint8"}
_DAMAGE_MESSAGE = "the model's network is damaged"


@dataclass(frozen=True, eq=False)
class Network:
    graph: bytes  # ONNX. Its first input and output are (1, steps, group, bands); any others are recurrent state.
    analysis: BandSettings  # The bands that it was trained on
    group: int  # Frames in a step
    lag: int | None = None  # For a causal network, the frames by which its output trails its input
    strength: float = 1  # The default factor on its log gains
    max_reduction: float = 18  # The default limit on them for audio, in dB
    dereverberates: bool = False  # The default of --dereverberate

    def __post_init__(self) -> None:
        require(all(isinstance(n, int) and 0 <= n <= 100 for n in (self.group - 1, self.lag or 0)), _DAMAGE_MESSAGE)
        require(0 <= self.strength <= 1, f"{_DAMAGE_MESSAGE}: its strength is {self.strength}, expected 0 to 1")

    def get_recorded_defaults(self) -> dict[str, float]:
        """Those that differ from what model format 3 implies."""
        names = "strength", "max_reduction", "dereverberates"
        return {name: getattr(self, name) for name in names if getattr(self, name) != getattr(Network, name)}

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the session, which cannot be pickled."""
        return Network, tuple(getattr(self, field.name) for field in fields(self))

    def __deepcopy__(self, _: object) -> Network:
        return self

    @property
    def is_causal(self) -> bool:
        return self.lag is not None

    @cached_property
    def session(self) -> tuple[Any, list[str], list[Array]]:
        """The loaded graph, the names of its inputs, and its initial state."""
        from gvts.model.graph_check import check_graph, check_tensor_shape  # Only a network needs protobuf.

        import_runtime()
        with _report_damage():
            check_graph(self.graph)
            session = create_session(self.graph)
            inputs = session.get_inputs()
            state = []
            for entry in inputs[1:]:
                check_tensor_shape(entry.shape)
                state.append(np.zeros(entry.shape, _STATE_DTYPES[entry.type]))
        return session, [entry.name for entry in inputs], state

    def compute_gains(self, log_bands: Array, state: list[Array] | None = None) -> tuple[Array, list[Array]]:
        """Return log gains (frames, bands), and the state for the next call."""
        frame_count, band_count = log_bands.shape
        session, names, initial_state = self.session
        if padding := -frame_count % self.group:
            log_bands = np.concatenate([log_bands, log_bands[-1:].repeat(padding, axis=0)])
        with _report_damage():
            inputs = log_bands.reshape(1, -1, self.group, band_count), *(state or initial_state)
            log_gains, *state = session.run(None, dict(zip(names, inputs, strict=True)))
            log_gains = log_gains.reshape(log_bands.shape)[:frame_count]
        if not np.abs(log_gains).max() <= MAX_LOG_GAIN:
            require(np.isfinite(log_gains).all(), f"{_DAMAGE_MESSAGE}: it gives NaN or infinite gains")
            log_gains = log_gains.clip(-MAX_LOG_GAIN, MAX_LOG_GAIN)
        return log_gains, state


@contextmanager
def _report_damage() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no other base class.
        raise GvtsError(f"{_DAMAGE_MESSAGE}: {error}") from None
