"""How each corpus groups and averages its conditions."""

from collections.abc import Callable, Collection, Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:  # Every step of a recipe reads its experiment file, and NumPy would double the time of that.
    from gvts.experiments.report.wer import Weights
    from gvts.kaldi.datadir import Condition

AVERAGED_SNRS = ("0", "5", "10", "15", "20")


class Layout(NamedTuple):
    cell: Callable[[Condition], Hashable]
    columns: Callable[[Collection[Any]], dict[str, Weights]]  # From the cells that exist.
    headline: str  # The column that LM weights are chosen on and rows compared by.
    legend: str = ""
    accuracy: bool = False  # Show 100 - WER.


def _get_aurora4_columns(cells: Collection[Any]) -> dict[str, Weights]:
    """R, where there is one, is no part of Aurora-4 and stays out of its averages."""
    groups: dict[str, Weights] = {group: {group: 1} for group in ("ABCDR" if "R" in cells else "ABCD")}
    return {**groups, "Ave1": {"A": 1, "B": 6, "C": 1, "D": 6}, "Ave2": dict.fromkeys("ABCD", 1)}


def _get_array_columns(cells: Collection[Any]) -> dict[str, Weights]:
    return {**{cell: {cell: 1} for cell in sorted(cells)}, "Mean": dict.fromkeys(cells, 1)}


def _get_aurora2_columns(cells: Collection[Any]) -> dict[str, Weights]:
    """Plain means of directories. With four noises in A and B and two in C, that is 0.4 A + 0.4 B + 0.2 C."""
    averaged = [cell for cell in sorted(cells) if cell[2] in AVERAGED_SNRS]
    return {
        "Clean": {cell: 1 for cell in sorted(cells) if cell[2] == "clean"},
        **{group: {cell: 1 for cell in averaged if cell[0] == group} for group in "ABC"},
        "0-20 dB": dict.fromkeys(averaged, 1),
    }


_AURORA4_LEGEND = (
    "A is clean, B has noise, C another microphone, D both, and R, if present, a room. "
    "Ave1 = (A + 6B + C + 6D)/14 and Ave2 = (A + B + C + D)/4."
)
_AURORA2_LEGEND = "A, B and C are means over 0-20 dB, and the column 0-20 dB is 0.4 A + 0.4 B + 0.2 C."
_ARRAY_LEGEND = "The name of a column starts with its number of channels."
LAYOUTS = {
    "aurora4": Layout(lambda condition: condition.group, _get_aurora4_columns, "Ave1", _AURORA4_LEGEND),
    "aurora2": Layout(lambda condition: condition[1:], _get_aurora2_columns, "0-20 dB", _AURORA2_LEGEND, accuracy=True),
    "arrays": Layout(lambda condition: condition.group, _get_array_columns, "Mean", _ARRAY_LEGEND),
    "plain": Layout(lambda _: "all", lambda _: {"WER": {"all": 1}}, "WER"),
}
CHARACTER_LAYOUT = Layout(lambda _: "all", lambda _: {"CER": {"all": 1}}, "CER")
