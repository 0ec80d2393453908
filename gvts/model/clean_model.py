"""The model of clean speech: plain data, which saves and loads."""

import os
import zipfile
from dataclasses import asdict, dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gvts.arrays import Array
from gvts.errors import GvtsError, prefix_errors, require
from gvts.features.settings import BandSettings, GmfccSettings
from gvts.files.inputs import open_input
from gvts.files.outputs import write_file
from gvts.model.domain import Domain
from gvts.model.file import MAX_BYTES, ModelFile, pack_model_file, unpack_model_file
from gvts.model.format2 import Refiner
from gvts.model.gmm import DiagonalGmm
from gvts.model.network import Network
from gvts.model.shipped import DEFAULT_MODEL, DERIVED_MODELS, SHIPPED_MODELS, get_shipped_path

type ModelReference = CleanModel | str | os.PathLike[str] | None


def build_domain(name: str, settings: GmfccSettings) -> Domain:
    return Domain(settings.num_mel_bins, settings.num_ceps if name == "cepstra" else None)


class SpeechHmm(NamedTuple):
    """An ergodic HMM with one Gaussian in each state. It models log bands less the utterance's speech level."""

    weights: Array  # (states,)
    band_means: Array  # (states, bands)
    band_variances: Array  # (states, bands)
    delta_means: Array  # (states, cepstra)
    variances: Array  # (states, 2 * cepstra): of the cepstra, then of their deltas
    transitions: Array  # (from, to)
    level: Array  # (1,): the mean level of the training speech


@dataclass(frozen=True, eq=False)
class CleanModel:
    settings: GmfccSettings
    domain: str  # "cepstra" or "bands"
    gmm: DiagonalGmm  # In that domain, for gvts1 and gvts2
    phase_variance: Array  # (bands,)
    hmm: SpeechHmm  # For `--method=hmm`
    voice: DiagonalGmm  # For its VTLN
    network: Network | None = None  # From format 3 on
    refiner: Refiner | None = None  # Format 2 only

    def __post_init__(self) -> None:
        require(self.domain in ("cepstra", "bands"), f"unknown domain {self.domain}")
        for (name, array), shape in zip(self.get_arrays().items(), self._list_expected_shapes(), strict=True):
            require(array.shape == shape, f"{name} has shape {array.shape}, expected {shape}")
            minimum = -np.inf if name.endswith(("means", "level")) or name.startswith("network") else 0
            require(np.all((minimum < array) & (array < np.inf)), f"{name} has values outside ({minimum}, inf)")

    def _list_expected_shapes(self) -> list[tuple[int, ...]]:
        dimension, bands = build_domain(self.domain, self.settings).basis.shape
        states, cepstra = self.hmm.delta_means.shape
        voice_shape = self.voice.means.shape
        shapes = f"hmm.delta_means has shape {states, cepstra} and voice.means {voice_shape}, for {bands} bands"
        require(min(states, cepstra, *voice_shape) > 0 and max(cepstra, voice_shape[1]) <= bands, shapes)
        return [
            *[(states,), (states, dimension), (states, dimension)],
            *[(states,), (states, bands), (states, bands), (states, cepstra), (states, 2 * cepstra)],
            *[(states, states), (1,)],
            *[voice_shape[:1], voice_shape, voice_shape],
            *(self.refiner.get_expected_shapes(bands) if self.refiner else []),
            (bands,),
        ]

    @property
    def version(self) -> int:
        """The oldest format that can hold it."""
        if self.network and self.network.dereverberates:
            return 5
        if self.network:
            return 4 if self.network.get_recorded_defaults() else 3
        return 2 if self.refiner else 1

    def get_arrays(self) -> dict[str, Array]:
        """By their names in the model file."""
        parts: dict[str, Any] = {"gmm": self.gmm, "hmm": self.hmm, "voice": self.voice, "network": self.refiner}
        fields = {name: part._asdict() for name, part in parts.items() if part}
        arrays = {f"{name}.{field}": array for name in fields for field, array in fields[name].items()}
        return {**arrays, "phase_variance": self.phase_variance}

    def get_network(self) -> Network:
        if not self.network:
            raise GvtsError("this model has no network; `gvts train` makes one that has")
        return self.network

    def save(self, path: str | os.PathLike[str]) -> None:
        write_file(Path(path), serialise_model(self))

    @staticmethod
    def load(path: str | os.PathLike[str]) -> CleanModel:
        """If there is no such file, `path` may be the name of a shipped model."""
        is_shipped = path in SHIPPED_MODELS and not os.path.lexists(path)
        return load_shipped_model(str(path)) if is_shipped else _read_model(Path(path))


def serialise_model(model: CleanModel) -> bytes:
    """Equal models give equal bytes."""
    arrays = model.get_arrays()
    header: dict[str, Any] = {"version": model.version, "settings": asdict(model.settings), "domain": model.domain}
    header["shapes"] = {name: array.shape for name, array in arrays.items()}
    if network := model.network:
        header["network"] = {"analysis": asdict(network.analysis), "group": network.group, "lag": network.lag}
        header["network"] |= network.get_recorded_defaults()
    return pack_model_file(ModelFile(header, arrays, network.graph if network else b""))


def parse_model(content: bytes) -> CleanModel:
    try:
        return _build_model(unpack_model_file(content))
    except GvtsError:
        raise
    except zipfile.BadZipFile, ValueError, LookupError, TypeError, AttributeError, RuntimeError, EOFError:
        raise GvtsError("damaged, or not a gvts model") from None


def _build_model(file: ModelFile) -> CleanModel:
    def build_part(prefix: str, part_type: Any) -> Any:
        return part_type(*(file.arrays[f"{prefix}.{field}"] for field in part_type._fields))

    def build_network(analysis: dict[str, Any], **properties: Any) -> Network:
        return Network(file.graph, BandSettings(**analysis), **properties)

    return CleanModel(
        GmfccSettings(**file.header["settings"]),
        file.header["domain"],
        build_part("gmm", DiagonalGmm),
        file.arrays["phase_variance"],
        build_part("hmm", SpeechHmm),
        build_part("voice", DiagonalGmm),
        build_network(**file.header["network"]) if file.header["version"] >= 3 else None,
        build_part("network", Refiner) if file.header["version"] == 2 else None,
    )


def _read_model(path: Path) -> CleanModel:
    with open_input(path) as stream, prefix_errors(path):
        return parse_model(stream.read(MAX_BYTES + 1))


@cache
def load_shipped_model(name: str = DEFAULT_MODEL) -> CleanModel:
    if name not in DERIVED_MODELS:
        return _read_model(get_shipped_path(name))
    source_name, defaults = DERIVED_MODELS[name]
    source = load_shipped_model(source_name)
    return replace(source, network=replace(source.get_network(), **defaults))


@lru_cache(maxsize=4)
def _load_cached_model(path: str, *file_stamp: int) -> CleanModel:
    return CleanModel.load(path)


def resolve_model(reference: ModelReference) -> CleanModel:
    """A file is read again only if it has changed."""
    if isinstance(reference, CleanModel):
        return reference
    if not isinstance(reference, str | os.PathLike):
        raise GvtsError("the model must be a CleanModel or a path")
    if not os.path.isfile(reference):
        return CleanModel.load(reference)
    status = os.stat(reference)
    return _load_cached_model(os.fspath(reference), status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns)
