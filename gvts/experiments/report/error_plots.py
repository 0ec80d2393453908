"""Plots of error rates."""

import math
import re
from collections import defaultdict

from matplotlib.figure import Figure

from gvts.experiments.report.experiment import Row
from gvts.experiments.report.results import Result
from gvts.features.settings import GmfccSettings
from gvts.kaldi.datadir import Condition

_SNR_STEP = 2.5
_PUBLISHED = ", published"
_MARKERS = "osD^v"


def _find_alpha(row: Row) -> float | None:
    """The exponent of a row that is plain MFCC or gMFCC, with no other option but GMN."""
    if row.audio or row.frozen:
        return None
    if row.features == "gvts compute-mfcc":
        return 0.0
    plain = re.fullmatch(r"gvts compute-gmfcc(?: --alpha=([\d.]+))?(?: --gmn=false)?", row.features)
    return float(plain[1] or GmfccSettings.alpha) if plain else None


def plot_against_alpha(rows: list[Row], results: dict[str, Result], measure: str) -> Figure | None:
    """Ratios are to the first row. Published ones are dashed."""
    curves: dict[str, dict[float, float]] = defaultdict(dict)
    baseline = max(results[rows[0].name].headline[0], 1e-9)
    for row in rows:
        if (alpha := _find_alpha(row)) is not None:
            curves[f"{row.train} training"][alpha] = results[row.name].headline[0] / baseline
            if "Ratio" in row.published:
                curves[f"{row.train} training{_PUBLISHED}"][alpha] = row.published["Ratio"]
    sweeps = {name: curve for name, curve in curves.items() if len(curve) > 1}
    return _plot_curves(sweeps, "alpha of gMFCC (0 is MFCC)", f"Errors over those of {rows[0].display_name}, {measure}")


def _get_snr_bin(condition: Condition) -> float:
    has_snr = condition.snr not in ("-", "clean")
    return round(float(condition.snr) / _SNR_STEP) * _SNR_STEP if has_snr else math.inf


def plot_against_snr(results: dict[str, Result]) -> Figure | None:
    curves = {}
    for name, result in results.items():
        rates = result.compute_rates_by(_get_snr_bin).items()
        if curve := {snr: rate[0] for snr, rate in rates if isinstance(snr, float) and snr < math.inf}:
            curves[name] = curve
    return _plot_curves(curves, "SNR (dB)", "WER %, all noises and channels")


def _plot_curves(curves: dict[str, dict[float, float]], x_label: str, y_label: str) -> Figure | None:
    if not curves:
        return None
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    axes = figure.subplots()
    series = list(dict.fromkeys(name.removesuffix(_PUBLISHED) for name in curves))
    for name, curve in curves.items():
        marker, colour = divmod(series.index(name.removesuffix(_PUBLISHED)), 10)
        style = f"C{colour}{_MARKERS[marker % len(_MARKERS)]}{'--' if name.endswith(_PUBLISHED) else '-'}"
        axes.plot(*zip(*sorted(curve.items()), strict=True), style, markersize=4, label=name)
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", fontsize="small", ncols=1 + len(curves) // 22)
    return figure
