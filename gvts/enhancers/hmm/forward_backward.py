"""Posteriors under a Markov chain."""

import numpy as np

from gvts.arrays import Array
from gvts.fast_math import F
from gvts.jit import compile_kernel
from gvts.model.posteriors import convert_to_posteriors, normalise_row

_PRUNING_THRESHOLD = 0.3  # Relative to the average state's probability


def convert_to_sequence_posteriors(scores: Array, initial: Array, transitions: Array) -> None:
    """Replace log likelihoods (frames, states) by posteriors given all frames. `transitions` is (from, to)."""
    convert_to_posteriors(scores)
    _run_forward_backward(scores.copy(), initial, transitions, scores)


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
        normalise_row(forward)

    backward = np.ones(state_count, np.float32)
    weighted = np.empty(state_count, np.float32)
    for t in range(frame_count - 2, -1, -1):
        for m in range(state_count):
            weighted[m] = backward[m] * likelihoods[t + 1, m]
        normalise_row(weighted)
        for source in range(state_count):
            total = F(0)
            if posteriors[t, source] > threshold:
                for m in range(state_count):
                    total += transitions[source, m] * weighted[m]
            backward[source] = total
            posteriors[t, source] *= total
        normalise_row(posteriors[t])
