"""gVTS, after Loweimi, Barker and Hain, "Channel Compensation in the Generalised VTS Approach to Robust ASR".

The numbered sections follow the slides' "(g)VTS Pseudocode". In each mel band, Y = X H + W, where X is the
clean power, H the channel gain and W the noise. `x` is GenLog(X), and `log_x` is log X. The slides work with
X^alpha, which is 1 + alpha x: the Jacobians are the same, and alpha = 0 gives log VTS with no special case.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from gvts.arrays import Array, compute_mean
from gvts.enhancers.base import Enhanced, Environment, Estimate
from gvts.enhancers.vts.base import VtsEnhancer, VtsOptions
from gvts.enhancers.vts.noise import NoiseGaussian, NoiseOptions, fit_noise_gaussians, resolve_noise_estimator
from gvts.fast_math import F, compute_exp, compute_log, compute_power_and_genlog
from gvts.features.band_frames import BandFrames
from gvts.features.genlog import apply_genlog, invert_genlog, multiply_genlogs
from gvts.features.settings import BandSettings
from gvts.jit import compile_kernel
from gvts.model.clean_model import CleanModel, build_domain
from gvts.model.gmm import VARIANCE_FLOOR, append_squares, convert_to_natural_parameters
from gvts.model.posteriors import compute_expectations
from gvts.options import make_option

_MAX_EXPONENT = F(60)
_FRAMES_PER_SAMPLE = 10  # Neighbouring frames are not independent evidence of the channel.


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


class Linearisation(NamedTuple):
    """The environment model at the mean of each component. All have shape (bands, components)."""

    mu_y: Array
    j_x: Array
    j_w: Array
    inverse_g: Array  # GenLog of 1 / (1 + V), which is 1 / G without the channel


@compile_kernel
def linearise(log_x: Array, log_w: Array, log_h: Array, alpha: F) -> Linearisation:
    """Steps 2 and 4: the distortion function and its Jacobians. `log_w` and `log_h` have shape (bands,)."""
    mu_y, j_x, j_w, inverse_g = np.empty_like(log_x), np.empty_like(log_x), np.empty_like(log_x), np.empty_like(log_x)
    for band in range(len(log_x)):
        band_log_w, band_log_h = log_w[band], log_h[band]
        w_alpha, h_alpha = np.exp(alpha * band_log_w), np.exp(alpha * band_log_h)
        for m in range(log_x.shape[1]):
            log_v = band_log_w - log_x[band, m] - band_log_h  # V = W / (X H)
            v = compute_exp(min(max(log_v, -_MAX_EXPONENT), _MAX_EXPONENT))
            log_g = compute_log(F(1) + v)  # Y = X H (1 + V)
            y_alpha, mu_y[band, m] = compute_power_and_genlog(log_x[band, m] + band_log_h + log_g, alpha)
            g_alpha, inverse_g[band, m] = compute_power_and_genlog(-log_g, alpha)
            j_x[band, m] = h_alpha / (g_alpha * (F(1) + v))  # H^alpha (1 + V)^(alpha - 1)
            j_w[band, m] = y_alpha / w_alpha * (v / (F(1) + v))  # ((1 + V) / V)^(alpha - 1)
    return Linearisation(mu_y, j_x, j_w, inverse_g)


def compute_channel_jacobian(linear: Linearisation, log_x: Array, log_h: Array, alpha: float) -> Array:
    """J_h = X^alpha (1 + V)^(alpha - 1)."""
    return linear.j_x * np.exp(alpha * (log_x - log_h[:, None]))


def compute_phase_jacobian(linear: Linearisation, log_x: Array, log_w: Array, alpha: float) -> Array:
    """J_lambda = 2 (X H)^alpha sqrt(V) (1 + V)^(alpha - 1). The slides have a factor alpha, as they use X^alpha."""
    return 2 * np.sqrt(linear.j_x * linear.j_w) * np.exp(alpha / 2 * (log_x + log_w[:, None]))


class _Utterance(NamedTuple):
    y: Array  # (bands, frames)
    centre: Array  # (dimensions, 1): its mean in the GMM's domain, subtracted so that squares keep their precision
    moments: Array  # (frames, 2 * dimensions + 1): `append_squares` of the centred frames
    noise: list[NoiseGaussian]
    valid_frames: Array | slice


class Gvts1(VtsEnhancer):
    """Removes additive noise."""

    options_type = Gvts1Options
    known_fields: ClassVar[tuple[str, ...]] = ("noise",)

    def __init__(self, model: CleanModel, options: Gvts1Options, settings: BandSettings) -> None:
        """Step 0: the GMM of clean speech."""
        super().__init__(model, options, settings)
        self._alpha, self._domain = model.settings.alpha, build_domain(model.domain, model.settings)
        mu_x = self._domain.basis.T @ model.gmm.means.T
        self._log_x, self._sigma_x = invert_genlog(mu_x, self._alpha), np.ascontiguousarray(model.gmm.variances.T)
        self._inverse_mean_x = apply_genlog(-invert_genlog(mu_x @ model.gmm.weights, self._alpha), self._alpha)[:, None]
        self._noise_estimator = resolve_noise_estimator(options)

    def enhance_bands(self, frames: BandFrames, known: Environment) -> Enhanced:
        return super().enhance_bands(
            frames, known if known.noise is not None else known._replace(noise=self._noise_estimator)
        )

    def estimate_chunk(self, noisy: Array, valid_mask: Array, known: Environment) -> Estimate:
        # Step 1: the compression function.
        y = apply_genlog(noisy.T, self._alpha)
        features = self._domain.basis @ y
        centre, valid_frames = compute_mean(features, axis=1)[:, None], slice(None) if valid_mask.all() else valid_mask
        # Step 3.1: the additive noise.
        log_w, noise = fit_noise_gaussians(noisy, valid_frames, known.noise, self.options, self._alpha, self._domain)
        utterance = _Utterance(y, centre, append_squares((features - centre).T), noise, valid_frames)
        xh, log_h = self._compensate(utterance, known)
        return Estimate(invert_genlog(xh, self._alpha).T - log_h, log_w, log_h[None])

    def _compensate(self, utterance: _Utterance, known: Environment) -> tuple[Array, Array]:
        """Return GenLog(X H), shape (bands, frames), and log H."""
        log_h = np.zeros(len(utterance.y), np.float32)
        return self._remove_noise(utterance, log_h), log_h

    def _remove_noise(self, utterance: _Utterance, log_h: Array, sigma_h: Array | None = None) -> Array:
        """Step 5: the MMSE estimate is Y times the posterior mean of 1 / G. MAP takes the likeliest component."""
        inverse_g = np.empty_like(utterance.y)
        for noise in utterance.noise:
            linear = linearise(self._log_x, noise.log_w, log_h, F(self._alpha))
            mu_y, sigma_y = self._domain.basis @ linear.mu_y, self._compute_sigma_y(linear, noise, log_h, sigma_h)
            parameters = convert_to_natural_parameters(self.model.gmm.weights, mu_y - utterance.centre, sigma_y)
            scores = utterance.moments[noise.frames] @ parameters
            if self.options.estimator == "map":
                inverse_g[:, noise.frames] = linear.inverse_g[:, scores.argmax(axis=1)]
            else:
                inverse_g[:, noise.frames] = compute_expectations(linear.inverse_g, scores)
        return multiply_genlogs(utterance.y, inverse_g, self._alpha)

    def _compute_sigma_y(
        self, linear: Linearisation, noise: NoiseGaussian, log_h: Array, sigma_h: Array | None
    ) -> Array:
        """The diagonal of the sum of J Sigma J' over speech, noise, channel and phase factor."""
        propagate = self._domain.propagate_variances
        sigma_y = propagate(linear.j_x, self._sigma_x) + propagate(linear.j_w, noise.sigma_w)
        if sigma_h is not None:
            sigma_y += propagate(compute_channel_jacobian(linear, self._log_x, log_h, self._alpha), sigma_h)
        if self.options.phase_variance:
            j_lambda = compute_phase_jacobian(linear, self._log_x, noise.log_w, self._alpha)
            sigma_y += self._domain.basis**2 @ (j_lambda**2 * self.model.phase_variance[:, None])
        return np.maximum(sigma_y, VARIANCE_FLOOR)


