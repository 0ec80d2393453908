"""An experiment file: the front ends that a recipe compares, as rows of YAML."""

import re
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import yaml

from gvts.errors import GvtsError, prefix_errors, require
from gvts.experiments.report.layouts import LAYOUTS


@dataclass(frozen=True)
class Row:
    name: str
    features: str  # The command, less its tables.
    label: str = ""  # Replaces the name in tables and plots.
    audio: str = ""  # A command that the audio goes through first.
    frozen: str = ""  # The row whose acoustic model it uses, if it trains none.
    model: str | None = None  # Options of the trainer, if the command takes a model.
    trainer: str = "gvts train-gmm"
    train: str = "clean"
    optional: bool = False  # Runs only when asked for.
    usage: str = ""  # The command that the report recommends if this row is best
    footnote: str = ""  # A remark under the table
    published: dict[str, float] = field(default_factory=dict)

    @property
    def display_name(self) -> str:
        return self.label or self.name


@dataclass(frozen=True)
class Experiment:
    title: str
    rows: list[Row]
    layout: str = "plain"
    note: str = ""

    def select(self, names: str) -> list[Row]:
        """`names` is empty for the default rows, `all`, or a comma-separated list. `paper` means the published rows."""
        if names in ("", "all"):
            return [row for row in self.rows if names or not row.optional]
        rows = {row.name.lower(): row for row in self.rows}
        groups = {name: [name] for name in rows}
        if published := [name for name, row in rows.items() if row.published]:
            groups.setdefault("paper", published)
        words = names.lower().replace(",", " ").split()
        selected_names = dict.fromkeys(name for word in words for name in groups.get(word, [word]))
        for name in selected_names:
            require(name in rows, f"no row '{name}'; there are {', '.join(row.name for row in self.rows)}")
        return [rows[name] for name in selected_names]

    def select_available(self, names: str, data: Path) -> tuple[list[Row], str]:
        """The selected rows whose training sets are in `data`, and a sentence that names the others, if any."""
        selected = self.select(names)
        needed_sets = {row.train for row in selected} - {"clean", "simulated"}
        missing_sets = sorted(f"train_{name}" for name in needed_sets if not (data / f"train_{name}").is_dir())
        omitted = [row for row in selected if f"train_{row.train}" in missing_sets]
        omitted_names = ", ".join(row.name for row in omitted)
        sentence = f"This corpus lacks {', '.join(missing_sets)}, so these rows are left out: {omitted_names}."
        require(len(omitted) < len(selected), sentence if omitted else "no rows are selected")
        return [row for row in selected if row not in omitted], sentence if omitted else ""

    def find_trained_rows(self, rows: list[Row]) -> list[Row]:
        """The rows whose acoustic models these use."""
        names = {row.frozen or row.name for row in rows}
        return [row for row in self.rows if row.name in names]


class _Loader(yaml.BaseLoader):
    """Keeps every value as text, so that a row named `no` or `0.10` stays so, and refuses repeated keys."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        require(len(mapping) == len(node.value), f"line {node.start_mark.line + 1}: a key is given twice")
        return mapping


def read_experiment(path: Path) -> Experiment:
    with prefix_errors(path):
        try:
            content = _validate_keys(yaml.load(path.read_bytes(), _Loader), Experiment, ("title", "rows"))
        except (yaml.YAMLError, RecursionError) as error:
            raise GvtsError(" ".join(str(error).split())) from None
        require(isinstance(content["rows"], list) and content["rows"], "'rows' must be a list of rows")
        content["layout"] = content.get("layout", "plain").lower()
        require(content["layout"] in LAYOUTS, f"'layout' must be one of {', '.join(LAYOUTS)}")
        rows = []
        for number, row in enumerate(content["rows"], 1):
            with prefix_errors(f"row {number}"):
                rows.append(_read_row(row))
        require(len({row.name.lower() for row in rows}) == len(rows), "two rows have the same name")
        require(len({row.display_name for row in rows}) == len(rows), "two rows have the same label")
        return Experiment(**{**content, "rows": [_resolve_frozen_row(row, rows) for row in rows]})


def _resolve_frozen_row(row: Row, rows: list[Row]) -> Row:
    """A frozen row takes the spelling of the row that it names, and that row's features unless it has its own."""
    if not row.frozen:
        return row
    base = next((other for other in rows if not other.frozen and other.name.lower() == row.frozen.lower()), None)
    if not base:
        raise GvtsError(f"row {row.name}: 'frozen' must name a row that trains an acoustic model")
    if not row.features:
        row = replace(row, features=base.features, model=base.model, trainer=base.trainer)
    return replace(row, frozen=base.name, train=base.train)


def _validate_keys(mapping: Any, kind: type, needed: tuple[str, ...]) -> dict[str, Any]:
    require(isinstance(mapping, dict), f"expected keys such as {needed[0]}:")
    content = {key.lower(): value for key, value in mapping.items()}
    valid_keys = [field.name for field in fields(kind)]
    for key, value in content.items():
        require(key in valid_keys, f"unknown key '{key}'; the keys are {', '.join(valid_keys)}")
        if key not in ("rows", "published"):
            require(isinstance(value, str), f"'{key}' must be text")
            content[key] = " ".join(value.split())
    for key in needed:
        require(content.get(key), f"'{key}' is missing")
    return content


def _read_row(mapping: Any) -> Row:
    row = _validate_keys(mapping, Row, ("name",))
    if row.get("frozen"):
        require("train" not in row, "a frozen row trains no acoustic model, so it has no 'train'")
        require(row.setdefault("features", "") or not {"model", "trainer"} & row.keys(), "'features' is missing")
    else:
        require(row.get("features"), "'features' is missing")
    has_placeholders = [placeholder in row.get("audio", "") for placeholder in ("{in}", "{out}")]
    require(all(has_placeholders) or not any(has_placeholders), "'audio' needs both {in} and {out}, or neither")
    for key in ("name", "train"):  # Both become directory names.
        plain = re.fullmatch(r"\w[\w.+-]{0,99}", row.get(key, "clean"), re.ASCII) and "JOB" not in row.get(key, "")
        require(plain, f"'{key}' may hold only letters, digits and . _ + -")
    if "trainer" in row:
        require(row["trainer"], "'trainer' is empty")
        row.setdefault("model", "")
    optional = row.get("optional", "false").lower()
    require(optional in ("true", "yes", "false", "no"), "'optional' must be true or false")
    try:
        published = {column: float(value) for column, value in row.get("published", {}).items()}
    except AttributeError, TypeError, ValueError:
        raise GvtsError("'published' must map columns to numbers") from None
    return Row(**{**row, "optional": optional in ("true", "yes"), "published": published})
