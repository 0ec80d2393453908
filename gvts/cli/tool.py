"""A tool is its usage, its options and one function."""

import dataclasses
from collections.abc import Callable
from typing import Any

from gvts.errors import require
from gvts.kaldi.config import CommandLine, parse_command_line
from gvts.options import Options, format_option

type Run = Callable[[CommandLine], None]


@dataclasses.dataclass(frozen=True)
class Tool:
    run: Run
    arguments: str  # A name in [brackets] may be left out. A name that ends in "..." may be repeated.
    example: str
    groups: tuple[type[Options], ...] = ()
    notes: str = ""
    main_options: tuple[str, ...] = ()  # The options that --help lists first

    def main(self, name: str, summary: str, argv: list[str]) -> None:
        if {"-h", "--help", "--help=true"} & set(argv):
            print(self._format_help(name, summary))
            return
        line = parse_command_line(argv, self.groups)
        count = len(line.arguments)
        expected_count = len(self.arguments.split())
        max_count = count if "..." in self.arguments else expected_count
        is_valid = expected_count - self.arguments.count("[") <= count <= max_count
        require(is_valid, f"expected {self.arguments} but got {count} arguments; see {name} --help")
        self.run(line)

    def _format_help(self, name: str, summary: str) -> str:
        usage = f"{name}: {summary}\n\nUsage:   {name} [options] {self.arguments}\nExample: {name} {self.example}\n"
        lines = [usage, self.notes + "\n"] if self.notes else [usage]
        config = f"  {'--config=FILE':34} Read options from a file; the command line overrides it"
        sections = {"Main options" if self.main_options else Options.heading: [config]}
        fields = {field.name: (field, group) for group in self.groups for field in dataclasses.fields(group)}
        for name in dict.fromkeys([*self.main_options, *fields]):
            field, group = fields[name]
            heading = "Main options" if name in self.main_options else _find_heading(name, group)
            choices = f" ({'|'.join(field.metadata['choices'])})" if field.metadata["choices"] else ""
            entry = f"  {format_option(name, field.default):34} {field.metadata['help']}{choices}"
            sections.setdefault(heading, []).append(entry)
        lines += ["\n".join([f"{heading}:", *entries, ""]) for heading, entries in sections.items()]
        return "\n".join(lines).rstrip()


def define_tool(arguments: str, *groups: type[Options], **fields: Any) -> Callable[[Run], Tool]:
    """A decorator. The function's docstring gives --help an example of the arguments, and then any notes."""

    def build_tool(run: Run) -> Tool:
        example, _, notes = (run.__doc__ or "").removeprefix("Example: ").partition("\n")
        return Tool(run, arguments, example, groups, **{"notes": notes.strip(), **fields})

    return build_tool


def _find_heading(name: str, group: type[Options]) -> str:
    """That of the class that first has the option."""
    return next(kind.heading for kind in reversed(group.__mro__) if issubclass(kind, Options) and hasattr(kind, name))
