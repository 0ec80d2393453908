"""gVTS, after Loweimi, Barker and Hain, "Channel Compensation in the Generalised VTS Approach to Robust ASR".

The steps are numbered as in the slides' "(g)VTS Pseudocode". In each mel band, Y = X H + W, where X is the clean
power, H the channel gain and W the noise. `x` is GenLog(X), and `log_x` is log X. The slides work with X^alpha,
which is 1 + alpha x: the Jacobians are the same, and alpha = 0 gives log VTS with no special case.

Arrays are float32. Bands are their rows, except in the arguments and results of the two `compensate_` functions.
"""

from typing import NamedTuple

import numpy as np

from gvts.arrays import Array, compute_mean
from gvts.enhancers.vts.noise import NoiseGaussian
from gvts.enhancers.vts.scoring import Observations, compute_expectations, compute_log_likelihoods, prepare_observations
from gvts.fast_math import compute_genlog, compute_power, compute_softplus
from gvts.features.genlog import apply_genlog, invert_genlog, multiply_genlogs
from gvts.jit import compile_kernel
from gvts.model.clean_model import CleanModel, build_domain
from gvts.model.domain import Domain
from gvts.model.gmm import VARIANCE_FLOOR

_MAX_LOG_V = np.float32(60)  # Beyond this, V would overflow.
_FRAMES_PER_SAMPLE = 10  # Neighbouring frames are not independent evidence of the channel.


class CleanGmm(NamedTuple):
    """Step 0: the GMM of clean speech. Its covariances are diagonal in `domain`: the bands or their cepstra."""

    alpha: float
    domain: Domain
    weights: Array  # (components,)
    log_x: Array  # (bands, components): the means
    sigma_x: Array  # (dimensions, components)
    log_mean_x: Array  # (bands,): the mean of the whole mixture
    sigma_lambda: Array  # (bands,): the variance of the phase factor

    @classmethod
    def from_model(cls, model: CleanModel) -> CleanGmm:
        alpha = model.settings.alpha
        domain = build_domain(model.domain, model.settings)
        mu_x = domain.basis.T @ model.gmm.means.T
        sigma_x = np.ascontiguousarray(model.gmm.variances.T)
        log_mean_x = invert_genlog(mu_x @ model.gmm.weights, alpha)
        return cls(
            alpha, domain, model.gmm.weights, invert_genlog(mu_x, alpha), sigma_x, log_mean_x, model.phase_variance
        )


class Channel(NamedTuple):
    log_h: Array  # (bands,)
    sigma_h: Array | None = None  # (dimensions, 1), if the variance of the estimate is to be added


class Linearisation(NamedTuple):
    """The environment model at the mean of each component. All have shape (bands, components)."""

    mu_y: Array
    j_x: Array
    j_w: Array
    inverse_g: Array  # GenLog of 1 / (1 + V), which is 1 / G without the channel


def compensate_gvts1(
    log_y: Array, gmm: CleanGmm, noise: list[NoiseGaussian], *, estimator: str = "mmse", phase_variance: bool = False
) -> Array:
    """From noisy log bands (frames, bands) to clean ones. `noise` is step 3.1, from `fit_noise_gaussians`."""
    unit_channel = Channel(np.zeros(log_y.shape[1], np.float32))
    x = remove_noise(compress_bands(log_y, gmm), gmm, noise, unit_channel, estimator, phase_variance)
    return invert_genlog(x, gmm.alpha).T


def compensate_gvts2(
    log_y: Array,
    gmm: CleanGmm,
    noise: list[NoiseGaussian],
    *,
    channel_iterations: int = 3,
    channel_start: str = "unit",
    channel_variance: bool = False,
    estimator: str = "mmse",
    phase_variance: bool = False,
    valid_frames: Array | slice = slice(None),
    log_h: Array | None = None,
) -> tuple[Array, Array]:
    """The same, and the channel is removed too. Return the clean log bands, and log H of shape (bands,).

    Step 3.2 is the slides' "Channel Estimation Pseudocode", on the `valid_frames`. A given `log_h` replaces it.
    """
    noisy = compress_bands(log_y, gmm)
    if log_h is not None:
        xh = remove_noise(noisy, gmm, noise, Channel(log_h), estimator, phase_variance)
        return invert_genlog(xh, gmm.alpha).T - log_h, log_h
    if channel_start == "mean":
        channel = estimate_channel(noisy.y[:, valid_frames], gmm, channel_variance)
    else:
        channel = Channel(np.zeros(log_y.shape[1], np.float32))
    for _ in range(channel_iterations):
        xh = remove_noise(noisy, gmm, noise, channel, estimator, phase_variance)
        channel = estimate_channel(xh[:, valid_frames], gmm, channel_variance)
    return invert_genlog(xh, gmm.alpha).T - channel.log_h, channel.log_h


def estimate_shared_channel(
    utterances: list[tuple[Array, list[NoiseGaussian], Array | slice]],
    gmm: CleanGmm,
    *,
    channel_iterations: int = 3,
    channel_start: str = "unit",
    estimator: str = "mmse",
    phase_variance: bool = False,
) -> Array:
    """Beyond the paper: one log H for several utterances, each given as its log bands, noise and valid frames."""
    observed = [(compress_bands(log_y, gmm), noise, valid_frames) for log_y, noise, valid_frames in utterances]
    if channel_start == "mean":
        channel = estimate_channel(np.hstack([noisy.y[:, valid_frames] for noisy, _, valid_frames in observed]), gmm)
    else:
        channel = Channel(np.zeros_like(gmm.log_mean_x))
    for _ in range(channel_iterations):
        xh = [
            remove_noise(noisy, gmm, noise, channel, estimator, phase_variance)[:, valid_frames]
            for noisy, noise, valid_frames in observed
        ]
        channel = estimate_channel(np.hstack(xh), gmm)
    return channel.log_h


