"""Options as Kaldi reads them: `--name=value`, from `--config` files and then the command line."""

import dataclasses
import difflib
from collections.abc import Iterable, Iterator
from typing import Any

from gvts.errors import GvtsError, prefix_errors, require
from gvts.kaldi.text import read_lines
from gvts.options import Options, format_flag, get_field_type, list_fields

_BOOLEANS = {"true": True, "t": True, "1": True, "": True, "false": False, "f": False, "0": False}
_EXPECTED = {bool: "true or false", int: "a whole number", float: "a number with a point, not a comma"}


@dataclasses.dataclass
class CommandLine:
    user_options: dict[str, Any]  # Only the options that the user set.
    arguments: list[str]
    config_files: list[str]


def parse_command_line(argv: Iterable[str], groups: Iterable[type[Options]]) -> CommandLine:
    fields = {name.rstrip("_"): field for name, field in list_fields(*groups).items()}
    line = CommandLine({}, [], [])
    options: list[str] = []
    for word in argv:
        if word.startswith("--config="):
            line.config_files.append(word.removeprefix("--config="))
        else:
            (options if word.startswith("--") else line.arguments).append(word)
    for file in line.config_files:
        for location, word in _read_config_lines(file):
            with prefix_errors(location):
                line.user_options.update([_parse_option(word, fields)])
    line.user_options.update(_parse_option(word, fields) for word in options)
    return line


def _read_config_lines(file: str) -> Iterator[tuple[str, str]]:
    for location, line in read_lines(file):
        if word := line.partition("#")[0].strip():
            require(word.startswith("--"), f"{location}: expected --name=value, found '{word}'")
            yield location, word


def _parse_option(word: str, fields: dict[str, dataclasses.Field[Any]]) -> tuple[str, Any]:
    option_name, equals, text = (part.strip() for part in word.partition("="))
    name = option_name[2:].lower().replace("-", "_")
    require(name != "config" and len(option_name.split()) == 1, f"cannot use '{word}' here; write --name=value")
    if name not in fields:
        suggestions = map(format_flag, difflib.get_close_matches(name, fields, 1))
        raise GvtsError(f"unknown option {option_name}" + "".join(f"; did you mean {flag}?" for flag in suggestions))
    kind = get_field_type(fields[name])
    require(equals or kind is bool, f"{option_name} needs a value, as in {option_name}=VALUE")
    if kind is str:
        return fields[name].name, text.lower() if fields[name].metadata["choices"] else text
    try:
        return fields[name].name, _BOOLEANS[text.lower()] if kind is bool else kind(text)
    except KeyError, ValueError:
        raise GvtsError(f"{option_name}={text} should be {_EXPECTED[kind]}") from None
