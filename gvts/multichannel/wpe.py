"""Dereverberation by weighted prediction error (Nakatani et al., 2010).

Late reverberation is predicted from earlier frames of all channels, and subtracted. nara_wpe iterates to find the
variances of the speech. We are given them, so one pass is enough.
"""

import numpy as np
from scipy.linalg.blas import cherk

from gvts.arrays import Array
from gvts.multichannel.covariance import load_diagonal

_LOADING = 1e-5


def dereverberate(spectra: Array, variances: Array, tap_count: int, delay: int) -> Array:
    """`variances` (bins, frames) are those of the speech. Frame t is predicted from frame t - `delay` and earlier."""
    _, channel_count, frame_count = spectra.shape
    lags = [0, *range(delay, delay + tap_count)]
    stacked = np.zeros((len(lags), channel_count, frame_count), np.complex64)
    rows = stacked.reshape(-1, frame_count)
    present, past = slice(channel_count), slice(channel_count, None)
    output = np.empty_like(spectra)
    for index, (observed, scales) in enumerate(zip(spectra, variances**-0.5, strict=True)):
        for shifted, lag in zip(stacked, lags, strict=True):
            shifted[:, lag:] = observed[:, : frame_count - lag]
        upper = cherk(1, (rows * scales).T, trans=2)  # BLAS computes only one triangle of the Hermitian product.
        correlations = upper.T + np.triu(upper, 1).conj()
        filters = np.linalg.solve(load_diagonal(correlations[past, past], _LOADING), correlations[past, present])
        output[index] = observed - filters.conj().T @ rows[past]
    return output
