"""`--method=hmm`: noise and channel by MAP estimation, and posteriors from the whole utterance.

It works on log bands, where a gain is a shift. The encoder applies the power law afterwards.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gvts.arrays import Array, select_quantile_frames
from gvts.enhancers.base import Enhanced, Estimate, GivenEstimates
from gvts.enhancers.hmm.forward_backward import convert_to_sequence_posteriors
from gvts.enhancers.hmm.statistics import append_deltas, compute_speech_level
from gvts.enhancers.hmm.vtln import VtlnNormaliser
from gvts.enhancers.vts.chunks import Chunk, VtsOptions, estimate_chunks, join_bands, join_chunks, split_utterance
from gvts.enhancers.vts.gvts import Linearisation, linearise
from gvts.errors import require
from gvts.features.band_frames import BandFrames, correct_energy
from gvts.features.settings import BandSettings
from gvts.model.clean_model import CleanModel
from gvts.model.domain import Domain
from gvts.model.gmm import append_squares, convert_to_natural_parameters
from gvts.model.posteriors import convert_to_posteriors
from gvts.options import make_option

# Frames overlap and features are correlated, so likelihoods overstate the evidence. These scale it down.
_FRAME_SCALE = 0.4
_SEQUENCE_SCALE = 0.15
_STATISTICS_SCALE = 0.1
_STRIDE = 2  # Noise and channel are estimated from every second frame.
_NOISE_VARIANCE_FLOORS = (0.02, 0.001)  # Of cepstra, and of deltas


@dataclass(frozen=True)
class HmmOptions(VtsOptions):
    heading = "VTS with an HMM"

    environment_iterations: int = make_option(2, "Updates of the noise and channel", 0, 100)
    transitions: bool = make_option(True, "Use the transition probabilities")
    normalise_voice: bool = make_option(True, "Apply VTLN to each utterance; by default not for mfcc and fbank")
    refine: bool = make_option(False, "Apply the network of a format 2 model; with one, the default except for fbank")

    @classmethod
    def resolve(cls, user_options: dict[str, Any], model: CleanModel, output: str) -> Self:
        require(model.refiner or not user_options.get("refine"), "--refine=true needs a model of format 2")
        # Kaldi's mfcc and fbank must keep their meaning, which VTLN would change.
        values = {"normalise_voice": output not in ("mfcc", "fbank"), **user_options}
        if model.refiner:
            values |= model.refiner.list_implied_options(user_options, output)
        return super().resolve(values, model, output)


def _build_prior_precision(band_count: int) -> Array:
    """Of the channel and the noise mean, stacked. A channel is any gain times a smooth curve."""
    distance = np.abs(np.subtract.outer(*[np.linspace(0, 1, band_count)] * 2))
    channel = 2.0**2 + np.exp(-0.5 * (distance / 0.135) ** 2) + 0.01 * np.eye(band_count)
    noise = 0.5 + np.exp(-distance / 0.135)
    return np.linalg.inv(np.block([[channel, 0 * noise], [0 * noise, noise]]))


class HmmEnhancer:
    def __init__(self, model: CleanModel, options: HmmOptions, settings: BandSettings) -> None:
        self._model = model
        self._options = options
        self._settings = settings
        hmm = model.hmm
        band_count = model.settings.num_mel_bins
        self._domain = Domain(band_count, hmm.delta_means.shape[1])
        self._prior = _build_prior_precision(band_count)
        arrays = hmm.band_means, hmm.band_variances, hmm.variances
        self._log_x, self._band_variances, self._variances = (np.ascontiguousarray(array.T) for array in arrays)
        self._band_deltas = self._domain.basis.T @ hmm.delta_means.T
        self._silence = hmm.band_means[hmm.band_means.mean(axis=1).argmin()]  # It replaces digital silence.
        self._vtln = VtlnNormaliser(model.voice, settings) if options.normalise_voice else None

    def enhance_bands(self, frames: BandFrames, given: GivenEstimates) -> Enhanced:
        frames, chunks = split_utterance(frames, given, self._settings, self._options)
        estimates = estimate_chunks(chunks, self._estimate_chunk)
        parts = [self._postprocess_chunk(chunk, estimate) for chunk, estimate in zip(chunks, estimates, strict=True)]
        log_bands = join_bands(parts, estimates, self._options.keep_level)
        unwarped = log_bands
        if self._settings.use_energy and not self._options.refine:  # VTLN must not change the energy.
            unwarped = join_bands([part.speech for part in estimates], estimates, self._options.keep_level)
        energy = correct_energy(frames, unwarped, self._settings)
        return join_chunks(BandFrames(log_bands, energy, frames.valid_mask), chunks, estimates)

    def _estimate_chunk(self, chunk: Chunk) -> Estimate:
        hmm = self._model.hmm
        valid_indices = np.arange(len(chunk.log_bands))[chunk.estimation_frames]
        offsets = np.zeros((2, chunk.log_bands.shape[1]), np.float32)  # The channel, and the change in the noise
        if chunk.log_channel is None:
            level = compute_speech_level(chunk.log_bands[valid_indices])
        else:
            level = np.float32(hmm.level)
            offsets[0] = chunk.log_channel[0]
        noisy = chunk.log_bands - level
        features = append_deltas(noisy @ self._domain.basis.T)
        moments = append_squares(features)
        levels = noisy[valid_indices].mean(axis=1)

        initial_noise = noisy[valid_indices[select_quantile_frames(levels, 0, 0.25)]].mean(axis=0)
        quiet = valid_indices[select_quantile_frames(levels, 0, 0.35)]
        cepstra, deltas = np.hsplit(features[quiet], 2)
        cepstral_floor, delta_floor = _NOISE_VARIANCE_FLOORS
        noise_variance = np.concatenate([cepstra.var(axis=0) + cepstral_floor, (deltas**2).mean(axis=0) + delta_floor])
        band_variance = noisy[quiet].var(axis=0)[:, None] + cepstral_floor

        subset = valid_indices[::_STRIDE]
        for _ in range(self._options.environment_iterations if chunk.log_channel is None else 0):
            linear = linearise(self._log_x, initial_noise + offsets[1], offsets[0], alpha=0.0)
            posteriors = self._compute_frame_posteriors(moments[subset], linear, noise_variance)
            offsets += self._compute_newton_step(noisy[subset], posteriors, linear, band_variance, offsets)

        channel = offsets[0]
        noise = initial_noise + offsets[1]
        linear = linearise(self._log_x, noise, channel, alpha=0.0)
        if self._options.transitions:
            posteriors = moments @ (_SEQUENCE_SCALE * self._adapt_states(linear, noise_variance))
            convert_to_sequence_posteriors(posteriors, hmm.weights, hmm.transitions)
        else:
            posteriors = self._compute_frame_posteriors(moments, linear, noise_variance)
        speech = noisy + posteriors @ linear.inverse_g.T - channel
        speech[~chunk.valid_mask] = self._silence
        return Estimate(speech + hmm.level, (noise + level)[None], (channel + level - hmm.level)[None])

    def _postprocess_chunk(self, chunk: Chunk, estimate: Estimate) -> Array:
        speech = estimate.speech
        valid = chunk.valid_mask
        warped = self._vtln.normalise(speech, chunk.estimation_frames) if self._vtln else speech
        if self._options.refine and self._model.refiner:
            inputs = chunk.log_bands[valid], estimate.noise[0], speech[valid], warped[valid]
            warped[valid] += self._model.refiner.compute_correction(*inputs)
        return warped

    def _adapt_states(self, linear: Linearisation, noise_variance: Array) -> Array:
        """The natural parameters of each state's Gaussian in this environment, without its weight."""
        basis = self._domain.basis
        propagate = self._domain.propagate_variances
        means = np.vstack([basis @ linear.mu_y, basis @ (linear.j_x * self._band_deltas)])
        variances = propagate(linear.j_x, self._variances) + propagate(linear.j_w, noise_variance.reshape(-1, 1))
        return convert_to_natural_parameters(np.ones(means.shape[1], np.float32), means, variances)

    def _compute_frame_posteriors(self, moments: Array, linear: Linearisation, noise_variance: Array) -> Array:
        parameters = _FRAME_SCALE * self._adapt_states(linear, noise_variance)
        parameters[0] += np.log(self._model.hmm.weights)
        convert_to_posteriors(posteriors := moments @ parameters)
        return posteriors

    def _compute_newton_step(
        self, noisy: Array, posteriors: Array, linear: Linearisation, noise_variance: Array, offsets: Array
    ) -> Array:
        """One Gauss-Newton step on the log posterior of `offsets`, with the bands taken as independent."""
        slopes = np.stack([linear.j_x, linear.j_w])  # In the log domain, J_h is J_x.
        variances = linear.j_x**2 * self._band_variances + linear.j_w**2 * noise_variance
        weighted = slopes * (_STRIDE * _STATISTICS_SCALE / variances)
        counts = posteriors.sum(axis=0)
        gradient = np.vecdot(weighted, noisy.T @ posteriors - counts * linear.mu_y)
        curvature = np.vecdot((weighted * counts)[:, None], slopes)  # (2, 2, bands)
        hessian = np.einsum("ijb,bc->ibjc", curvature, np.eye(noisy.shape[1])).reshape(self._prior.shape)
        step = np.linalg.solve(hessian + self._prior, gradient.ravel() - self._prior @ offsets.ravel())
        return step.reshape(offsets.shape)
