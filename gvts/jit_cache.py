"""Compiled kernels on disk. This depends on private names of Numba, so any fault here costs only a compilation."""

import hashlib
import os
import pickle
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from gvts.version import VERSION


class KernelCache(FunctionCache):
    """A file for each kernel, named by all that its code depends on.

    Numba's own cache has an index of numbered files, which after a failed write points to another kernel's code.
    """

    def _get_path(self, signature: Any, codegen: Any) -> Path:
        key = VERSION, numba.__version__, self._impl.locator.get_source_stamp(), self._index_key(signature, codegen)
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:32]
        return Path(self.cache_path, f"{self._impl.filename_base}.{digest}.kernel")

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # zlib's checksum detects a damaged file.
            rtsys.initialize(context)  # `context.refresh` would also import the compiler, which takes 0.2 s.
            content = zlib.decompress(self._get_path(signature, context.codegen()).read_bytes())
            return self._impl.rebuild(context, pickle.loads(content))
        return None

    def save_overload(self, signature: Any, kernel: Any) -> None:
        with suppress(Exception):
            path = self._get_path(signature, kernel.codegen)
            temporary_path = path.with_suffix(f".{os.urandom(8).hex()}")
            try:
                temporary_path.write_bytes(zlib.compress(dumps(self._impl.reduce(kernel)), 1))
                temporary_path.replace(path)
            finally:
                temporary_path.unlink(missing_ok=True)
