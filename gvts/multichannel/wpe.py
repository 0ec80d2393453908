"""Dereverberation by weighted prediction error (Nakatani et al., 2010).

Late reverberation is predicted from earlier frames of all channels, and subtracted. nara_wpe iterates to find the
variances of the speech. We are given them, so one pass is enough.
"""

import numpy as np
from scipy.linalg.blas import cherk
from scipy.linalg.lapack import chesv

from gvts.arrays import Array
from gvts.multichannel.covariance import conjugate_transpose, load_diagonal

_LOADING = 1e-5


def dereverberate(spectra: Array, variances: Array, tap_count: int, delay: int) -> Array:
    """`variances` (bins, frames) are those of the speech. Frame t is predicted from frame t - `delay` and earlier."""
    _, channel_count, frame_count = spectra.shape
    lags = [0, *range(delay, delay + tap_count)]
    stacked = np.zeros((len(lags), channel_count, frame_count), np.complex64)
    rows = stacked.reshape(-1, frame_count)
    present, past = slice(channel_count), slice(channel_count, None)
    output = np.empty_like(spectra)
    for index, (observed, scales) in enumerate(zip(spectra, (variances**-0.5).astype(np.complex64), strict=True)):
        for shifted, lag in zip(stacked, lags, strict=True):
            shifted[:, lag:] = observed[:, : frame_count - lag]
        # BLAS and LAPACK work on only the upper triangle of the Hermitian matrix, which halves the cost.
        upper = cherk(1, (rows * scales).T, trans=2)
        _, _, filters, _ = chesv(load_diagonal(upper[past, past], _LOADING), conjugate_transpose(upper[present, past]))
        output[index] = observed - filters.T @ rows[past]
    return output
