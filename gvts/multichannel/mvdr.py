"""A distortionless beamformer that follows the talker.

It minimises the output power with each frame weighted by the inverse variance of the speech (weighted MPDR,
Nakatani and Kinoshita, 2019). The steering vector is estimated again for each block of frames.
"""

import numpy as np

from gvts.arrays import Array
from gvts.multichannel.stft import compute_power

_BLOCK_FRAMES = 32  # Half a second
_MEMORY_BLOCKS = 4  # The time constant of the speech covariance, in both directions
_LOADING = 1e-4
_POWER_ITERATIONS = 3
_TINY = np.float32(1e-20)


def apply_mvdr(spectra: Array, mask: Array, variances: Array, reference: int) -> Array:
    """Return (bins, frames). `mask` is the fraction of the power that is speech, and `variances` is that power."""
    bin_count, _, frame_count = spectra.shape
    weighted = spectra * variances[:, None] ** -0.5
    noise_covariance = load_diagonal(normalise_trace(weighted @ conjugate_transpose(weighted)), _LOADING)
    speech_covariances = track_covariances(split_blocks(spectra * np.sqrt(mask)[:, None]))
    filters = compute_filters(speech_covariances, noise_covariance, reference)
    return (conjugate_transpose(filters) @ split_blocks(spectra)).reshape(bin_count, -1)[:, :frame_count]


def split_blocks(spectra: Array) -> Array:
    """To shape (bins, blocks, channels, frames of a block). The last block is padded with zeros."""
    bin_count, channel_count, frame_count = spectra.shape
    padded = np.pad(spectra, ((0, 0), (0, 0), (0, -frame_count % _BLOCK_FRAMES)))
    return padded.reshape(bin_count, channel_count, -1, _BLOCK_FRAMES).swapaxes(1, 2)


def track_covariances(blocks: Array) -> Array:
    """Each block's covariance, averaged with its neighbours'. The shape is (bins, blocks, channels, channels)."""
    covariances = blocks @ conjugate_transpose(blocks)
    indices = np.arange(blocks.shape[1], dtype=np.float32)
    weights = np.exp(-np.abs(indices[:, None] - indices) / _MEMORY_BLOCKS)
    averages = weights @ covariances.reshape(*covariances.shape[:2], -1)
    return load_diagonal(normalise_trace(averages.reshape(covariances.shape)), _LOADING)


def compute_filters(speech_covariances: Array, noise_covariance: Array, reference: int) -> Array:
    """The filters of the highest SNR, shape (bins, blocks, channels, 1).

    The speech gets the phase of the reference channel and the mean power of all channels, because the room puts
    deep notches in the spectrum of any one of them.
    """
    ratios = np.linalg.inv(noise_covariance)[:, None] @ speech_covariances
    filters = ratios[..., reference, None]
    for _ in range(_POWER_ITERATIONS):  # They converge on the principal generalised eigenvector.
        filters = ratios @ (filters / np.linalg.norm(filters, axis=2, keepdims=True))
    filters /= np.linalg.norm(filters, axis=2, keepdims=True)
    steering = speech_covariances @ filters
    response = (conjugate_transpose(filters) @ steering).real
    amplitude = np.sqrt(compute_power(steering).mean(axis=2, keepdims=True))
    at_reference = steering[:, :, reference, None]
    return filters * (amplitude / response) * at_reference.conj() / (np.abs(at_reference) + _TINY)


def conjugate_transpose(matrices: Array) -> Array:
    return matrices.conj().swapaxes(-1, -2)


def normalise_trace(covariances: Array) -> Array:
    """Scale each matrix so that the mean of its diagonal is 1."""
    mean_power = np.einsum("...ii->...", covariances).real / covariances.shape[-1]
    return covariances / (mean_power[..., None, None] + _TINY)


def load_diagonal(covariances: Array, fraction: float) -> Array:
    """Add that fraction of the mean of the diagonal, which makes identical or silent channels invertible."""
    size = covariances.shape[-1]
    loading = fraction * np.einsum("...ii->...", covariances).real / size + _TINY
    return covariances + loading[..., None, None] * np.eye(size, dtype=np.float32)
