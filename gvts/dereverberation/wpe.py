"""Weighted prediction error (Nakatani et al., 2010), for any number of channels.

In each bin, late reverberation is predicted from earlier frames of all channels. The filter minimises the sum over
frames of |x[t] - prediction[t]|^2 / variance[t], where the variance is that of the speech without reverberation.

A `history` holds the frames to be predicted, after as many earlier frames as the longest lag.
"""

import numpy as np

from gvts.arrays import Array
from gvts.fast_math import F
from gvts.jit import compile_kernel

_LOADING = 1e-5  # Of the diagonal's mean. It makes identical or silent channels solvable.


def dereverberate(spectra: Array, variances: Array, tap_count: int, delay: int) -> Array:
    """`variances` have shape (bins, frames). Frame t is predicted from frame t - `delay` and earlier."""
    history = np.pad(spectra, ((0, 0), (0, 0), (delay + tap_count - 1, 0)))
    correlations = compute_correlations(history, np.ascontiguousarray(1 / variances, np.float32), tap_count, delay)
    return spectra - predict_reverberation(history, solve_filters(correlations, spectra.shape[1], 0.0), delay)


@compile_kernel
def compute_correlations(history: Array, weights: Array, tap_count: int, delay: int) -> Array:
    """The weighted sums of z z^H, where z stacks the channels of the present frame and then those of each tap.

    Only the lower triangles are valid. Taps that are equally far apart share one product of the two signals, which
    halves the arithmetic of a matrix product.
    """
    bin_count, channel_count, length = history.shape
    frame_count = weights.shape[1]
    max_lag = length - frame_count
    size = (1 + tap_count) * channel_count
    correlations = np.zeros((bin_count, size, size), np.complex64)
    product_real, product_imag = np.empty(length, F), np.empty(length, F)
    for k in range(bin_count):
        real, imag, frame_weights = history[k].real.copy(), history[k].imag.copy(), weights[k]
        for distance in range(max_lag + 1):
            for earlier in range(channel_count):
                for later in range(channel_count if distance else earlier + 1):
                    a, b, c, d = real[earlier], imag[earlier], real[later, distance:], imag[later, distance:]
                    for t in range(length - distance):
                        product_real[t] = a[t] * c[t] + b[t] * d[t]
                        product_imag[t] = b[t] * c[t] - a[t] * d[t]
                    for column_tap in range(tap_count + 1):
                        lag = distance + (delay + column_tap - 1 if column_tap else 0)  # Of the earlier frame
                        if lag <= max_lag and (lag >= delay or not lag):
                            row = (lag - delay + 1 if lag else 0) * channel_count + earlier
                            correlations[k, row, column_tap * channel_count + later] = _sum_weighted(
                                frame_weights, product_real[max_lag - lag :], product_imag[max_lag - lag :]
                            )
    return correlations


@compile_kernel
def _sum_weighted(weights: Array, real: Array, imag: Array) -> complex:
    real_sum = imag_sum = F(0)
    for t in range(len(weights)):
        real_sum += weights[t] * real[t]
        imag_sum += weights[t] * imag[t]
    return complex(real_sum, imag_sum)


@compile_kernel
def solve_filters(correlations: Array, channel_count: int, precision: float) -> Array:
    """The normal equations by Cholesky's method. The result has shape (bins, channels, taps * channels).

    As in MAP linear prediction, `precision` is that of a Gaussian prior on the coefficients. For matrices as small as
    these, a call of LAPACK would cost more than the arithmetic.
    """
    size = correlations.shape[1] - channel_count
    filters = np.empty((len(correlations), channel_count, size), np.complex64)
    # The right-hand sides follow the factor as further rows, so that one loop also substitutes forwards.
    rows = np.empty((size + channel_count, size), np.complex128)
    inverse_diagonal = np.empty(size)
    for k in range(len(correlations)):
        matrix = correlations[k]
        ridge = precision + 1e-20
        for i in range(size):
            ridge += _LOADING / size * matrix[channel_count + i, channel_count + i].real
        for i in range(size + channel_count):
            for j in range(min(i + 1, size)):
                column = channel_count + j
                value = complex(matrix[channel_count + i, column] if i < size else matrix[column, i - size].conjugate())
                for n in range(j):
                    value -= rows[i, n] * rows[j, n].conjugate()
                if i == j:
                    inverse_diagonal[j] = 1 / np.sqrt(max(value.real, 0) + ridge)
                rows[i, j] = value * inverse_diagonal[j]
        for channel in range(channel_count):
            solution = rows[size + channel]
            for j in range(size - 1, -1, -1):
                solution[j] *= inverse_diagonal[j]
                filters[k, channel, j] = solution[j]
                for n in range(j):
                    solution[n] -= solution[j] * rows[j, n]
    return filters


@compile_kernel
def predict_reverberation(history: Array, filters: Array, delay: int) -> Array:
    bin_count, channel_count, length = history.shape
    tap_count = filters.shape[2] // channel_count
    frame_count = length - (delay + tap_count - 1)
    prediction = np.empty((bin_count, channel_count, frame_count), np.complex64)
    real, imag = np.empty((channel_count, length), F), np.empty((channel_count, length), F)
    sum_real, sum_imag = np.empty(frame_count, F), np.empty(frame_count, F)
    for k in range(bin_count):
        for channel in range(channel_count):
            for t in range(length):
                real[channel, t], imag[channel, t] = history[k, channel, t].real, history[k, channel, t].imag
        for channel in range(channel_count):
            sum_real[:] = sum_imag[:] = 0
            for index in range(filters.shape[2]):
                tap, source = divmod(index, channel_count)
                gain = filters[k, channel, index]
                a, b = real[source, tap_count - 1 - tap :], imag[source, tap_count - 1 - tap :]
                for t in range(frame_count):
                    sum_real[t] += gain.real * a[t] - gain.imag * b[t]
                    sum_imag[t] += gain.real * b[t] + gain.imag * a[t]
            for t in range(frame_count):
                prediction[k, channel, t] = complex(sum_real[t], sum_imag[t])
    return prediction
