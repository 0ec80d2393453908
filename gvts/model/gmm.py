"""A mixture of Gaussians with diagonal covariances."""

from typing import NamedTuple

import numpy as np

from gvts.arrays import Array
from gvts.fast_math import F, compute_log
from gvts.jit import compile_kernel

VARIANCE_FLOOR = 1e-3


class DiagonalGmm(NamedTuple):
    weights: Array  # (components,)
    means: Array  # (components, dimensions)
    variances: Array  # (components, dimensions)

    def compute_natural_parameters(self) -> Array:
        """The matrix (2 * dimensions + 1, components) that maps `append_squares` to log likelihoods."""
        return convert_to_natural_parameters(*(np.ascontiguousarray(part.T, np.float32) for part in self))


@compile_kernel
def convert_to_natural_parameters(weights: Array, means: Array, variances: Array) -> Array:
    """The same from float32 `means` and `variances` of shape (dimensions, components)."""
    dimension = len(means)
    parameters = np.empty((2 * dimension + 1, len(weights)), np.float32)
    constants = np.empty_like(weights)
    for m in range(len(weights)):
        constants[m] = compute_log(weights[m])
    for i in range(dimension):
        for m in range(len(weights)):
            mean = means[i, m]
            precision = F(1) / variances[i, m]
            constants[m] -= F(0.5) * (mean * mean * precision + compute_log(F(2 * np.pi) * variances[i, m]))
            parameters[1 + i, m] = mean * precision
            parameters[1 + dimension + i, m] = F(-0.5) * precision
    for m in range(len(weights)):
        parameters[0, m] = constants[m]
    return parameters


def append_squares(frames: Array) -> Array:
    """[1, x, x^2] for each frame, shape (frames, 2 * dimensions + 1)."""
    return np.concatenate([np.ones((len(frames), 1), np.float32), frames, frames * frames], axis=1)
