"""Dereverberation, an enhancer and an encoder, joined. The command, the library, streams and Lhotse all use this."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from gvts.arrays import Array
from gvts.dereverberation.streams import LiveDereverberator, OfflineDereverberator
from gvts.enhancers.base import NO_ESTIMATES, ChunkProcessor, Enhanced, GivenEstimates, MethodOptions
from gvts.enhancers.gains.audio_filter import AudioFilter
from gvts.enhancers.gains.band_filter import BandFilter
from gvts.enhancers.gains.segmented_stream import SegmentedStream
from gvts.enhancers.network import StrengthOptions
from gvts.enhancers.registry import METHODS
from gvts.enhancers.vts.enhancer import Gvts1Options, GvtsGainStream
from gvts.errors import require
from gvts.features.band_frames import BandFrames, analyse_audio
from gvts.features.encoders import encode_features
from gvts.features.pauses import find_frames_near_speech, select_cmn_frames
from gvts.features.settings import AudioSettings, BandSettings, GmfccSettings
from gvts.features.speech_activity import select_speech_frames
from gvts.features.validation import validate_and_resample, validate_samples
from gvts.model.clean_model import CleanModel

MAX_CHANNELS = 64
_FADE_SECONDS = 0.01
_MIN_CMN_FRAMES = 10


@dataclass(frozen=True)
class FrontEndSettings[Output: (BandSettings, AudioSettings)]:
    model: CleanModel
    model_name: str
    method: str  # A key of `METHODS`
    method_options: MethodOptions
    output: Output  # Its type selects the encoder.
    applies_gains: bool  # True if the enhancer gives gains for the spectrum, and not the bands themselves
    dereverberates: bool
    is_live: bool

    def describe(self) -> str:
        parts = [f"Method {self.method}", f"model {self.model_name}"]
        if self.dereverberates:
            parts.append("with dereverberation")
        if isinstance(self.method_options, StrengthOptions):
            parts.append(f"strength {self.method_options.strength:g}")
        if isinstance(self.output, GmfccSettings):
            parts.append(self.output.describe_power_law())
        elif isinstance(self.method_options, Gvts1Options):
            parts.append(f"alpha {self.model.settings.alpha:g}")
        if self.applies_gains and isinstance(self.method_options, Gvts1Options):
            parts.append("as gains for other bands than the model's")
        return ", ".join(parts)

    def open_dereverberator(self) -> ChunkProcessor:
        """For one channel."""
        if not self.dereverberates:
            return _Chain([])
        stream_type = LiveDereverberator if self.is_live else OfflineDereverberator
        return stream_type(self.output.sample_frequency)

    @property
    def accepted_estimates(self) -> tuple[str, ...]:
        """A given noise or channel is in the model's bands, which gains do not keep."""
        return () if self.applies_gains else METHODS[self.method].accepted_estimates

    @property
    def estimates_environment(self) -> bool:
        return not self.applies_gains and METHODS[self.method].estimates_environment


