"""Checks for the damage that decoders do not report: concatenated files, and some truncated ones."""

import os
import re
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
_SIGNATURE_BYTES = 16
# The file size in the header of AVI or ASF. FFmpeg would scale the duration to fit a truncated file.
_STATED_SIZE = re.compile(rb"RIFF(?!\xff{4})(.{4})AVI |0&\xb2u.*?\xa1\xdc\xab\x8c.{36}(.{8})", re.DOTALL)
_MAX_OGG_PAGE_BYTES = 65307
_OGG_LAST_PAGE_FLAG = 4


def check_single_file(file: IO[bytes]) -> None:
    """Search for a second signature of the file's own format. Those of other formats may be part of its content."""
    file.seek(0)
    content = file.read(_SIGNATURE_BYTES)
    signature = next((pattern for pattern in _SIGNATURES if pattern.match(content)), None)
    while signature and (block := file.read(1 << 20)):
        content = content[-_SIGNATURE_BYTES:] + block
        require(not signature.search(content, 1), JOINED_MESSAGE)


def check_file_end(file: IO[bytes], header: bytes) -> None:
    file_size = file.seek(0, os.SEEK_END)
    if match := _STATED_SIZE.match(header):
        require(int.from_bytes(match[1] or match[2], "little") <= file_size, TRUNCATED_MESSAGE)
    if not header.startswith(b"OggS"):
        return
    # A page has a 27-byte header, whose last byte counts the segment sizes that follow it.
    file.seek(max(file_size - _MAX_OGG_PAGE_BYTES, 0))
    content = file.read()
    page = content[content.rfind(b"OggS\0") :]
    is_whole = len(page) > 26 and len(page) >= 27 + page[26] + sum(page[27 : 27 + page[26]])
    require(is_whole and page[5] & _OGG_LAST_PAGE_FLAG, "truncated: the Ogg stream has no last page")
