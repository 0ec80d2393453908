"""Kaldi tables, one entry at a time: read and write specifiers, ark and scp."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from gvts.arrays import Array
from gvts.audio.blocks import Audio
from gvts.audio.wav import encode_wav
from gvts.errors import GvtsError, prefix_errors, require
from gvts.files.inputs import open_input
from gvts.files.outputs import Outputs, find_descriptor, write_file
from gvts.kaldi import matrices
from gvts.kaldi.text import read_pairs, read_transcripts, split_fields

# Loading is deferred so that the caller decides what a bad entry does to the run.
type Entry[Value] = tuple[str, Callable[[], Value]]

MAX_KEY = 4096
_FLAGS = {"ark", "scp", "b", "t", "f", "nf", "o", "no", "s", "ns", "cs", "ncs", "p", "np", "bg"}
_RANGE = re.compile(r"(.+)\[(\d{1,10}:\d{1,10}|:)(?:,(\d{1,10}:\d{1,10}|:))?\]")
_ROW_OVERSHOOT = 3  # Kaldi allows this much, as segment times are rounded.


@dataclass(frozen=True)
class Loaded[Value]:
    """The loader of a value that has been read already, or of the error that reading it raised."""

    value: Value | GvtsError

    @classmethod
    def call(cls, load: Callable[[], Value]) -> Loaded[Value]:
        try:
            return cls(load())
        except GvtsError as error:
            return cls(error)

    def __call__(self) -> Value:
        if isinstance(self.value, GvtsError):
            raise self.value
        return self.value


class LocalLoader[Value](partial[Value]):
    """A loader that shares state with others, so that it cannot be sent to another process."""


@dataclass(frozen=True)
class Specifier:
    flags: tuple[str, ...]
    name: str

    @classmethod
    def parse(cls, text: str) -> Specifier:
        prefix, _, name = text.partition(":")
        flags = tuple(flag.strip() for flag in prefix.split(","))
        is_valid = name.strip() and {"ark", "scp"} & set(flags)
        require(is_valid, f"'{text}' is not a table specifier such as scp:wav.scp or ark:feats.ark")
        for flag in flags:
            require(flag in _FLAGS, f"unknown option '{flag}' in '{text}'")
        return cls(flags, name.strip())

    @property
    def permissive(self) -> bool:
        return "p" in self.flags


def is_specifier(text: str) -> bool:
    """As opposed to the name of a file."""
    return ":" in text and not {"ark", "scp"}.isdisjoint(text.partition(":")[0].split(","))


def format_table_key(key: str) -> str:
    """An id that comes from a file name may contain spaces, which a table cannot hold."""
    return "_".join(split_fields(key))


def read_table[Value](
    specifier: Specifier, decode: Callable[[IO[bytes]], Value], load: Callable[[str], Value]
) -> Iterator[Entry[Value]]:
    """Go through a table. `decode` reads a value inside an archive; `load` reads an scp line's."""
    require(not {"ark", "scp"} <= set(specifier.flags), "an input is either ark: or scp:, not both")
    if "scp" in specifier.flags:
        for key, location in read_pairs(specifier.name):
            yield key, partial(load, location)
        return
    try:
        yield from _read_archive(specifier.name, decode)
    except GvtsError as error:
        if not specifier.permissive:
            raise
        yield "the rest of the archive", Loaded(error)


def _read_archive[Value](name: str, decode: Callable[[IO[bytes]], Value]) -> Iterator[Entry[Value]]:
    seen = set()
    with open_input(name) as stream, prefix_errors(name):
        while key := _read_key(stream):
            require(key not in seen, f"duplicate id {key}")
            seen.add(key)
            with prefix_errors(key):
                value = decode(stream)
            yield key, Loaded(value)


def _read_key(stream: IO[bytes]) -> str:
    key = bytearray()
    while (byte := stream.read(1)) and not (key and byte.isspace()):
        key += byte.strip()
        require(len(key) <= MAX_KEY and byte != b"\0", "not a Kaldi archive: no id where one should be")
    require(byte or not key, "truncated: the archive ends after an id")
    try:
        return key.decode("utf-8-sig")
    except UnicodeError:
        raise GvtsError("not a Kaldi archive: an id is not UTF-8 text") from None


