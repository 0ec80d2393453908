"""Kaldi's line-based files, as any editor saves them."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from gvts.errors import GvtsError
from gvts.files.inputs import FileName, open_input
from gvts.files.outputs import write_file

MAX_LINE = 1 << 20
_SEPARATOR = re.compile(r"\s+", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19\x1b-\x1f]")


def read_lines(name: FileName) -> Iterator[tuple[str, str]]:
    """Yield ("file:line", text) for each line that is not blank."""
    with open_input(name) as stream:
        text = io.TextIOWrapper(stream, encoding="utf-8-sig")
        try:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
                if _CONTROL.search(line):
                    raise UnicodeError
                if len(line) == MAX_LINE:
                    raise GvtsError(f"{name}:{number}: the line is over {MAX_LINE} characters long")
                # Files joined by `cat` keep their byte-order marks.
                if line := line.strip("\ufeff\x1a").strip():
                    yield f"{name}:{number}", line
        except UnicodeError:
            raise GvtsError(f"{name} is not UTF-8 text; save it as UTF-8") from None
        finally:
            text.detach()


def split_fields(text: str, max_splits: int = 0) -> list[str]:
    """At ASCII whitespace, as Kaldi does. An id may contain any other kind, such as the ideographic space."""
    return _SEPARATOR.split(text, max_splits)


def read_pairs(name: FileName, *, allow_empty: bool = False) -> Iterator[tuple[str, str]]:
    """Yield (id, rest of the line), refusing an id that comes twice."""
    seen = set()
    for location, line in read_lines(name):
        key, *rest = split_fields(line, 1)
        if not rest and not allow_empty:
            raise GvtsError(f"{location}: nothing follows the id {key}")
        if key in seen:
            raise GvtsError(f"{location}: duplicate id {key}")
        seen.add(key)
        yield key, "".join(rest)


def read_transcripts(name: FileName) -> dict[str, list[str]]:
    return {key: words.split() for key, words in read_pairs(name, allow_empty=True)}


def write_lines(name: FileName, lines: Iterable[object], *sources: Path) -> None:
    write_file(name, "".join(f"{line}\n" for line in lines), *sources)


def write_pairs(name: FileName, pairs: Mapping[str, object], *sources: Path) -> None:
    """Write in the order of code points, which is the C-locale order that Kaldi needs."""
    write_lines(name, (f"{key} {pairs[key]}" for key in sorted(pairs)), *sources)
