"""The model file: an uncompressed zip of a JSON header, raw little-endian float32 arrays and an ONNX graph."""

import io
import json
import zipfile
from typing import Any, NamedTuple

import numpy as np

from gvts.arrays import Array
from gvts.errors import GvtsError, require

FORMAT_VERSION = 5
MAX_BYTES = 1 << 28
_HEADER_NAME = "model.json"
_GRAPH_NAME = "network.onnx"


class ModelFile(NamedTuple):
    header: dict[str, Any]  # With the format's version, and the shape of each array
    arrays: dict[str, Array]
    graph: bytes  # Empty if there is no network


def pack_model_file(file: ModelFile) -> bytes:
    members = {_HEADER_NAME: json.dumps(file.header, indent=1).encode()}
    members |= {name: array.astype("<f4").tobytes() for name, array in file.arrays.items()}
    if file.graph:
        members[_GRAPH_NAME] = file.graph
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member)
    return content.getvalue()


def unpack_model_file(content: bytes) -> ModelFile:
    require(len(content) <= MAX_BYTES, f"not a gvts model: the file is over {MAX_BYTES} bytes")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        is_uncompressed = all(member.compress_type == zipfile.ZIP_STORED for member in archive.infolist())
        require(is_uncompressed, "not a gvts model: the zip file is compressed")
        header = json.loads(archive.read(_HEADER_NAME))
        if (version := header["version"]) > FORMAT_VERSION:
            raise GvtsError(f"model format {version} is newer than this gvts ({FORMAT_VERSION}); upgrade gvts")
        require(len(header["shapes"]) <= 32, f"not a gvts model: it has {len(header['shapes'])} arrays")
        values = {name: np.frombuffer(archive.read(name), "<f4").astype(np.float32) for name in header["shapes"]}
        arrays = {name: values[name].reshape(shape) for name, shape in header["shapes"].items()}
        return ModelFile(header, arrays, archive.read(_GRAPH_NAME) if "network" in header else b"")
