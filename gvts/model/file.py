"""The model file: an uncompressed zip of a JSON header, raw little-endian float32 arrays and an ONNX graph."""

import io
import json
import os
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from gvts.errors import GvtsError, prefix_errors, require
from gvts.features.settings import BandSettings, GmfccSettings
from gvts.files.inputs import open_input
from gvts.files.outputs import write_file
from gvts.model.clean_model import CleanModel
from gvts.model.format2 import Refiner
from gvts.model.gmm import DiagonalGmm
from gvts.model.network import Network
from gvts.model.speech_hmm import SpeechHmm

FORMAT_VERSION = 3
MAX_BYTES = 1 << 28
_HEADER_NAME, _GRAPH_NAME = "model.json", "network.onnx"


def serialise_model(model: CleanModel) -> bytes:
    """Equal models give equal bytes."""
    header: dict[str, Any] = {
        "version": model.version,
        "settings": asdict(model.settings),
        "domain": model.domain,
        "shapes": {name: array.shape for name, array in model.get_arrays().items()},
    }
    members = {name: array.astype("<f4").tobytes() for name, array in model.get_arrays().items()}
    if network := model.network:
        header["network"] = {"analysis": asdict(network.analysis), "group": network.group, "lag": network.lag}
        members[_GRAPH_NAME] = network.graph
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, member in {_HEADER_NAME: json.dumps(header, indent=1).encode(), **members}.items():
            archive.writestr(zipfile.ZipInfo(name), member)
    return content.getvalue()


def parse_model(content: bytes) -> CleanModel:
    require(len(content) <= MAX_BYTES, f"not a gvts model: it is over {MAX_BYTES} bytes")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _read_archive(archive)
    except GvtsError:
        raise
    except zipfile.BadZipFile, ValueError, LookupError, TypeError, AttributeError, RuntimeError, EOFError:
        raise GvtsError("damaged, or not a gvts model") from None


def _read_archive(archive: zipfile.ZipFile) -> CleanModel:
    is_uncompressed = all(member.compress_type == zipfile.ZIP_STORED for member in archive.infolist())
    require(is_uncompressed, "not a gvts model: it holds compressed files")
    header = json.loads(archive.read(_HEADER_NAME))
    version = header["version"]
    require(
        version <= FORMAT_VERSION, f"model format {version} is newer than this gvts ({FORMAT_VERSION}); upgrade gvts"
    )

    def read_array(name: str) -> Any:
        return np.frombuffer(archive.read(name), "<f4").reshape(header["shapes"][name]).astype(np.float32)

    def read_part(prefix: str, part_type: Any) -> Any:
        return part_type(*(read_array(f"{prefix}.{field}") for field in part_type._fields))

    def read_network(analysis: dict[str, Any], group: int, lag: int | None) -> Network:
        return Network(archive.read(_GRAPH_NAME), BandSettings(**analysis), group, lag)

    return CleanModel(
        GmfccSettings(**header["settings"]),
        header["domain"],
        read_part("gmm", DiagonalGmm),
        read_array("phase_variance"),
        read_part("hmm", SpeechHmm),
        read_part("voice", DiagonalGmm),
        read_network(**header["network"]) if version == 3 else None,
        read_part("network", Refiner) if version == 2 else None,
    )


def read_model(path: Path) -> CleanModel:
    with open_input(path) as stream, prefix_errors(path):
        return parse_model(stream.read(MAX_BYTES + 1))


def save_model(model: CleanModel, path: str | os.PathLike[str]) -> None:
    write_file(Path(path), serialise_model(model))
