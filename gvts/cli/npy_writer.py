"""Features as NumPy files: one file, or one for each utterance in a directory."""

import os
from pathlib import Path
from urllib.parse import quote

import numpy as np

from gvts.arrays import Array
from gvts.errors import require
from gvts.files.outputs import Outputs, get_copy_mode, make_directory_like


def is_npy_target(source: str, target: str) -> bool:
    """Any other name is taken for a wspecifier, so that one with a missing `ark:` is refused."""
    is_directory = target.endswith("/") or os.path.isdir(target) or (os.path.isdir(source) and not Path(target).suffix)
    return ":" not in target and (is_directory or target.lower().endswith(".npy"))


class NpyWriter:
    def __init__(self, source: str, target: str, outputs: Outputs, *, overwrite: bool) -> None:
        self._source, self._target, self._outputs, self._overwrite = source, Path(target), outputs, overwrite
        self._is_single_file, self._has_written = target.lower().endswith(".npy"), False

    def write(self, key: str, features: Array) -> None:
        path = self._target
        if self._is_single_file:
            require(not self._has_written, f"{path} holds one utterance; for several, name a directory such as feats/")
        else:
            make_directory_like(path, self._source if os.path.isdir(self._source) else ".")
            # An id from a table must not reach outside the directory.
            path /= f"{quote(key, safe='') if {'', '..'} & set(key.split('/')) else key}.npy"
            path.parent.mkdir(parents=True, exist_ok=True)
        require(
            self._overwrite or not path.exists() or not path.stat().st_size,
            f"{path} exists; give --overwrite to replace it",
        )
        with self._outputs.open(path, get_copy_mode(self._source) & 0o666) as file:
            np.save(file, features)
        self._has_written = True