def compress_bands(log_y: Array, gmm: CleanGmm) -> Observations:
    """Step 1: the compression function. The result's `y` has shape (bands, frames)."""
    return prepare_observations(apply_genlog(log_y.T, gmm.alpha), gmm.domain)


@compile_kernel
def linearise(log_x: Array, log_w: Array, log_h: Array, alpha: float) -> Linearisation:
    """Step 2: the distortion function and its Jacobians. `log_w` and `log_h` have shape (bands,)."""
    mu_y = np.empty_like(log_x)
    j_x = np.empty_like(log_x)
    j_w = np.empty_like(log_x)
    inverse_g = np.empty_like(log_x)
    for band in range(len(log_x)):
        band_log_w = log_w[band]
        band_log_h = log_h[band]
        h_alpha = compute_power(band_log_h, alpha)
        for m in range(log_x.shape[1]):
            log_xh = log_x[band, m] + band_log_h
            log_v = min(band_log_w - log_xh, _MAX_LOG_V)  # V = W / (X H)
            log_g = compute_softplus(log_v)  # Y = X H (1 + V)
            mu_y[band, m] = compute_genlog(log_xh + log_g, alpha)
            j_x[band, m] = h_alpha * compute_power(log_g, alpha - 1)  # H^alpha (1 + V)^(alpha - 1)
            j_w[band, m] = compute_power(log_g - log_v, alpha - 1)  # ((1 + V) / V)^(alpha - 1)
            inverse_g[band, m] = compute_genlog(-log_g, alpha)
    return Linearisation(mu_y, j_x, j_w, inverse_g)


def compute_channel_jacobian(linear: Linearisation, log_x: Array, log_h: Array, alpha: float) -> Array:
    """J_h = X^alpha (1 + V)^(alpha - 1)."""
    return linear.j_x * np.exp(alpha * (log_x - log_h[:, None]))


def compute_phase_jacobian(linear: Linearisation, log_x: Array, log_w: Array, alpha: float) -> Array:
    """J_lambda = 2 (X H)^alpha sqrt(V) (1 + V)^(alpha - 1). The slides have a factor alpha, as they use X^alpha."""
    return 2 * np.sqrt(linear.j_x * linear.j_w) * np.exp(alpha / 2 * (log_x + log_w[:, None]))


def estimate_channel(xh: Array, gmm: CleanGmm, channel_variance: bool = False) -> Channel:
    """Step 3.2: H^alpha is the mean of (X H)^alpha over the frames, divided by the GMM's mean of X^alpha."""
    log_h = invert_genlog(compute_mean(xh, axis=1), gmm.alpha) - gmm.log_mean_x
    if not channel_variance:
        return Channel(log_h)
    h = gmm.domain.basis @ multiply_genlogs(xh, apply_genlog(-gmm.log_mean_x, gmm.alpha)[:, None], gmm.alpha)
    return Channel(log_h, h.var(axis=1, keepdims=True) / max(h.shape[1] / _FRAMES_PER_SAMPLE, 1))


def compute_noisy_variances(
    linear: Linearisation, gmm: CleanGmm, noise: NoiseGaussian, channel: Channel, phase_variance: bool
) -> Array:
    """Step 4: Sigma_y, the diagonal of the sum of J Sigma J' over speech, noise, channel and phase factor."""
    propagate = gmm.domain.propagate_variances
    sigma_y = propagate(linear.j_x, gmm.sigma_x) + propagate(linear.j_w, noise.sigma_w)
    if channel.sigma_h is not None:
        j_h = compute_channel_jacobian(linear, gmm.log_x, channel.log_h, gmm.alpha)
        sigma_y += propagate(j_h, channel.sigma_h)
    if phase_variance:
        j_lambda = compute_phase_jacobian(linear, gmm.log_x, noise.log_w, gmm.alpha)
        sigma_y += gmm.domain.basis**2 @ (j_lambda**2 * gmm.sigma_lambda[:, None])
    return np.maximum(sigma_y, VARIANCE_FLOOR)


def remove_noise(
    noisy: Observations,
    gmm: CleanGmm,
    noise: list[NoiseGaussian],
    channel: Channel,
    estimator: str = "mmse",
    phase_variance: bool = False,
) -> Array:
    """Step 5: return GenLog(X H). The MMSE estimate is Y times the posterior mean of 1 / (1 + V)."""
    inverse_g = np.empty_like(noisy.y)
    for gaussian in noise:  # There is one, unless the noise is tracked.
        linear = linearise(gmm.log_x, gaussian.log_w, channel.log_h, gmm.alpha)
        mu_y = gmm.domain.basis @ linear.mu_y
        sigma_y = compute_noisy_variances(linear, gmm, gaussian, channel, phase_variance)
        log_likelihoods = compute_log_likelihoods(noisy, gaussian.frames, gmm.weights, mu_y, sigma_y)
        if estimator == "map":
            inverse_g[:, gaussian.frames] = linear.inverse_g[:, log_likelihoods.argmax(axis=1)]
        else:
            inverse_g[:, gaussian.frames] = compute_expectations(linear.inverse_g, log_likelihoods)
    return multiply_genlogs(noisy.y, inverse_g, gmm.alpha)
