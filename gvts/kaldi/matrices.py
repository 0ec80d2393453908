"""One matrix to and from bytes.

kaldiio decodes and compresses, but its general reader is never called: that would unpickle.
"""

import io
import struct
from typing import IO

import numpy as np
from kaldiio import matio

from gvts.arrays import Array
from gvts.errors import GvtsError, require
from gvts.files.inputs import read_exactly

MAX_VALUES = 1 << 26
_MAX_TEXT_LINE = 1 << 22
_BYTES_PER_VALUE = {b"FV ": 4, b"FM ": 4, b"DM ": 8, b"CM ": 1, b"CM2": 2, b"CM3": 1}
_AUTOMATIC_COMPRESSION = 1


def read_matrix(stream: IO[bytes]) -> Array:
    """Read a text, float, double or compressed matrix as float32, shape (rows, columns). A vector is one column."""
    start = read_exactly(stream, 2)
    with np.errstate(all="ignore"):  # Values out of range become infinite, which callers refuse.
        matrix = _read_binary(stream) if start == b"\0B" else _read_text(start, stream)
        return np.array(matrix, np.float32, order="C")


def _read_binary(stream: IO[bytes]) -> Array:
    kind = read_exactly(stream, 3)
    require(kind in _BYTES_PER_VALUE, f"not a Kaldi matrix (its type is {kind!r})")
    layout = {b"CM ": "<8xii", b"CM2": "<9xii", b"CM3": "<9xii", b"FV ": "<xi"}.get(kind, "<xixi")
    header = read_exactly(stream, struct.calcsize(layout))
    rows, columns = (*struct.unpack(layout, header), 1)[:2]
    size = f"the matrix header has {rows} rows and {columns} columns"
    require(min(rows, columns) >= 0, f"{size}, expected 0 or more of each")
    require(max(rows, 1) * max(columns, 1) <= MAX_VALUES, f"{size}, past the limit of {MAX_VALUES} values")
    column_headers = 8 * columns if kind == b"CM " else 0
    body = read_exactly(stream, column_headers + rows * columns * _BYTES_PER_VALUE[kind])
    try:
        return matio.read_matrix_or_vector(io.BytesIO(b"\0B" + kind + header + body)).reshape(rows, columns)
    except AssertionError, ValueError:
        raise GvtsError(f"the matrix header {header.hex()} does not state its sizes as 4-byte integers") from None


def _read_text(start: bytes, stream: IO[bytes]) -> Array:
    line = start if start.endswith(b"\n") else start + stream.readline(_MAX_TEXT_LINE)
    require(line.lstrip().startswith(b"["), f"not a Kaldi matrix (it starts with {line[:4]!r})")
    line = line.lstrip()[1:]
    rows: list[Array] = []
    while True:
        values, closed, rest = line.partition(b"]")
        if values.strip():
            try:
                rows.append(np.array(values.split(), np.float64))
            except ValueError:
                raise GvtsError(f"row {len(rows) + 1} of the text matrix is not all numbers") from None
            require(len(rows[-1]) == len(rows[0]), "the rows of the text matrix differ in length")
            require(len(rows) * len(rows[0]) <= MAX_VALUES, f"past the limit of {MAX_VALUES} values")
        if closed:
            require(not rest.strip(), "text follows the closing ] of the matrix")
            return np.array(rows) if rows else np.empty((0, 0))
        line = stream.readline(_MAX_TEXT_LINE)
        require(line, "truncated: the text matrix has no closing ]")


def encode_binary(matrix: Array, *, compress: bool = False) -> bytes:
    stream = io.BytesIO()
    matio.write_array(stream, matrix, compression_method=_AUTOMATIC_COMPRESSION if compress else None)
    return stream.getvalue()


def encode_text(matrix: Array) -> bytes:
    if matrix.ndim == 1:
        return f" [ {' '.join(map('{:.9g}'.format, matrix.tolist()))} ]\n".encode()
    row_format = "\n  " + "%.9g " * matrix.shape[1]  # Nine digits bring a float32 back exactly.
    return f" [{''.join(row_format % tuple(row) for row in matrix.tolist())}]\n".encode()


def encode_htk(matrix: Array, frame_shift_ms: float, parameter_kind: int) -> bytes:
    rows, columns = matrix.shape
    header = struct.pack(">iihH", rows, round(frame_shift_ms * 1e4), 4 * columns, parameter_kind)
    return header + matrix.astype(">f4").tobytes()