class Gvts2(Gvts1):
    """Removes the channel too."""

    options_type = Gvts2Options
    known_fields = "noise", "channel"

    def _compensate(self, utterance: _Utterance, known: Environment) -> tuple[Array, Array]:
        """Step 3.2, which is the slides' "Channel Estimation Pseudocode"."""
        if known.channel is not None:
            return self._remove_noise(utterance, known.channel[0]), known.channel[0]
        log_h, sigma_h = np.zeros(len(utterance.y), np.float32), None
        if self.options.channel_start == "mean":
            log_h, sigma_h = self._estimate_channel(utterance.y[:, utterance.valid_frames])
        for _ in range(self.options.channel_iterations):
            xh = self._remove_noise(utterance, log_h, sigma_h)
            log_h, sigma_h = self._estimate_channel(xh[:, utterance.valid_frames])
        return xh, log_h

    def _estimate_channel(self, xh: Array) -> tuple[Array, Array | None]:
        """H^alpha is the utterance's mean of (X H)^alpha over the GMM's mean of X^alpha."""
        mu_h = multiply_genlogs(compute_mean(xh, axis=1)[:, None], self._inverse_mean_x, self._alpha)
        log_h = invert_genlog(mu_h[:, 0], self._alpha)
        if not self.options.channel_variance:
            return log_h, None
        h = self._domain.basis @ multiply_genlogs(xh, self._inverse_mean_x, self._alpha)
        return log_h, h.var(axis=1, keepdims=True) / max(h.shape[1] / _FRAMES_PER_SAMPLE, 1)
