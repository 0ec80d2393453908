"""Compiling inner loops with Numba. A fault of the cache costs a compilation, and nothing else."""

import hashlib
import importlib
import os
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from gvts.version import VERSION

_BLAS_MODULE = "scipy.linalg.cython_blas"

# Numba imports all of scipy.linalg to choose its implementation of np.correlate, which would slow every start-up.
if _BLAS_MODULE not in sys.modules:
    sys.modules[_BLAS_MODULE] = cast(Any, None)
    importlib.import_module("numba.np.arraymath")
    del sys.modules[_BLAS_MODULE]


class _KernelCache(FunctionCache):
    """A file for each kernel, named by all that its code depends on.

    Numba's own cache has an index of numbered files, which after a failed write points to another kernel's code.
    """

    def _get_path(self, signature: Any, codegen: Any) -> Path:
        key = VERSION, numba.__version__, self._impl.locator.get_source_stamp(), self._index_key(signature, codegen)
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:32]
        return Path(self.cache_path, f"{self._impl.filename_base}.{digest}.kernel")

    def _load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError, zlib.error):  # zlib's checksum detects a damaged file.
            content = zlib.decompress(self._get_path(signature, context.codegen()).read_bytes())
            return self._impl.rebuild(context, pickle.loads(content))
        return None

    def _save_overload(self, signature: Any, kernel: Any) -> None:
        path = self._get_path(signature, kernel.codegen)
        temporary_path = path.with_suffix(f".{os.urandom(8).hex()}")
        with suppress(OSError):
            try:
                temporary_path.write_bytes(zlib.compress(dumps(self._impl.reduce(kernel)), 1))
                temporary_path.replace(path)
            finally:
                temporary_path.unlink(missing_ok=True)


def compile_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use. Sums and maxima vectorise only under fast math, so kernels must be given finite numbers."""
    kernel: Any = numba.njit(fastmath=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # Neither the package's directory nor the user's cache directory is writable.
        kernel._cache = _KernelCache(function)
    return cast(Function, kernel)
