"""Compiling inner loops with Numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba


def compile_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use. Sums and maxima vectorise only under fast math, so kernels must be given finite numbers."""
    kernel: Any = numba.njit(fastmath=True, error_model="numpy")(function)
    # There may be no writable directory, or this Numba may lack a private name that the cache uses.
    with suppress(Exception):
        from gvts.jit_cache import KernelCache

        kernel._cache = KernelCache(function)
    return cast(Function, kernel)
