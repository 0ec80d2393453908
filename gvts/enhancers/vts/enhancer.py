"""`--method=gvts1` and `gvts2`: the functions of gvts.py, applied to each chunk of a recording."""

from dataclasses import asdict, dataclass

import numpy as np

from gvts.arrays import Array
from gvts.enhancers.base import NO_ESTIMATES, Enhanced, Estimate, GainStream, GivenEstimates
from gvts.enhancers.vts.chunks import Chunk, VtsOptions, estimate_chunks, join_bands, join_chunks, split_utterance
from gvts.enhancers.vts.gvts import CleanGmm, compensate_gvts1, compensate_gvts2, estimate_shared_channel
from gvts.enhancers.vts.noise import NoiseGaussian, NoiseOptions, fit_noise_gaussians, resolve_noise_estimator
from gvts.features.band_frames import BandFrames, correct_energy
from gvts.features.settings import BandSettings
from gvts.model.clean_model import CleanModel
from gvts.model.network import MAX_LOG_GAIN
from gvts.options import make_option

# For gains, a recording is cut into chunks of this many frames as it arrives. The last may be a third longer.
_GAIN_CHUNK_FRAMES = 1500
# The options that the functions of gvts.py take by the same name
_ARGUMENT_NAMES = "estimator", "phase_variance", "channel_iterations", "channel_start", "channel_variance"


@dataclass(frozen=True)
class Gvts1Options(VtsOptions, NoiseOptions):
    heading = "gVTS"

    estimator: str = make_option("mmse", "The estimate of clean speech", choices=("mmse", "map"))
    phase_variance: bool = make_option(False, "Add the phase factor's variance")


@dataclass(frozen=True)
class Gvts2Options(Gvts1Options):
    channel_iterations: int = make_option(3, "gvts2: updates of the channel", 1, 100)
    channel_start: str = make_option("unit", "gvts2: start from H = 1, or the noisy mean", choices=("unit", "mean"))
    channel_variance: bool = make_option(False, "gvts2: add the variance of the channel estimate")


class GvtsEnhancer:
    def __init__(self, model: CleanModel, options: Gvts1Options, settings: BandSettings) -> None:
        self._gmm = CleanGmm.from_model(model)
        self._options = options
        self._settings = settings
        self._noise_estimator = resolve_noise_estimator(options)
        self._arguments = {name: value for name, value in asdict(options).items() if name in _ARGUMENT_NAMES}
        self.analysis = BandSettings.from_values({**asdict(model.settings), "snip_edges": True, "vtln_warp": 1})

    def enhance_bands(self, frames: BandFrames, given: GivenEstimates) -> Enhanced:
        frames, chunks = self._split_utterance(frames, given)
        log_bands, estimates = self._compensate_chunks(chunks, previous_channel=None)
        energy = correct_energy(frames, log_bands, self._settings)
        return join_chunks(BandFrames(log_bands, energy, frames.valid_mask), chunks, estimates)

    def open_gain_stream(self) -> GainStream:
        """For output in other bands than the GMM's, and for audio."""
        return GvtsGainStream(self)

    def compute_gains(self, log_bands: Array, previous_channel: Array | None) -> tuple[Array, Array, Array]:
        """From the GMM's bands (frames, bands) to the log of each one's clean power over its noisy power.

        Also return the mask of the speech, and the channel.
        """
        frame_count = len(log_bands)
        noisy = BandFrames(log_bands, np.zeros(frame_count, np.float32), np.ones(frame_count, bool))
        noisy, chunks = self._split_utterance(noisy, NO_ESTIMATES)
        clean, estimates = self._compensate_chunks(chunks, previous_channel)
        log_gains = (clean - noisy.log_bands).clip(-MAX_LOG_GAIN, MAX_LOG_GAIN)
        return log_gains, np.concatenate([chunk.speech_mask for chunk in chunks]), estimates[-1].channel

    def estimate_speaker_channel(self, utterances: list[tuple[BandFrames, GivenEstimates]]) -> Array:
        """log H, shape (bands,), from all utterances of a speaker. Each keeps its own noise."""
        chunks = [chunk for frames, given in utterances for chunk in self._split_utterance(frames, given)[1]]
        if not (chunks := [chunk for chunk in chunks if chunk.speech_frame_count]):
            return np.zeros_like(self._gmm.log_mean_x)
        inputs = [(chunk.log_bands, self._fit_noise(chunk)[1], chunk.estimation_frames) for chunk in chunks]
        arguments = {name: value for name, value in self._arguments.items() if name != "channel_variance"}
        return estimate_shared_channel(inputs, self._gmm, **arguments)

    def _split_utterance(self, frames: BandFrames, given: GivenEstimates) -> tuple[BandFrames, list[Chunk]]:
        if given.noise is None:
            given = given._replace(noise=self._noise_estimator)
        return split_utterance(frames, given, self.analysis, self._options)

    def _fit_noise(self, chunk: Chunk) -> tuple[Array, list[NoiseGaussian]]:
        gmm = self._gmm
        noise_frames = self._options.noise_frames
        return fit_noise_gaussians(
            chunk.log_bands, gmm.alpha, gmm.domain, noise_frames, chunk.estimation_frames, chunk.log_noise
        )

    def _compensate_chunks(self, chunks: list[Chunk], previous_channel: Array | None) -> tuple[Array, list[Estimate]]:
        estimates = estimate_chunks(chunks, self._compensate_chunk, previous_channel)
        parts = [estimate.speech for estimate in estimates]
        return join_bands(parts, estimates, self._options.keep_level), estimates

    def _compensate_chunk(self, chunk: Chunk) -> Estimate:
        log_w, noise = self._fit_noise(chunk)
        inputs = chunk.log_bands, self._gmm, noise
        if not isinstance(self._options, Gvts2Options):
            return Estimate(compensate_gvts1(*inputs, **self._arguments), log_w, np.zeros_like(log_w[:1]))
        log_h = None if chunk.log_channel is None else chunk.log_channel[0]
        log_x, log_h = compensate_gvts2(*inputs, valid_frames=chunk.estimation_frames, log_h=log_h, **self._arguments)
        return Estimate(log_x, log_w, log_h[None])


class GvtsGainStream:
    def __init__(self, enhancer: GvtsEnhancer) -> None:
        self.analysis = enhancer.analysis
        self._enhancer = enhancer
        self._pending = np.empty((0, self.analysis.num_mel_bins), np.float32)
        self._channel: Array | None = None
        self.speech_masks: list[Array] = []  # Of the chunks so far

    def process(self, log_bands: Array, is_last: bool) -> list[Array]:
        self._pending = np.concatenate([self._pending, log_bands])
        gains = []
        while len(self._pending) > _GAIN_CHUNK_FRAMES * 4 // 3:
            chunk, self._pending = np.split(self._pending, [_GAIN_CHUNK_FRAMES])
            gains.append(self._compute_gains(chunk))
        if is_last:
            gains.append(self._compute_gains(self._pending))
        return gains

    def _compute_gains(self, log_bands: Array) -> Array:
        log_gains, speech_mask, channel = self._enhancer.compute_gains(log_bands, self._channel)
        self.speech_masks.append(speech_mask)
        if speech_mask.any():
            self._channel = channel
        return log_gains