def load_matrix(location: str) -> Array:
    """Load the matrix of an scp line. Ranges such as `x.ark:6[3:5]` include both ends."""
    ranged = _RANGE.fullmatch(location)
    with open_input(ranged[1] if ranged else location) as stream, prefix_errors(location):
        matrix = matrices.read_matrix(stream)
        if not ranged:
            return matrix
        rows = _parse_range(ranged[2], matrix.shape[0], _ROW_OVERSHOOT)
        return matrix[rows, _parse_range(ranged[3], matrix.shape[1], 0)]


def _parse_range(text: str | None, size: int, overshoot: int) -> slice:
    if text is None or text == ":":
        return slice(None)
    first, last = map(int, text.split(":"))
    require(first <= last < size + overshoot and first < size, f"range {text} is outside 0:{size - 1}")
    return slice(first, last + 1)


def read_matrices(specifier: Specifier) -> Iterator[Entry[Array]]:
    return read_table(specifier, matrices.read_matrix, load_matrix)


def read_tokens(rspecifier: str) -> dict[str, list[str]]:
    """Read a text table such as `ark:utt2spk`."""
    return read_transcripts(Specifier.parse(rspecifier).name)


class TableWriter:
    """Writes to `ark:`, to `ark,scp:`, or to the files that an `scp:` list names."""

    def __init__(self, wspecifier: str, outputs: Outputs, *, compress: bool = False, overwrite: bool = True) -> None:
        specifier = Specifier.parse(wspecifier)
        self._outputs = outputs
        self._text = "t" in specifier.flags
        self._flush = "f" in specifier.flags
        self._compress = compress
        self._archive = self._script = None
        self._offset = 0
        kinds = [flag for flag in specifier.flags if flag in ("ark", "scp")]
        if kinds == ["scp"]:
            self._targets = dict(read_pairs(specifier.name))
            for path in self._targets.values():
                outputs.reserve(path, overwrite=overwrite)
        elif kinds == ["ark"]:
            self._archive = outputs.open(specifier.name, overwrite=overwrite)
        else:
            self._archive_name, _, script = specifier.name.partition(",")
            require(kinds == ["ark", "scp"] and script, f"'{wspecifier}' should read ark,scp:x.ark,x.scp")
            is_pipe = self._archive_name == "-" or self._archive_name.startswith("|")
            is_file = not is_pipe and find_descriptor(self._archive_name) is None
            require(is_file, f"'{wspecifier}': an scp file cannot point into a pipe")
            self._archive = outputs.open(self._archive_name, overwrite=overwrite)
            self._script = outputs.open(script, overwrite=overwrite)

    def write(self, key: str, matrix: Array) -> None:
        if self._text:
            self.write_bytes(key, matrices.encode_text(matrix))
        else:
            self.write_bytes(key, matrices.encode_binary(matrix, compress=self._compress))

    def write_number(self, key: str, number: float) -> None:
        self.write_bytes(key, f"{number:.9g}\n".encode())

    def write_audio(self, key: str, audio: Audio) -> None:
        self.write_bytes(key, encode_wav(audio.samples, audio.rate), audio.source)

    def write_bytes(self, key: str, value: bytes, *sources: Path | None) -> None:
        """The file that receives `value` becomes no more readable than `sources`."""
        key = format_table_key(key)
        if self._archive is None:
            require(key in self._targets, f"the output scp file names no file for {key}")
            write_file(self._targets[key], value, *sources)
            return
        self._outputs.restrict_to(self._archive, *sources)
        self._offset += self._archive.write(os.fsencode(f"{key} "))
        if self._script:
            self._script.write(os.fsencode(f"{key} {self._archive_name}:{self._offset}\n"))
        self._offset += self._archive.write(value)
        if self._flush:
            self._archive.flush()
