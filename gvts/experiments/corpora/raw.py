"""What both Aurora corpora need: headerless audio, and directories in any letter case."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from gvts.arrays import Array
from gvts.audio.reading import load_audio
from gvts.errors import GvtsError, prefix_errors, require

_SPOT_CHECKS = 3


def read_samples(path: Path, rate: int, byte_order: str) -> Array:
    """Read raw 16-bit audio, or a copy that kept a header."""
    content = path.read_bytes()
    if content.startswith((b"RIFF", b"NIST_1A")):
        audio = load_audio(path)
        require(audio.rate == rate, f"{path} is at {audio.rate} Hz, not {rate} Hz")
        return audio.samples[:, 0]
    with prefix_errors(path):
        require(len(content) >= 4 and len(content) % 2 == 0, "empty or truncated: not whole 16-bit samples")
        samples = np.frombuffer(content, ">i2" if byte_order == "big" else "<i2")
        # Successive speech samples are correlated, and byte-swapped ones are not.
        if _compute_roughness(samples) > _compute_roughness(samples.byteswap()):
            other = "little" if byte_order == "big" else "big"
            raise GvtsError(f"read as {byte_order}-endian this is noise; for such a copy give --byte-order {other}")
    return samples


def _compute_roughness(samples: Array) -> float:
    return float(np.abs(np.diff(samples.astype(np.int32))).mean())


def check_sample_files(files: Sequence[Path], rate: int, byte_order: str) -> None:
    for path in files[:: len(files) // _SPOT_CHECKS + 1]:
        read_samples(path, rate, byte_order)


def list_children(directory: Path) -> dict[str, Path]:
    """The entries of a directory by their lower-case names."""
    return {path.name.lower(): path for path in sorted(directory.iterdir()) if not path.name.startswith(".")}


def walk_files(root: Path) -> Iterator[Path]:
    for directory, inner, names in os.walk(root, followlinks=True):
        inner.sort()
        yield from (Path(directory, name) for name in sorted(names) if not name.startswith("."))


class ValidationErrors:
    """Collects all errors in a corpus, so that one run reports them together."""

    def __init__(self, corpus: Path, *, partial: bool) -> None:
        self._corpus = corpus
        self._partial = partial
        self._errors: list[str] = []

    def add(self, error: str) -> None:
        self._errors.append(error)

    def count(self, description: str, found: int, expected: int) -> None:
        if not found:
            self.add(f"{description} is missing or empty")
        elif found != expected and not self._partial:
            self.add(f"{description} has {found} files, not {expected} (--partial true accepts that)")

    def format_errors(self) -> str:
        """Empty if there are none."""
        more = f"; and {len(self._errors) - 6} more" if len(self._errors) > 6 else ""
        return f"{self._corpus}: {'; '.join(self._errors[:6])}{more}" if self._errors else ""

    def raise_if_errors(self) -> None:
        require(not self._errors, self.format_errors())
