"""The generalised logarithm, (X^alpha - 1) / alpha, which is log X at alpha = 0.

Powers are passed as their logarithms, since a ratio raised to 1/alpha overflows float32.
"""

import numpy as np

from gvts.arrays import ENERGY_FLOOR, Array
from gvts.fast_math import SMALL_ALPHA


def compute_floored_log(power: Array) -> Array:
    return np.log(np.maximum(power, ENERGY_FLOOR))


def apply_genlog(log_power: Array, alpha: float) -> Array:
    """GenLog of a power, given its logarithm."""
    if alpha == 0:
        return log_power
    if alpha < SMALL_ALPHA:  # Elsewhere exp is used, as it is many times faster than expm1.
        return np.expm1(alpha * log_power) / alpha
    compressed = np.exp(alpha * log_power)
    compressed -= 1
    compressed *= 1 / alpha
    return compressed


def invert_genlog(compressed: Array, alpha: float) -> Array:
    """The inverse of `apply_genlog`. Values below GenLog's range count as almost no power."""
    if alpha == 0:
        return compressed
    scaled = np.maximum(alpha * compressed, ENERGY_FLOOR - 1)
    return (np.log1p(scaled) if alpha < SMALL_ALPHA else np.log(1 + scaled)) * (1 / alpha)


def multiply_genlogs(first: Array, second: Array, alpha: float) -> Array:
    """GenLog(A B) from GenLog(A) and GenLog(B)."""
    return first + second * (1 + alpha * first)


def genlog(power: Array, alpha: float) -> Array:
    return apply_genlog(compute_floored_log(power), alpha)
