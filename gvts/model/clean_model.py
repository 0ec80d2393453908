"""The model of clean speech, as plain data."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from gvts.arrays import Array
from gvts.errors import require
from gvts.features.settings import GmfccSettings
from gvts.model.domain import Domain
from gvts.model.format2 import Refiner
from gvts.model.gmm import DiagonalGmm
from gvts.model.network import Network
from gvts.model.speech_hmm import SpeechHmm


def build_domain(name: str, settings: GmfccSettings) -> Domain:
    return Domain(settings.num_mel_bins, settings.num_ceps if name == "cepstra" else None)


@dataclass(frozen=True, eq=False)
class CleanModel:
    settings: GmfccSettings
    domain: str  # "cepstra" or "bands"
    gmm: DiagonalGmm  # In that domain, for gvts1 and gvts2
    phase_variance: Array  # (bands,)
    hmm: SpeechHmm  # For `--method=hmm`
    voice: DiagonalGmm  # For its VTLN
    network: Network | None = None  # Format 3 only
    refiner: Refiner | None = None  # Format 2 only

    def __post_init__(self) -> None:
        require(self.domain in ("cepstra", "bands"), f"unknown domain {self.domain}")
        dimension, bands = build_domain(self.domain, self.settings).basis.shape
        (states, cepstra), voice_shape = self.hmm.delta_means.shape, self.voice.means.shape
        expected_shapes = [
            *[(states,), (states, dimension), (states, dimension)],
            *[(states,), (states, bands), (states, bands), (states, cepstra), (states, 2 * cepstra)],
            *[(states, states), (1,)],
            *[voice_shape[:1], voice_shape, voice_shape],
            *(self.refiner.get_expected_shapes(bands) if self.refiner else []),
            (bands,),
        ]
        is_consistent = min(states, cepstra, *voice_shape) > 0 and max(cepstra, voice_shape[1]) <= bands
        require(is_consistent, "its shapes are damaged")
        for (name, array), shape in zip(self.get_arrays().items(), expected_shapes, strict=True):
            minimum = -np.inf if name.endswith(("means", "level")) or name.startswith("network") else 0
            require(array.shape == shape and np.all((minimum < array) & (array < np.inf)), f"{name} is damaged")

    @property
    def version(self) -> int:
        """The oldest format that can hold it."""
        return 3 if self.network else 2 if self.refiner else 1

    def get_arrays(self) -> dict[str, Array]:
        """By their names in the model file."""
        parts: dict[str, Any] = {"gmm": self.gmm, "hmm": self.hmm, "voice": self.voice, "network": self.refiner}
        arrays = {
            f"{name}.{field}": array for name, part in parts.items() if part for field, array in part._asdict().items()
        }
        return {**arrays, "phase_variance": self.phase_variance}

    # These two are documented. They import lazily, because the file modules import this one.
    def save(self, path: str | os.PathLike[str]) -> None:
        from gvts.model.file import save_model

        save_model(self, path)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> CleanModel:
        """If there is no such file, `path` may be the name of a shipped model."""
        from gvts.model.shipped import load_model

        return load_model(path)
