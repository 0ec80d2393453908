"""The interface that every enhancer implements."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from gvts.arrays import Array
from gvts.errors import GvtsError
from gvts.features.band_frames import BandFrames, analyse_audio
from gvts.features.settings import AudioSettings, BandSettings
from gvts.model.clean_model import CleanModel
from gvts.options import Options

type NoiseEstimator = Callable[[Array], Array]  # From log bands (frames, bands) to (bands,) or (frames, bands)


class Environment(NamedTuple):
    """The given parts of an utterance's environment, in the form of an `Estimate`. The enhancer estimates the rest."""

    noise: Array | NoiseEstimator | None = None
    channel: Array | None = None


UNKNOWN_ENVIRONMENT = Environment()


class Estimate(NamedTuple):
    """In natural logs of power."""

    speech: Array  # (frames, bands), without noise or channel
    noise: Array  # (chunks, bands), or (frames, bands) if it is tracked
    channel: Array  # (chunks, bands)


class Enhanced(NamedTuple):
    frames: BandFrames
    estimate: Estimate | None = None


class ChunkProcessor[Output](Protocol):
    def process(self, samples: Array, is_last: bool) -> Output:
        """Take the next samples, and return the output that is ready."""


class Enhancer:
    """A subclass overrides `enhance_bands`, or `enhance_audio` if it needs the samples."""

    options_type: ClassVar[type[Options]] = Options  # Its fields become options of the command and the library.
    needs_model_bands: ClassVar[bool] = False  # True if the feature settings must match those of the model
    known_fields: ClassVar[tuple[str, ...]] = ()  # The fields of `Environment` that it can use

    def __init__(self, model: CleanModel, options: Any, settings: BandSettings | AudioSettings) -> None:
        self.model, self.options = model, options

    def enhance_bands(self, frames: BandFrames, known: Environment) -> Enhanced:
        raise GvtsError("this method needs audio, not filter banks")

    def enhance_audio(
        self, samples: Array, rate: float, settings: BandSettings, seed: str, known: Environment
    ) -> Enhanced:
        """`samples` are on the 16-bit scale. `settings` include this speaker's VTLN warp."""
        return self.enhance_bands(analyse_audio(samples, rate, settings, seed), known)

    def open_band_stream(self, settings: BandSettings, seed: str) -> ChunkProcessor[BandFrames]:
        raise GvtsError("this method needs whole utterances")

    def open_audio_stream(self, settings: AudioSettings) -> ChunkProcessor[Array]:
        raise GvtsError("this method cannot produce audio")

    def select_cmn_frames(self, frames: BandFrames, settings: BandSettings) -> Array:
        """The mask of the enhanced frames over which CMN should average."""
        return np.ones(len(frames.log_bands), bool)