class FeatureFrontEnd:
    def __init__(self, settings: FrontEndSettings[BandSettings]) -> None:
        self.settings = settings
        self.output = settings.output
        method = METHODS[settings.method]
        self._enhancer = method.create_enhancer(settings.model, settings.method_options, settings.output)

    def enhance_audio(
        self, samples: Array, rate: float, seed: str, given: GivenEstimates = NO_ESTIMATES, warp: float | None = None
    ) -> Enhanced:
        """`samples` are on the 16-bit scale. `warp` is the factor of VTLN."""
        if not self.settings.applies_gains:
            return self.enhance_bands(self.analyse_audio(samples, rate, seed, warp), given)
        settings = self.output.apply_warp(warp)
        self._check_given(given)
        gain_stream = self._enhancer.open_gain_stream()
        band_filter = BandFilter(gain_stream, settings, seed)
        frames = band_filter.process(self._prepare_samples(samples, rate), is_last=True)
        if isinstance(gain_stream, GvtsGainStream):
            mask = np.concatenate(gain_stream.speech_masks)
            mask = mask[np.linspace(0, len(mask) - 1, len(frames.energy)).round().astype(int)]  # To the output's frames
            return Enhanced(frames._replace(valid_mask=mask), speech_mask=mask)
        if isinstance(settings, GmfccSettings) and settings.gmn:  # Denoised pauses would lower the geometric mean.
            frames = frames._replace(valid_mask=find_frames_near_speech(frames.log_bands, settings.frame_shift))
        return Enhanced(frames)

    def analyse_audio(self, samples: Array, rate: float, seed: str, vtln_warp: float | None) -> BandFrames:
        """The input of `enhance_bands`."""
        settings = self.output.apply_warp(vtln_warp)
        if not self.settings.dereverberates:
            return analyse_audio(samples, rate, settings, seed)
        return analyse_audio(self._prepare_samples(samples, rate), settings.sample_frequency, settings, seed)

    def _prepare_samples(self, samples: Array, rate: float) -> Array:
        samples = validate_and_resample(samples, rate, self.output)
        return self.settings.open_dereverberator().process(samples, is_last=True)

    def enhance_bands(self, frames: BandFrames, given: GivenEstimates = NO_ESTIMATES) -> Enhanced:
        require(not self.settings.applies_gains, "--input=fbank needs the bands of the model, and no network")
        self._check_given(given)
        return self._enhancer.enhance_bands(frames, given)

    def encode_features(self, enhanced: Enhanced) -> Array:
        return encode_features(enhanced.frames, self.output)

    def select_cmn_frames(self, enhanced: Enhanced) -> Array:
        """The mask of the frames over which CMN should average.

        An utterance with no speech keeps a few, spread evenly, as Kaldi's tools need statistics for every utterance.
        """
        log_bands = enhanced.frames.log_bands
        mask = enhanced.speech_mask
        if mask is None:
            has_speech = select_speech_frames(log_bands, self.output).any()
            mask = select_cmn_frames(log_bands, self.output.frame_shift) & has_speech
        return mask if mask.any() else np.arange(len(mask)) % max(len(mask) // _MIN_CMN_FRAMES, 1) == 0

    def open_stream(self, seed: str) -> ChunkProcessor:
        band_filter = BandFilter(self._enhancer.open_gain_stream(), self.output, seed)
        return _Chain([self.settings.open_dereverberator(), _FeatureStream(band_filter, self.output)])

    def estimate_speaker_channel(self, utterances: list[tuple[BandFrames, GivenEstimates]]) -> Array:
        return self._enhancer.estimate_speaker_channel(utterances)

    def _check_given(self, given: GivenEstimates) -> None:
        for name, value in zip(given._fields, given, strict=True):
            is_usable = value is None or name in self.settings.accepted_estimates
            require(is_usable, f"--method={self.settings.method} cannot use a given {name} with these settings")


class AudioFrontEnd:
    """Its streams take and return chunks of shape (frames, channels). Each channel is enhanced separately."""

    def __init__(self, settings: FrontEndSettings[AudioSettings]) -> None:
        self.settings = settings
        method = METHODS[settings.method]
        self._enhancer = method.create_enhancer(settings.model, settings.method_options, settings.model.settings)

    def open_mono_stream(self) -> ChunkProcessor:
        """For chunks of shape (frames,)."""
        return _Chain([self.settings.open_dereverberator(), self._open_filter()])

    def _open_filter(self) -> ChunkProcessor:
        if self.settings.method == "none":
            return _Chain([])
        return AudioFilter(self._enhancer.open_gain_stream(), self.settings.output)

    def open_stream(self, channel_count: int) -> ChunkProcessor:
        require(1 <= channel_count <= MAX_CHANNELS, f"{channel_count} channels are past the limit of {MAX_CHANNELS}")
        return _MultiChannelStream([self.open_mono_stream() for _ in range(channel_count)])

    def open_segmented_stream(self, spans_by_channel: list[list[range]], frame_count: int) -> ChunkProcessor:
        """Each span of sample indices is enhanced separately too."""
        fade_size = round(_FADE_SECONDS * self.settings.output.sample_frequency)
        open_channel = partial(SegmentedStream, self.open_mono_stream, sample_count=frame_count, fade_size=fade_size)
        return _MultiChannelStream([open_channel(spans) for spans in spans_by_channel])


class _Chain(NamedTuple):
    stages: list[ChunkProcessor]

    def process(self, samples: Array, is_last: bool) -> Array:
        for stage in self.stages:
            samples = stage.process(samples, is_last)
        return samples


class _FeatureStream(NamedTuple):
    bands: BandFilter
    settings: BandSettings

    def process(self, samples: Array, is_last: bool) -> Array:
        return encode_features(self.bands.process(samples, is_last), self.settings)


class _MultiChannelStream(NamedTuple):
    channels: list[ChunkProcessor]

    def process(self, samples: Array, is_last: bool) -> Array:
        validate_samples(samples)
        outputs = [stream.process(channel, is_last) for stream, channel in zip(self.channels, samples.T, strict=True)]
        return np.stack(outputs, axis=1)
