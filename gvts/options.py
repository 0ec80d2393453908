"""Settings as frozen dataclasses whose fields carry their help and their limits."""

import dataclasses
import numbers
from collections.abc import Hashable
from typing import Any, Self

from gvts.errors import require


def make_option[Value](
    default: Value, help: str, low: float | None = None, high: float | None = None, choices: tuple[str, ...] = ()
) -> Value:
    return dataclasses.field(default=default, metadata={"help": help, "low": low, "high": high, "choices": choices})


def get_field_type(field: dataclasses.Field[Any]) -> type[Any]:
    return type(field.default)


def format_flag(name: str) -> str:
    """A name that is a Python keyword ends in an underscore."""
    return "--" + name.rstrip("_").replace("_", "-")


def format_value(value: object) -> str:
    """A value as a user types it."""
    return f"{value:g}" if isinstance(value, float) else str(value).lower()


def format_option(name: str, value: object) -> str:
    return f"{format_flag(name)}={format_value(value)}"


@dataclasses.dataclass(frozen=True)
class Options:
    heading = "Options"  # In --help

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            kind = get_field_type(field)
            option_text = format_option(field.name, value)
            accepted: Any = {float: numbers.Real, int: numbers.Integral}.get(kind, kind)
            require(isinstance(value, accepted), f"{option_text} must be of type {kind.__name__}")
            low, high, choices = (field.metadata[name] for name in ("low", "high", "choices"))
            if low is not None:
                require(low <= value <= high, f"{option_text} must lie between {low:g} and {high:g}")
            if choices:
                require(value in choices, f"{option_text} must be one of {', '.join(choices)}")
            object.__setattr__(self, field.name, kind(value))

    @classmethod
    def from_values(cls, values: dict[str, Any]) -> Self:
        """Build from those of the values that are this class's fields."""
        return cls(**select_options(values, cls))


def list_fields(*groups: type[Options]) -> dict[str, dataclasses.Field[Any]]:
    return {field.name: field for group in groups for field in dataclasses.fields(group)}


def check_options(values: dict[str, Any], *groups: type[Options]) -> None:
    """Check what must hold before `values` can be a cache key. Each group checks its own values."""
    unknown = values.keys() - list_fields(*groups).keys()
    require(not unknown, f"unknown option {', '.join(sorted(map(str, unknown)))}")
    for name, value in values.items():
        require(isinstance(value, Hashable), f"{format_flag(name)} takes one value, not {type(value).__name__}")


def select_options(values: dict[str, Any], *groups: type[Options]) -> dict[str, Any]:
    return {name: values[name] for name in list_fields(*groups) if name in values}
