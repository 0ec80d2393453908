"""Estimates of the additive noise for gVTS: the paper's, from the edges, and one that tracks changing noise."""

import runpy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gvts.arrays import Array, compute_mean
from gvts.enhancers.base import NoiseEstimator
from gvts.errors import require
from gvts.features.genlog import apply_genlog, invert_genlog
from gvts.features.settings import GmfccSettings
from gvts.model.domain import Domain
from gvts.options import Options, make_option

_MIN_NOISE_FRAMES = 5
_SPEECH_MARGIN = 2.3  # An edge frame that is 10 dB above the quiet frames is taken for speech.
_BLOCK_FRAMES = 25  # Under changing noise, the model is linearised again after this many frames.
# Of `track_noise`, in frames and in nats
_SMOOTHING_RADIUS = 2
_MINIMUM_RADIUS = 40
_AVERAGING_RADIUS = 25
_NOISE_MARGIN = 2.0


@dataclass(frozen=True)
class NoiseOptions(Options):
    heading = "gVTS"

    noise_estimator: str = make_option("edges", "edges, tracking, or a Python file that defines estimate_noise")
    noise_frames: int = make_option(15, "Frames at each end that give the noise", 1, 10000)


class NoiseGaussian(NamedTuple):
    frames: slice  # Where it applies
    log_w: Array  # (bands,)
    sigma_w: Array  # (dimensions, 1), in the GMM's domain


def _select_noise_frames(log_bands: Array, edge_frame_count: int) -> Array:
    """The frames at both ends, less any that contain speech. If half of them do, the quietest frames instead."""
    levels = compute_mean(log_bands, axis=1)
    quietest = np.argsort(levels, kind="stable")[: max(len(levels) // 10, _MIN_NOISE_FRAMES)]
    is_noise = levels <= compute_mean(levels[quietest]) + _SPEECH_MARGIN
    is_noise[edge_frame_count : max(len(is_noise) - edge_frame_count, 0)] = False
    return log_bands[is_noise if np.count_nonzero(is_noise) > edge_frame_count else quietest]


def estimate_edge_noise(
    log_bands: Array, noise_frames: int = NoiseOptions.noise_frames, alpha: float = GmfccSettings.alpha
) -> Array:
    """The paper's estimate: the GenLog mean of the frames at both ends, as log power of shape (bands,)."""
    return invert_genlog(apply_genlog(_select_noise_frames(log_bands, noise_frames), alpha).mean(axis=0), alpha)


def track_noise(log_bands: Array) -> Array:
    """A local mean of the values that lie near each band's local minimum, as log power of shape (frames, bands)."""
    from scipy.ndimage import minimum_filter1d, uniform_filter1d

    def smooth(rows: Array, radius: int) -> Array:
        return uniform_filter1d(rows, 2 * radius + 1, axis=0)

    smoothed = smooth(log_bands, _SMOOTHING_RADIUS)
    minima = smooth(minimum_filter1d(smoothed, 2 * _MINIMUM_RADIUS + 1, axis=0), _AVERAGING_RADIUS)
    weights = (smoothed < minima + _NOISE_MARGIN).astype(np.float32)
    # The prior decides where speech leaves no frame of noise.
    prior = minima + _NOISE_MARGIN / 2
    prior_weight = 0.02
    total = smooth(weights * log_bands, _AVERAGING_RADIUS) + prior_weight * prior
    return total / (smooth(weights, _AVERAGING_RADIUS) + prior_weight)


def resolve_noise_estimator(options: NoiseOptions) -> NoiseEstimator | None:
    """None stands for the edge estimate, which `fit_noise_gaussians` makes for each chunk."""
    name = options.noise_estimator
    if name.lower() in ("edges", "tracking"):
        return track_noise if name.lower() == "tracking" else None
    is_script = name.endswith(".py") and Path(name).is_file()
    require(is_script, f"--noise-estimator={name} is not edges, tracking or a .py file")
    estimator: Any = runpy.run_path(name).get("estimate_noise")
    require(callable(estimator), f"{name} defines no function estimate_noise")
    return estimator


def fit_noise_gaussians(
    log_y: Array,
    alpha: float,
    domain: Domain,
    noise_frames: int = NoiseOptions.noise_frames,
    valid_frames: Array | slice = slice(None),
    log_w: Array | None = None,
) -> tuple[Array, list[NoiseGaussian]]:
    """Return `log_w`, which has one row or a row for each frame and by default is the edge estimate, and its Gaussians.

    Their variance is always that of the edge frames, scaled to the mean.
    """
    edges = apply_genlog(_select_noise_frames(log_y[valid_frames], noise_frames), alpha)
    edge_log_w = invert_genlog(edge_mean := compute_mean(edges), alpha)
    log_w = edge_log_w[None] if log_w is None else log_w

    def fit_gaussian(frames: slice, mean: Array) -> NoiseGaussian:
        deviations = domain.basis @ ((edges - edge_mean) * np.exp(alpha * (mean - edge_log_w))).T
        return NoiseGaussian(frames, mean, compute_mean(deviations**2, axis=1).reshape(-1, 1))

    if len(log_w) == 1:
        return log_w, [fit_gaussian(slice(None), log_w[0])]
    blocks = [slice(start, start + _BLOCK_FRAMES) for start in range(0, len(log_y), _BLOCK_FRAMES)]
    means = [invert_genlog(apply_genlog(log_w[block], alpha).mean(axis=0), alpha) for block in blocks]
    return log_w, list(map(fit_gaussian, blocks, means, strict=True))
