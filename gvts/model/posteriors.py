"""Log likelihoods to posteriors, frame by frame or under a Markov chain."""

import numpy as np

from gvts.arrays import Array
from gvts.fast_math import F, compute_exp, compute_log
from gvts.jit import compile_kernel

MIN_LOG_POSTERIOR = -25.0  # This floor keeps denormals, which are slow, out of later products.
_PRUNING_THRESHOLD = 0.3  # Relative to the average state's probability


@compile_kernel
def _make_sortable(bits: np.int32) -> np.int32:
    """Map a float's bits to an integer that sorts as the float does. The map is its own inverse."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@compile_kernel
def _exponentiate_scores(scores: Array) -> Array:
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
    log_totals = _exponentiate_scores(scores)
    for t in range(len(scores)):
        log_totals[t] += compute_log(_normalise_row(scores[t]))
    return log_totals


def compute_expectations(values: Array, scores: Array) -> Array:
    """The posterior means (rows, frames) of `values` (rows, components). `scores` is overwritten."""
    _exponentiate_scores(scores)
    # A row of ones yields the normaliser in the same product.
    sums = scores @ np.concatenate([values, np.ones_like(values[:1])]).T
    return (sums[:, :-1] / sums[:, -1:]).T


def convert_to_sequence_posteriors(scores: Array, initial: Array, transitions: Array) -> None:
    """The same given all frames, under a Markov chain with `transitions` (from, to)."""
    convert_to_posteriors(scores)
    _run_forward_backward(scores.copy(), initial, transitions, scores)


@compile_kernel
def _normalise_row(row: Array) -> F:
    """Return the total that it had."""
    total = F(0)
    for m in range(len(row)):
        total += row[m]
    for m in range(len(row)):
        row[m] /= total
    return total


@compile_kernel
def _run_forward_backward(likelihoods: Array, initial: Array, transitions: Array, posteriors: Array) -> None:
    """States with a negligible forward probability are pruned in both directions."""
    frame_count, state_count = likelihoods.shape
    threshold = F(_PRUNING_THRESHOLD / state_count)
    for t in range(frame_count):
        forward = posteriors[t]
        for m in range(state_count):
            forward[m] = F(0) if t else initial[m]
        for source in range(state_count if t else 0):
            probability = posteriors[t - 1, source]
            if probability > threshold:
                for m in range(state_count):
                    forward[m] += probability * transitions[source, m]
        for m in range(state_count):
            forward[m] *= likelihoods[t, m]
        _normalise_row(forward)

    backward, weighted = np.ones(state_count, np.float32), np.empty(state_count, np.float32)
    for t in range(frame_count - 2, -1, -1):
        for m in range(state_count):
            weighted[m] = backward[m] * likelihoods[t + 1, m]
        _normalise_row(weighted)
        for source in range(state_count):
            total = F(0)
            if posteriors[t, source] > threshold:
                for m in range(state_count):
                    total += transitions[source, m] * weighted[m]
            backward[source] = total
            posteriors[t, source] *= total
        _normalise_row(posteriors[t])
