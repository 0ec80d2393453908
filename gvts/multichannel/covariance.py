"""Spatial covariance matrices, batched over their leading axes."""

import numpy as np

from gvts.arrays import Array

TINY = np.float32(1e-20)


def conjugate_transpose(matrices: Array) -> Array:
    return matrices.conj().swapaxes(-1, -2)


def normalise_trace(covariances: Array) -> Array:
    """Scale each matrix so that the mean of its diagonal is 1."""
    mean_power = np.einsum("...ii->...", covariances).real / covariances.shape[-1]
    return covariances / (mean_power[..., None, None] + TINY)


def load_diagonal(covariances: Array, fraction: float) -> Array:
    """Add that fraction of the mean of the diagonal, which makes identical or silent channels invertible."""
    size = covariances.shape[-1]
    loading = fraction * np.einsum("...ii->...", covariances).real / size + TINY
    return covariances + loading[..., None, None] * np.eye(size, dtype=np.float32)
