"""The space in which a diagonal GMM models the bands: the bands themselves, or their cepstra."""

import numpy as np

from gvts.arrays import Array
from gvts.fast_math import F
from gvts.features.cepstra import build_dct_matrix
from gvts.jit import compile_kernel


class Domain:
    def __init__(self, band_count: int, cepstrum_count: int | None = None) -> None:
        self._is_cepstral = cepstrum_count is not None
        self.basis = build_dct_matrix(cepstrum_count, band_count) if cepstrum_count else np.eye(band_count, dtype=F)
        angles = np.outer(np.arange(2 * len(self.basis) - 1), np.arange(band_count) + 0.5) * np.pi / band_count
        self._cosines = (np.cos(angles) / band_count).astype(np.float32)

    def propagate_variances(self, slopes: Array, variances: Array) -> Array:
        """The diagonal of J S J', shape (dimensions, components), where J is basis @ diag(slopes) @ basis.T.

        `variances` may have a single column. On cepstra it may stack several S, and the result then does too.
        """
        if self._is_cepstral:
            return _propagate_cepstral_variances(self._cosines @ slopes, variances)
        return slopes**2 * variances


@compile_kernel
def _propagate_cepstral_variances(series: Array, variances: Array) -> Array:
    """The sum over k of J[i, k]^2 variances[k], without forming J for each component.

    A product of cosines is a sum of two, so J[i, k] is series[|i - k|] + series[i + k], where `series`
    is the cosine series of the slopes. Row 0 and column 0 have a further factor of sqrt(1/2).
    """
    dimension = (len(series) + 1) // 2
    component_count = series.shape[1]
    totals = np.zeros((len(variances), component_count), np.float32)
    for row in range(len(variances)):
        k = row % dimension
        for i in range(dimension):
            scale = (F(1) if i else F(0.5)) * (F(1) if k else F(0.5))
            near = np.uint64(abs(i - k))
            far = np.uint64(i + k)
            target = np.uint64(row - k + i)
            for m in range(component_count):
                entry = series[near, m] + series[far, m]
                totals[target, m] += entry * entry * (scale * variances[row, m if variances.shape[1] > 1 else 0])
    return totals
