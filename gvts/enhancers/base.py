"""What an enhancer takes and returns. It needs no base class: either protocol below will do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

from gvts.arrays import Array
from gvts.features.band_frames import BandFrames
from gvts.features.settings import BandSettings
from gvts.model.clean_model import CleanModel
from gvts.options import Options

type NoiseEstimator = Callable[[Array], Array]  # From log bands (frames, bands) to (bands,) or (frames, bands)


class GivenEstimates(NamedTuple):
    """The parts of an `Estimate` that the user supplies. The enhancer estimates the rest."""

    noise: Array | NoiseEstimator | None = None
    channel: Array | None = None


NO_ESTIMATES = GivenEstimates()


class Estimate(NamedTuple):
    """In natural logs of power."""

    speech: Array  # (frames, bands), without noise or channel
    noise: Array  # (chunks, bands), or (frames, bands) if it is tracked
    channel: Array  # (chunks, bands)


class Enhanced(NamedTuple):
    frames: BandFrames
    estimate: Estimate | None = None
    speech_mask: Array | None = None  # (frames,): False in long pauses, if the enhancer has detected them


@dataclass(frozen=True)
class MethodOptions(Options):
    """The options of one method. Their fields become options of the command and the library."""

    @classmethod
    def resolve(cls, user_options: dict[str, Any], model: CleanModel, output: str) -> Self:
        """A method overrides this if its defaults depend on the model or on the kind of output."""
        return cls.from_values(user_options)


class BandEnhancer(Protocol):
    def enhance_bands(self, frames: BandFrames, given: GivenEstimates) -> Enhanced:
        """For a whole utterance."""


class GainStream(Protocol):
    @property
    def analysis(self) -> BandSettings:
        """The bands that it reads, whatever the settings of the output are."""

    def process(self, log_bands: Array, is_last: bool) -> list[Array]:
        """Take the next frames (frames, bands), and return the log power gains that are ready, of the same shape."""


class GainEnhancer(Protocol):
    def open_gain_stream(self) -> GainStream:
        """For one channel of one recording."""


class ChunkProcessor(Protocol):
    def process(self, samples: Array, is_last: bool) -> Array:
        """Take the next samples, and return the output that is ready."""
