"""`--method=gvts1` and `gvts2`: the functions of gvts.py, applied to each chunk of a recording."""

from dataclasses import dataclass

import numpy as np

from gvts.enhancers.base import Enhanced, Estimate, GivenEstimates
from gvts.enhancers.vts.chunks import (
    Chunk,
    VtsOptions,
    concatenate_at_level,
    correct_energy,
    join_estimates,
    split_utterance,
)
from gvts.enhancers.vts.gvts import CleanGmm, compensate_gvts1, compensate_gvts2
from gvts.enhancers.vts.noise import NoiseOptions, fit_noise_gaussians, resolve_noise_estimator
from gvts.features.band_frames import BandFrames
from gvts.features.settings import BandSettings
from gvts.model.clean_model import CleanModel
from gvts.options import make_option


@dataclass(frozen=True)
class Gvts1Options(VtsOptions, NoiseOptions):
    heading = "gVTS"

    estimator: str = make_option("mmse", "The estimate of clean speech", choices=("mmse", "map"))
    phase_variance: bool = make_option(False, "Add the phase factor's variance")


@dataclass(frozen=True)
class Gvts2Options(Gvts1Options):
    channel_iterations: int = make_option(3, "gvts2: updates of the channel", 1, 100)
    channel_start: str = make_option(
        "unit", "gvts2: start from H = 1, or from the noisy mean", choices=("unit", "mean")
    )
    channel_variance: bool = make_option(False, "gvts2: add the variance of the channel estimate")


class GvtsEnhancer:
    def __init__(self, model: CleanModel, options: Gvts1Options, settings: BandSettings) -> None:
        self._gmm = CleanGmm.from_model(model)
        self._options = options
        self._settings = settings
        self._noise_estimator = resolve_noise_estimator(options)

    def enhance_bands(self, frames: BandFrames, given: GivenEstimates) -> Enhanced:
        if given.noise is None:
            given = given._replace(noise=self._noise_estimator)
        frames, chunks = split_utterance(frames, given, self._settings)
        estimates = [self._compensate_chunk(chunk) for chunk in chunks]
        log_bands = concatenate_at_level(
            [estimate.speech for estimate in estimates], estimates, self._options.keep_level
        )
        energy = correct_energy(frames, log_bands, self._settings)
        return Enhanced(BandFrames(log_bands, energy, frames.valid_mask), join_estimates(estimates))

    def _compensate_chunk(self, chunk: Chunk) -> Estimate:
        gmm = self._gmm
        options = self._options
        log_w, noise = fit_noise_gaussians(
            chunk.log_bands, gmm.alpha, gmm.domain, options.noise_frames, chunk.valid_frames, chunk.log_noise
        )
        if not isinstance(options, Gvts2Options):
            log_x = compensate_gvts1(
                chunk.log_bands, gmm, noise, estimator=options.estimator, phase_variance=options.phase_variance
            )
            return Estimate(log_x, log_w, np.zeros_like(log_w[:1]))
        log_x, log_h = compensate_gvts2(
            chunk.log_bands,
            gmm,
            noise,
            channel_iterations=options.channel_iterations,
            channel_start=options.channel_start,
            channel_variance=options.channel_variance,
            estimator=options.estimator,
            phase_variance=options.phase_variance,
            valid_frames=chunk.valid_frames,
            log_h=None if chunk.log_channel is None else chunk.log_channel[0],
        )
        return Estimate(log_x, log_w, log_h[None])
