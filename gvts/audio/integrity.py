"""Checks for the damage that decoders pass over in silence: concatenated files and truncated Ogg streams."""

import mmap
import re

from gvts.errors import require

type Content = bytes | mmap.mmap

# The first MP3 frame may state the length, and decoders then stop there.
MP3_LENGTH_TAGS = b"Xing", b"Info"
# A literal that is quick to find, and a pattern that must match there.
_SIGNATURES = {
    b"RIFF": rb"RIFF.{4}WAVE",
    b"RF64": rb"RF64.{4}WAVE",
    b"riff": rb"riff\x2e\x91\xcf\x11",
    b"fLaC": rb"fLaC[\0\x80]\0\0\x22",
    b"FORM": rb"FORM.{4}AIF[FC]",
    b"caff": rb"caff\0\x01\0\0",
    b".snd": rb"\.snd\0\0.{6}\0\0\0",
    b"NIST": rb"NIST_1A\n",
    b"ftyp": rb"ftyp(?<=\0\0\0.{5})",
    b"\x1aE\xdf\xa3": rb".{5,48}(?:webm|matroska)",
    b"OggS\0\x02": rb".{6}\0{8}",
    b"Xing": rb"Xing(?<=\0{9}.{4})\0\0\0",
    b"Info": rb"Info(?<=\0{9}.{4})\0\0\0",
}
_PATTERNS = {literal: re.compile(pattern, re.DOTALL) for literal, pattern in _SIGNATURES.items()}
_OGG_PAGE, _OGG_LAST_PAGE_FLAG = b"OggS\0", 4
_OGG_DATA_PAGE = re.compile(rb"OggS\0[^\x02]")


def find_file_starts(content: Content) -> list[bytes]:
    """The signature of each audio file that starts anywhere in `content`."""
    signatures = []
    for literal, pattern in _PATTERNS.items():
        position = -1
        while (position := content.find(literal, position + 1)) >= 0:
            if pattern.match(content, position):
                signatures.append(literal)
                # The streams of one Ogg file all start before its first data page.
                if literal.startswith(_OGG_PAGE) and (data_page := _OGG_DATA_PAGE.search(content, position)):
                    position = data_page.start()
    return signatures


def check_file_count(file_count: int) -> None:
    require(
        file_count <= 1,
        f"it is {file_count} files joined, of which only the first would be read; join them with ffmpeg, not cat",
    )


def check_ogg_end(content: Content) -> None:
    """A page has a 27-byte header, whose last byte counts the segment sizes that follow it."""
    page = content[content.rfind(_OGG_PAGE) :]
    is_whole = len(page) > 26 and len(page) >= 27 + page[26] + sum(page[27 : 27 + page[26]])
    require(is_whole and page[5] & _OGG_LAST_PAGE_FLAG, "truncated: the Ogg stream has no last page")
