"""The array type of all signatures, whose docstrings state the shapes, and a few operations over frames."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Kaldi floors energies here before it takes their logarithm.
ENERGY_FLOOR = float(np.finfo(np.float32).eps)


def compute_mean(values: Array, axis: int = 0) -> Array:
    """Of a vector or a matrix. On the small arrays of one utterance, this is several times faster than `mean`."""
    weights = np.full(values.shape[axis], 1 / values.shape[axis], values.dtype)
    return values @ weights if axis else weights @ values


def select_quantile_frames(levels: Array, low: float, high: float) -> Array:
    """The indices of the frames between two quantiles of `levels`. There is at least one."""
    first = int(low * len(levels))
    return np.argsort(levels, kind="stable")[first : max(int(high * len(levels)), first + 1)]


def find_runs(flags: Array) -> Array:
    """Start and end of each run of True, shape (runs, 2)."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
