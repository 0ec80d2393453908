"""Checks for the missing audio that decoders do not report: concatenated files, and some truncated ones."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

from gvts.errors import require

JOINED_MESSAGE = "the audio is at least 2 files joined; join them with ffmpeg, not cat"
TRUNCATED_MESSAGE = "truncated: the audio is shorter than its header states"
# How a file starts, in each format whose decoder would stop at the end of the first of several files.
_SIGNATURES = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        *(rb"RIFF.{4}WAVE", rb"RF64.{4}WAVE", rb"riff\x2e\x91\xcf\x11", rb"FORM.{4}AIF[FC]", rb"caff\0\x01\0\0"),
        *(rb"\.snd\0\0.{6}\0\0\0", rb"NIST_1A\n", rb"\0\0\0.ftyp", rb"0&\xb2u\x8ef\xcf\x11\xa6\xd9", rb"TTA1\x01\0.\0"),
        rb"FLV\x01.\0\0\0\x09",
    )
]
_ANY_SIGNATURE = re.compile(b"|".join([*(pattern.pattern for pattern in _SIGNATURES), rb"OggS\0\x02"]), re.DOTALL)
_SIGNATURE_BYTES = 16
_MAX_CHUNK_HEADER_BYTES = 24
_BLOCK_BYTES = 1 << 20
# The file size in the header of AVI or ASF. FFmpeg would scale the duration to fit a truncated file.
_STATED_SIZE = re.compile(rb"RIFF(?!\xff{4})(.{4})AVI |0&\xb2u.*?\xa1\xdc\xab\x8c.{36}(.{8})", re.DOTALL)
_OGG_HEADER_BYTES = 27  # Its last byte counts the segment sizes that follow it.
_OGG_FIRST_PAGE_FLAG = 2


def _find_offsets(file: IO[bytes], signature: re.Pattern[bytes], start: int) -> Iterator[int]:
    while file.seek(start) == start and (block := file.read(_BLOCK_BYTES + _SIGNATURE_BYTES)):
        yield from (start + match.start() for match in signature.finditer(block) if match.start() < _BLOCK_BYTES)
        start += _BLOCK_BYTES


def _find_further_headers(file: IO[bytes]) -> Iterator[int]:
    """Those of the file's own format. The signatures of other formats may be part of its content."""
    file.seek(0)
    prefix = file.read(_SIGNATURE_BYTES)
    for signature in _SIGNATURES:
        if signature.match(prefix):
            yield from _find_offsets(file, signature, 1)


def check_single_file(file: IO[bytes]) -> None:
    require(not any(_find_further_headers(file)), JOINED_MESSAGE)


def check_trailing_data(file: IO[bytes], start: int) -> None:
    """Anything may follow the last frame, except another recording."""
    require(not any(_find_offsets(file, _ANY_SIGNATURE, max(start, 1))), JOINED_MESSAGE)


def find_piped_header_and_samples(file: IO[bytes]) -> list[range]:
    """The byte ranges that form a valid file, if this is CAF or W64 that libsndfile wrote to a pipe.

    Unable to seek, it writes the header twice before the samples, and once more after them with the true length.
    """
    offsets = list(islice(_find_further_headers(file), 3))
    file_size = file.seek(0, os.SEEK_END)
    if len(offsets) != 2 or sum(offsets) != file_size:
        return []
    header_size, end = offsets
    file.seek(max(header_size - _MAX_CHUNK_HEADER_BYTES, 0))
    has_no_samples = b"data" in file.read(_MAX_CHUNK_HEADER_BYTES)
    return [range(end, file_size), range(2 * header_size, end)] if has_no_samples else []


def check_stated_size(file: IO[bytes], header: bytes) -> None:
    if match := _STATED_SIZE.match(header):
        require(int.from_bytes(match[1] or match[2], "little") <= file.seek(0, os.SEEK_END), TRUNCATED_MESSAGE)


def find_ogg_pages(file: IO[bytes]) -> list[range]:
    """Their byte range, if other data follows them.

    Ogg states no length, and recorders often omit its end flag. So only a partial page shows truncation.
    """
    file_size = file.seek(0, os.SEEK_END)
    offset = file.seek(0)
    has_audio = False
    while (header := file.read(_OGG_HEADER_BYTES)) and b"OggS".startswith(header[:4]):
        offset += _OGG_HEADER_BYTES + header[-1] + sum(file.read(header[-1]))
        require(offset <= file_size, "truncated: the file ends inside an Ogg page")
        is_first_page = header[5] & _OGG_FIRST_PAGE_FLAG
        require(not (is_first_page and has_audio), JOINED_MESSAGE)
        has_audio = not is_first_page
        file.seek(offset)
    check_trailing_data(file, offset)
    is_last_page = not any(_find_offsets(file, re.compile(rb"OggS\0"), offset))
    require(is_last_page, f"damaged: the Ogg stream has no page at byte {offset}")
    return [range(offset)] if offset < file_size else []
