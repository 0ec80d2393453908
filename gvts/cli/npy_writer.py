"""Features as NumPy files: one file, or one for each utterance in a directory."""

import os
from pathlib import Path

import numpy as np

from gvts.arrays import Array
from gvts.errors import require
from gvts.files.outputs import MAX_STEM_BYTES, Outputs, convert_to_file_stem
from gvts.files.permissions import make_directory_like


def is_npy_target(source: str, target: str) -> bool:
    """Any other name is taken for a wspecifier, so that one with a missing `ark:` is refused."""
    is_directory = target.endswith("/") or os.path.isdir(target) or (os.path.isdir(source) and not Path(target).suffix)
    return ":" not in target and (is_directory or target.lower().endswith(".npy"))


class NpyWriter:
    def __init__(self, source: str, target: str, outputs: Outputs, *, overwrite: bool) -> None:
        self._target = Path(target)
        self._outputs = outputs
        self._overwrite = overwrite
        self._sources = [Path(source)] if os.path.exists(source) else []
        self._has_written = False

    def write(self, key: str, features: Array) -> None:
        path = self._target
        if path.suffix.lower() == ".npy":
            require(not self._has_written, f"{path} holds one utterance; for several, name a directory such as feats/")
        else:
            # An id from a table must not reach outside the directory, nor exceed the length of a file name.
            parts = key.split("/")
            is_plain = all(part not in ("", ".", "..") and len(os.fsencode(part)) <= MAX_STEM_BYTES for part in parts)
            path /= f"{key if is_plain else convert_to_file_stem(key)}.npy"
            make_directory_like(self._target, *filter(Path.is_dir, self._sources))
            path.parent.mkdir(parents=True, exist_ok=True)
        with self._outputs.open(path, overwrite=self._overwrite) as file:
            self._outputs.restrict_to(file, *self._sources)
            np.save(file, features)
        self._has_written = True
