"""An enhancer joined to an encoder. The command, the library, streams and Lhotse all use this."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from gvts.arrays import Array
from gvts.enhancers.base import UNKNOWN_ENVIRONMENT, ChunkProcessor, Enhanced, Environment
from gvts.enhancers.registry import ENHANCERS
from gvts.enhancers.segmented_stream import SegmentedStream
from gvts.errors import require
from gvts.features.band_frames import BandFrames
from gvts.features.encoders import encode_features
from gvts.features.settings import AudioSettings, BandSettings
from gvts.features.validation import validate_samples
from gvts.model.clean_model import CleanModel
from gvts.options import Options

MAX_CHANNELS = 64
_FADE_SECONDS = 0.01


@dataclass(frozen=True)
class FrontEndSettings[Output: (BandSettings, AudioSettings)]:
    model: CleanModel
    model_name: str
    method: str  # A key of `ENHANCERS`
    method_options: Options
    output: Output  # Its type selects the encoder.


class FrontEnd[Output: (BandSettings, AudioSettings)]:
    def __init__(self, settings: FrontEndSettings[Output]) -> None:
        self.settings: FrontEndSettings[Output] = settings
        self.output: Output = settings.output
        self._enhancer = ENHANCERS[settings.method](settings.model, settings.method_options, settings.output)

    def enhance_audio(
        self: FrontEnd[BandSettings],
        samples: Array,
        rate: float,
        seed: str = "",
        known: Environment = UNKNOWN_ENVIRONMENT,
        vtln_warp: float | None = None,
    ) -> Enhanced:
        return self._enhancer.enhance_audio(
            samples, rate, self.output.apply_warp(vtln_warp), seed, self._check_known(known)
        )

    def enhance_bands(self, frames: BandFrames, known: Environment = UNKNOWN_ENVIRONMENT) -> Enhanced:
        return self._enhancer.enhance_bands(frames, self._check_known(known))

    def encode_features(self: FrontEnd[BandSettings], enhanced: Enhanced) -> Array:
        return encode_features(enhanced.frames, self.output)

    def select_cmn_frames(self: FrontEnd[BandSettings], enhanced: Enhanced) -> Array:
        return self._enhancer.select_cmn_frames(enhanced.frames, self.output)

    def open_feature_stream(self: FrontEnd[BandSettings], seed: str) -> ChunkProcessor[Array]:
        return _FeatureStream(self._enhancer.open_band_stream(self.output, seed), self.output)

    def open_audio_stream(self: FrontEnd[AudioSettings], channel_count: int) -> ChunkProcessor[Array]:
        """For chunks of shape (frames, channels). Each channel is enhanced separately."""
        require(1 <= channel_count <= MAX_CHANNELS, f"{channel_count} channels are past the limit of {MAX_CHANNELS}")
        return _MultiChannelStream([self._enhancer.open_audio_stream(self.output) for _ in range(channel_count)])

    def open_segmented_stream(
        self: FrontEnd[AudioSettings], spans_by_channel: list[list[range]], frame_count: int
    ) -> ChunkProcessor[Array]:
        """The same, but each span of sample indices is enhanced separately too."""
        open_stream = partial(self._enhancer.open_audio_stream, self.output)
        fade_size = round(_FADE_SECONDS * self.output.sample_frequency)
        return _MultiChannelStream(
            [SegmentedStream(open_stream, spans, frame_count, fade_size) for spans in spans_by_channel]
        )

    def _check_known(self, known: Environment) -> Environment:
        for name, value in zip(known._fields, known, strict=True):
            is_usable = value is None or name in self._enhancer.known_fields
            require(is_usable, f"--method={self.settings.method} cannot use a given {name}")
        return known


class _FeatureStream(NamedTuple):
    bands: ChunkProcessor[BandFrames]
    settings: BandSettings

    def process(self, samples: Array, is_last: bool) -> Array:
        return encode_features(self.bands.process(samples, is_last), self.settings)


class _MultiChannelStream(NamedTuple):
    channels: list[ChunkProcessor[Array]]

    def process(self, samples: Array, is_last: bool) -> Array:
        validate_samples(samples)
        return np.stack(
            [stream.process(x, is_last) for stream, x in zip(self.channels, samples.T, strict=True)], axis=1
        )
