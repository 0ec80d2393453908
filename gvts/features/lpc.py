"""ML and MAP linear prediction, batched over frames.

The model is y[n] = gain * x[n] + sum_p coefficients[p - 1] * y[n - p], with x white and of unit variance.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gvts.arrays import Array
from gvts.errors import require
from gvts.features.allpole import AllPole
from gvts.jit import compile_kernel

_TINY = 1e-30
_LOADING = 1e-12  # Of the frame's energy: it keeps a pure tone's equations solvable.
_MAP_ITERATIONS = 50
_MAP_TOLERANCE = 1e-5

# From a ridge (frames,) to the coefficients (frames, order) and their squared error (frames,).
Solver = Callable[[Array], tuple[Array, Array]]


class Prior(NamedTuple):
    """The default precision made the fewest errors on development speech; see conf/map_prior.yaml."""

    precision: float = 200.0  # lambda: each coefficient is N(0, 1 / precision).
    shape: float = 1.0  # nu and delta: the squared gain is inverse-gamma.
    scale: float = 1.0


def fit_linear_prediction(frames: Array, order: int, method: str, prior: Prior | None) -> AllPole:
    """Fit each row of `frames` (frames, samples): by ML, or by MAP if there is a prior."""
    frames = np.atleast_2d(np.asarray(frames, np.float64))
    length = frames.shape[1]
    require(0 < order < length, f"an order of {order} does not suit frames of {length} samples")
    require(method in ("autocorrelation", "covariance"), f"unknown method '{method}'")
    make_solver = _make_covariance_solver if method == "covariance" else _make_autocorrelation_solver
    solve = make_solver(frames, order)
    equations = length - order if method == "covariance" else length
    coefficients, error = solve(np.zeros(len(frames)))
    variance = error / equations
    # The MAP coefficients and gain each need the other. Every iteration increases the posterior.
    for _ in range(_MAP_ITERATIONS if prior else 0):
        assert prior
        coefficients, error = solve(prior.precision * variance)
        previous = variance
        variance = (error + 2 * prior.scale) / (equations + 2 * (prior.shape + 1))
        if np.all(np.abs(variance - previous) <= _MAP_TOLERANCE * variance):
            break
    return AllPole(coefficients, np.sqrt(np.maximum(variance, _TINY)))


def _compute_lagged_products(frames: Array, order: int, start: Callable[[int], int]) -> Array:
    """Sums of y[n] y[n - lag] from n = start(lag), shape (frames, order + 1)."""
    end = frames.shape[1]
    sums = [np.vecdot(frames[:, start(lag) :], frames[:, start(lag) - lag : end - lag]) for lag in range(order + 1)]
    return np.stack(sums, axis=1)


def _make_autocorrelation_solver(frames: Array, order: int) -> Solver:
    autocorrelation = _compute_lagged_products(frames, order, lambda lag: lag)

    def solve(ridge: Array) -> tuple[Array, Array]:
        loaded = autocorrelation.copy()
        loaded[:, 0] += ridge
        coefficients, penalised = solve_levinson(loaded)
        return coefficients, penalised - ridge * (1 + np.vecdot(coefficients, coefficients))

    return solve


def _make_covariance_solver(frames: Array, order: int) -> Solver:
    first_row = _compute_lagged_products(frames, order, lambda _: order)
    head = frames[:, order - 1 :: -1].copy()
    tail = frames[:, : -order - 1 : -1].copy()
    loading = _LOADING * (first_row[:, 0] + np.vecdot(head, head)) + _TINY

    def solve(ridge: Array) -> tuple[Array, Array]:
        ridge = ridge + loading
        coefficients = np.empty((len(frames), order))
        _solve_covariance(first_row, head, tail, ridge, np.empty((2, order + 1, order + 1)), coefficients)
        error = first_row[:, 0] - np.vecdot(coefficients, first_row[:, 1:] + ridge[:, None] * coefficients)
        return coefficients, np.maximum(error, loading)

    return solve


@compile_kernel
def _solve_covariance(
    first_row: Array, head: Array, tail: Array, ridge: Array, scratch: Array, coefficients: Array
) -> None:
    """By Cholesky's method. gram[i, j] is the sum of y[n - i] y[n - j]: down a diagonal only its ends change."""
    gram = scratch[0]
    lower = scratch[1]
    order = head.shape[1]
    for frame in range(len(ridge)):
        a = coefficients[frame]
        start = head[frame]
        end = tail[frame]
        for i in range(order + 1):
            gram[i, 0] = first_row[frame, i]
        for i in range(order):
            for j in range(i + 1):
                gram[i + 1, j + 1] = rest = gram[i, j] + start[i] * start[j] - end[i] * end[j]
                for k in range(j):
                    rest -= lower[i, k] * lower[j, k]
                # The diagonal is kept as its inverse.
                lower[i, j] = rest * lower[j, j] if j < i else 1 / np.sqrt(max(rest, 0.0) + ridge[frame])
            a[i] = gram[i + 1, 0]
            for k in range(i):
                a[i] -= lower[i, k] * a[k]
            a[i] *= lower[i, i]
        for i in range(order - 1, -1, -1):
            a[i] *= lower[i, i]
            for k in range(i):
                a[k] -= lower[i, k] * a[i]


def solve_levinson(autocorrelation: Array) -> tuple[Array, Array]:
    """Levinson-Durbin: (frames, order + 1) to coefficients (frames, order) and squared error (frames,)."""
    autocorrelation = np.require(autocorrelation, np.float64, ["C", "W"])
    count, lags = autocorrelation.shape
    coefficients = np.empty((count, lags - 1))
    error = np.maximum(autocorrelation[:, 0], _TINY)
    _run_levinson(autocorrelation, coefficients, error)
    return coefficients, error


@compile_kernel
def _run_levinson(autocorrelation: Array, coefficients: Array, error: Array) -> None:
    # Frames are the inner loop, so that one frame's division overlaps the next one's sums.
    for order in range(coefficients.shape[1]):
        for frame in range(len(error)):
            r, a = autocorrelation[frame], coefficients[frame]
            residual = r[order + 1]
            for p in range(order):
                residual -= a[p] * r[np.uint64(order - p)]
            a[order] = reflection = min(max(residual / error[frame], -0.999995), 0.999995)
            error[frame] *= 1 - reflection * reflection
            for p in range((order + 1) // 2):
                mirror = np.uint64(order - 1 - p)
                a[p], a[mirror] = a[p] - reflection * a[mirror], a[mirror] - reflection * a[p]
