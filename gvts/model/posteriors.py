"""Log likelihoods to posteriors, frame by frame."""

import numpy as np

from gvts.arrays import Array
from gvts.fast_math import F, compute_exp, compute_log
from gvts.jit import compile_kernel

MIN_LOG_POSTERIOR = -25.0  # This floor keeps denormals, which are slow, out of later products.


@compile_kernel
def _make_sortable(bits: np.int32) -> np.int32:
    """Map a float's bits to an integer that sorts as the float does. The map is its own inverse."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@compile_kernel
def exponentiate_scores(scores: Array) -> Array:
    """Replace each row by its exponential, relative to its maximum. Return the maxima."""
    maxima = np.empty(len(scores), np.float32)
    for t in range(len(scores)):
        max_bits = np.int32(-(2**31))  # Integer maxima are several times faster than float ones.
        for m in range(scores.shape[1]):
            max_bits = max(max_bits, _make_sortable(F(scores[t, m]).view(np.int32)))
        maxima[t] = maximum = np.int32(_make_sortable(max_bits)).view(np.float32)
        for m in range(scores.shape[1]):
            scores[t, m] = compute_exp(max(scores[t, m] - maximum, F(MIN_LOG_POSTERIOR)))
    return maxima


@compile_kernel
def convert_to_posteriors(scores: Array) -> Array:
    """Normalise float32 log likelihoods (frames, components) in place, and return each frame's log total."""
    log_totals = exponentiate_scores(scores)
    for t in range(len(scores)):
        log_totals[t] += compute_log(normalise_row(scores[t]))
    return log_totals


@compile_kernel
def normalise_row(row: Array) -> F:
    """Return the total that it had."""
    total = F(0)
    for m in range(len(row)):
        total += row[m]
    for m in range(len(row)):
        row[m] /= total
    return total
