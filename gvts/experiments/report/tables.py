"""Results as tables."""

from typing import Any, NamedTuple

import numpy as np

from gvts.arrays import Array
from gvts.experiments.report.experiment import Row
from gvts.experiments.report.layouts import AVERAGED_SNRS
from gvts.experiments.report.results import Result, Scores
from gvts.experiments.report.wer import PERMUTATIONS, compute_paired_p_value, format_with_interval

Cell = str | tuple[str, str, str]  # Text, or a figure and the ends of its interval.
_SIGNIFICANCE_LEVEL = 0.05
_SNR_ORDER = ("clean", "20", "15", "10", "5", "0", "-5")


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[Cell]]


def build_summary_table(scores: Scores, baseline: Row) -> Table:
    layout = scores.layout
    base = scores.results[baseline.name]
    lines: list[list[Cell]] = []
    is_comparable = baseline == scores.experiment.rows[0] and scores.layout_name == scores.experiment.layout
    has_published = is_comparable and any("Ratio" in row.published for row in scores.rows)
    header = ["Front end", *base.columns, "Ratio", *(["Published ratio"] if has_published else []), "LM weight", "p"]
    for row in scores.rows:
        result = scores.results[row.name]
        figures = [100 - rates if layout.accuracy else rates for rates in result.columns.values()]
        line: list[Cell] = [row.display_name, *map(format_with_interval, figures)]
        line.append(format_with_interval(_compute_ratio(result.headline, base.headline), ".2f"))
        if has_published:  # A published ratio is to the first row, so it is not shown beside ratios to another.
            line.append(f"{row.published['Ratio']:.2f}" if "Ratio" in row.published else "")
        p_value = "" if row is baseline else f"{_compute_p_value(result, base):.4f}"
        lines.append([*line, scores.weights[row.name], p_value])
        if row.published.keys() & base.columns.keys():
            published = [str(row.published.get(name, "")) for name in base.columns]
            lines.append([f"{row.display_name} (published)", *published, *[""] * (len(header) - len(published) - 1)])
    measure = "Word accuracy" if layout.accuracy else "CER" if scores.reference.by_character else "WER"
    sentences = [
        f"{measure} % with 95% bootstrap intervals by source utterance.",
        layout.legend,
        f"Ratio compares the errors of {layout.headline} with those of {baseline.display_name}, in paired samples.",
        f"p tests that difference by {PERMUTATIONS} paired permutations, two-sided and not corrected for many rows.",
    ]
    for acoustic_model_row in scores.experiment.rows:
        if frozen_rows := "; ".join(row.display_name for row in scores.rows if row.frozen == acoustic_model_row.name):
            sentences.append(f"On the frozen acoustic model of {acoustic_model_row.display_name}: {frozen_rows}.")
    for row in scores.rows:
        if undecoded := scores.results[row.name].undecoded:
            sentences.append(f"{row.display_name}: {undecoded} utterances had no output and count as deleted.")
        sentences.append(row.footnote)
    return Table(" ".join(filter(None, sentences)), header, lines)


def recommend_row(scores: Scores, baseline: Row) -> str:
    """One sentence on the rows that have a `usage`. A row helps only if both its interval and its p say so."""
    base = scores.results[baseline.name]
    rows = [row for row in scores.rows if row.usage]
    if not rows:
        return ""
    ratios = {row.name: _compute_ratio(scores.results[row.name].headline, base.headline) for row in rows}
    helpful = [row for row in rows if float(format_with_interval(ratios[row.name], ".2f")[2]) < 1]
    helpful = [row for row in helpful if _compute_p_value(scores.results[row.name], base) < _SIGNIFICANCE_LEVEL]
    row = min(helpful or rows, key=lambda row: ratios[row.name][0])
    result = "makes {} times the errors (95% interval {} to {})".format(*format_with_interval(ratios[row.name], ".2f"))
    if helpful:
        return f"Use `{row.usage}`, which {result}."
    p_value = _compute_p_value(scores.results[row.name], base)
    best = f"the best, {row.display_name}, {result}, with p = {p_value:.2f}"
    return f"No front end clearly helps this model on this data: {best}."


def _compute_p_value(result: Result, baseline: Result) -> float:
    return compute_paired_p_value(result.compute_contributions(), baseline.compute_contributions())


def build_error_type_table(scores: Scores) -> Table:
    kinds = "substitutions", "insertions", "deletions", "total"
    lines: list[list[Cell]] = [
        [row.display_name, *(f"{scores.results[row.name].compute_contributions(kind).sum():.1f}" for kind in kinds)]
        for row in scores.rows
    ]
    unit = "characters" if scores.reference.by_character else "words"
    caption = f"The errors of {scores.layout.headline} by kind, as % of the reference's {unit}."
    return Table(caption, ["Front end", *map(str.capitalize, kinds)], lines)


def _compute_ratio(errors: Array, baseline: Array) -> Array:
    tiny = 1e-9  # No errors against no errors is a ratio of one.
    return np.minimum((errors + tiny) / (baseline + tiny), 99)


def build_noise_table(name: str, result: Result) -> Table:
    """Aurora-2's own table: a line for each SNR, a column for each noise."""
    accuracy: dict[Any, float] = {cell: 100 - rates[0] for cell, rates in result.cells.items()}
    noises = sorted({cell[:2] for cell in accuracy})
    lines: list[list[Cell]] = []
    for label, snrs in (*((snr, [snr]) for snr in _SNR_ORDER), ("0-20 dB", AVERAGED_SNRS)):
        means = [np.mean([accuracy[*noise, snr] for snr in snrs]) for noise in noises]
        lines.append([label, *(f"{mean:.1f}" for mean in (*means, np.mean(means)))])
    header = ["SNR", *(" ".join(noise) for noise in noises), "Mean"]
    return Table(f"{name}: word accuracy % by noise and SNR.", header, lines)
