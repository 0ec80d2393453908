"""What Kaldi's gmm-compute-likes gives, by matrix products.

Kaldi scores one state and one frame at a time, which takes longer than the search itself.
"""

import re

import numpy as np

from gvts.arrays import Array
from gvts.errors import require
from gvts.fast_math import F, compute_exp, compute_log
from gvts.jit import compile_kernel
from gvts.model.gmm import append_squares
from gvts.model.posteriors import MIN_LOG_POSTERIOR

_CHUNK = 128  # Frames: their scores stay in the cache.
_STATE = re.compile(rb"<GCONSTS>\s*\[(.*?)\].*?<MEANS_INVVARS>\s*\[(.*?)\]\s*<INV_VARS>\s*\[(.*?)\]", re.DOTALL)


class AcousticGmm:
    def __init__(self, text: bytes) -> None:
        states = []
        for fields in _STATE.findall(text):
            constants, scaled_means, precisions = (np.array(field.split(), np.float32) for field in fields)
            parts = constants, scaled_means, -0.5 * precisions
            states.append(np.hstack([part.reshape(len(constants), -1) for part in parts]))
        require(states, "the model is not a GMM-HMM in text form; give 'gmm-copy --binary=false final.mdl - |'")
        self._parameters = np.vstack(states)  # (components, 2 * dimensions + 1)
        self._starts = np.cumsum([0, *map(len, states)])
        self.columns = self._parameters.shape[1] // 2

    def __call__(self, features: Array) -> Array:
        """Log likelihoods, shape (frames, states)."""
        likelihoods = np.empty((len(features), len(self._starts) - 1), np.float32)
        for first in range(0, len(features), _CHUNK):
            frames = append_squares(features[first : first + _CHUNK])
            likelihoods[first : first + _CHUNK] = _sum_mixtures(self._parameters @ frames.T, self._starts).T
        return likelihoods


@compile_kernel
def _sum_mixtures(scores: Array, starts: Array) -> Array:
    """The log-sum-exp of rows starts[i] to starts[i + 1] of `scores` (components, frames), for each state i."""
    frame_count = scores.shape[1]
    totals = np.empty((len(starts) - 1, frame_count), np.float32)
    sums = np.empty(frame_count, np.float32)
    for state in range(len(totals)):
        maxima = totals[state]
        for t in range(frame_count):
            maxima[t] = scores[starts[state], t]
            sums[t] = 0
        for m in range(starts[state] + 1, starts[state + 1]):
            for t in range(frame_count):
                maxima[t] = scores[m, t] if scores[m, t] > maxima[t] else maxima[t]
        for m in range(starts[state], starts[state + 1]):
            for t in range(frame_count):
                sums[t] += compute_exp(max(scores[m, t] - maxima[t], F(MIN_LOG_POSTERIOR)))
        for t in range(frame_count):
            maxima[t] += compute_log(sums[t])
    return totals
