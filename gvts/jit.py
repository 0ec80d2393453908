"""Compiling inner loops with Numba."""

import importlib
import sys
from collections.abc import Callable
from typing import Any, cast

import numba

# Sums and maxima vectorise only under fast math, so kernels must be given finite numbers.
_OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy"}
_BLAS_MODULE = "scipy.linalg.cython_blas"

# Numba imports all of scipy.linalg to choose its implementation of np.correlate, which would slow every start-up.
if _BLAS_MODULE not in sys.modules:
    sys.modules[_BLAS_MODULE] = cast(Any, None)
    importlib.import_module("numba.np.arraymath")
    del sys.modules[_BLAS_MODULE]


def compile_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, and cache the machine code on disk."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither the package's directory nor the user's cache directory is writable.
        return cast(Function, numba.njit(**_OPTIONS)(function))
