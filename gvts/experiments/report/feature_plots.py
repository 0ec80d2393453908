"""Plots of mel bands, and saving a plot."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from gvts.arrays import Array
from gvts.errors import require
from gvts.features.band_frames import analyse_audio
from gvts.features.settings import BandSettings

DECIBELS_PER_NAT = 10 / np.log(10)  # For each unit of natural-log power.
_FORMATS = "png", "pdf", "svg"


def get_image_format(file: str) -> str:
    kind = Path(file).suffix[1:].lower()
    require(kind in _FORMATS, f"{file} must end in one of {', '.join(_FORMATS)}")
    return kind


def render_figure(figure: Figure, kind: str) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format=kind, dpi=110)
    return content.getvalue()


def plot_bands(panels: dict[str, Array], frame_shift: float = 10) -> Figure:
    """Log bands, all on one scale of colours."""
    first = next(iter(panels.values()))
    low, high = np.percentile(np.array([*panels.values()]) * DECIBELS_PER_NAT, [1, 99.9])
    extent = 0, len(first) * frame_shift / 1000, 0.5, first.shape[1] + 0.5
    figure = Figure(figsize=(11, 2.8), layout="constrained")
    row = figure.subplots(1, len(panels), sharey=True)
    for axes, (title, log_bands) in zip(row, panels.items(), strict=True):
        decibels = log_bands.T * DECIBELS_PER_NAT
        image = axes.imshow(decibels, "magma", origin="lower", aspect="auto", vmin=low, vmax=high, extent=extent)
        axes.set(title=title, xlabel="Time (s)")
    row[0].set_ylabel("Mel band")
    figure.colorbar(image, label="dB")
    return figure


def get_plot_options(rate: float) -> dict[str, Any]:
    return {"num_mel_bins": 40, "high_freq": min(rate / 2, 8000)}


def plot_enhancement(noisy: Array, enhanced: Array, rate: float) -> Figure:
    settings = BandSettings(sample_frequency=rate, **get_plot_options(rate))
    before, after = (analyse_audio(samples, rate, settings, "").log_bands for samples in (noisy, enhanced))
    return plot_bands({"Before": before, "After": after}, settings.frame_shift)
