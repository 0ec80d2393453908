"""The figures of the paper's slides, drawn from clean speech to which pink noise and a microphone are added."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure
from scipy import signal, stats

from gvts.arrays import Array
from gvts.enhancers.vts.enhancer import Gvts2Options
from gvts.enhancers.vts.phase import compute_phase_factors
from gvts.experiments.corpora.mixing import build_microphone_filter, create_rng, draw_noise_at_snr
from gvts.experiments.corpora.noises import generate_noises
from gvts.experiments.report.feature_plots import DECIBELS_PER_NAT, plot_bands
from gvts.features.band_frames import BandFrames, analyse_audio
from gvts.features.genlog import apply_genlog, invert_genlog
from gvts.features.mel import compute_band_edges
from gvts.features.settings import BandSettings
from gvts.front_end import FeatureFrontEnd, FrontEndSettings

_ALPHAS = 0, 0.05, 0.075, 0.1, 0.2
_SNR_DB = 10
_CHANNEL_SNRS_DB = (30, 15, 5)
_ITERATION_COUNTS = 1, 2, 3, 10
_MICROPHONE = "thin"


class FeaturePlotter:
    def __init__(self, speech: Sequence[Array], settings: FrontEndSettings[BandSettings]) -> None:
        """`speech` is at the model's rate."""
        self._speech = speech
        self._front_end_settings = settings
        self._settings = settings.model.settings
        self._rate = round(self._settings.sample_frequency)
        self._noise = generate_noises(self._rate, seconds=10)["pink"]
        self._centres = compute_band_edges(self._settings)[1:-1]

    def _add_noise(self, samples: Array, snr_db: float) -> Array:
        return samples + draw_noise_at_snr(samples, self._noise, snr_db, self._rate, create_rng(len(samples)))

    def _analyse(self, samples: Array) -> BandFrames:
        return analyse_audio(samples, self._rate, self._settings, "")

    def plot_bands(self) -> Figure:
        clean = min(self._speech, key=lambda samples: abs(len(samples) - 3 * self._rate))
        noisy = self._add_noise(clean, _SNR_DB)
        frames, estimate, _ = FeatureFrontEnd(self._front_end_settings).enhance_audio(noisy, self._rate, seed="")
        panels = {
            "Clean": self._analyse(clean).log_bands,
            f"With pink noise at {_SNR_DB} dB": self._analyse(noisy).log_bands,
            # A VTS method removes the channel, and with it the level.
            "Compensated": estimate.speech + estimate.channel[0] if estimate else frames.log_bands,
        }
        return plot_bands(panels, self._settings.frame_shift)

    def plot_histograms(self) -> Figure:
        band = len(self._centres) // 3
        values = np.concatenate([bands[valid_mask, band] for bands, _, valid_mask in map(self._analyse, self._speech)])
        figure = Figure(figsize=(11, 2.8), layout="constrained")
        for axes, alpha in zip(figure.subplots(1, len(_ALPHAS)), _ALPHAS, strict=True):
            compressed = apply_genlog(values.astype(float), alpha)
            axes.hist(compressed, 50)
            shape = f"skewness {stats.skew(compressed):.2f}\nexcess kurtosis {stats.kurtosis(compressed):.2f}"
            axes.set(title=f"alpha = {alpha}" if alpha else "log", xlabel=shape, yticks=[])
        figure.suptitle(f"The band at {self._centres[band]:.0f} Hz, {len(values)} frames", fontsize="medium")
        return figure

    def _estimate_channel(self, utterances: list[BandFrames], options: Gvts2Options) -> Array:
        settings = replace(self._front_end_settings, method="gvts2", method_options=options, applies_gains=False)
        front_end = FeatureFrontEnd(settings)
        estimates = filter(None, (front_end.enhance_bands(frames).estimate for frames in utterances))
        return np.mean([estimate.channel[0] for estimate in estimates], axis=0)

    def plot_channel(self) -> Figure:
        sections = build_microphone_filter(_MICROPHONE, self._rate)
        true_db = 20 * np.log10(np.abs(signal.sosfreqz(sections, self._centres, fs=self._rate)[1]))
        filtered = [signal.sosfilt(sections, clean) for clean in self._speech]
        panels = {
            f"SNR {snr_db} dB": (true_db, [self._analyse(self._add_noise(samples, snr_db)) for samples in filtered])
            for snr_db in _CHANNEL_SNRS_DB
        }
        return self._plot_channel_panels(panels, f"Gain (dB), mean of {len(self._speech)} utterances")

    def plot_recorded_channel(self, pairs: dict[str, tuple[Array, Array]]) -> Figure:
        """As on the slides: each pair is one utterance in sets A and C, and the true channel is their ratio."""
        alpha = self._settings.alpha
        panels = {}
        for key, pair in pairs.items():
            clean, filtered = (self._analyse(samples[: min(map(len, pair))]) for samples in pair)
            mean_ratio = apply_genlog(filtered.log_bands - clean.log_bands, alpha).mean(axis=0)
            panels[key] = invert_genlog(mean_ratio, alpha) * DECIBELS_PER_NAT, [filtered]
        return self._plot_channel_panels(panels, "Gain (dB) of set C over set A")

    def _plot_channel_panels(self, panels: dict[str, tuple[Array, list[BandFrames]]], label: str) -> Figure:
        """Each panel has its true channel in dB, and the utterances to estimate it from."""
        figure = Figure(figsize=(11, 5.5), layout="constrained")
        grid = figure.subplots(2, len(panels), sharex=True, sharey=True, squeeze=False)
        for column, (title, (true_db, utterances)) in zip(grid.T, panels.items(), strict=True):
            for axes, start in zip(column, ("unit", "mean"), strict=True):
                axes.plot(self._centres, true_db, "k--", label="target")
                for count in _ITERATION_COUNTS:
                    options = Gvts2Options(channel_start=start, channel_iterations=count)
                    channel_db = self._estimate_channel(utterances, options) * DECIBELS_PER_NAT
                    axes.plot(self._centres, channel_db, label=f"iteration {count}")
                axes.set(title=f"{title}\n--channel-start={start}", xscale="log")
                axes.grid(alpha=0.3)
        figure.supxlabel("Frequency (Hz)")
        figure.supylabel(label)
        figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside right upper")
        return figure

    def plot_phase(self) -> Figure:
        factors = np.vstack([compute_phase_factors(clean, self._noise, self._settings) for clean in self._speech])
        figure = Figure(figsize=(11, 2.8), layout="constrained")
        grid = np.linspace(-1, 1, 200)
        *histograms, variance_axes = figure.subplots(1, 4)
        for axes, band in zip(histograms, (0, len(self._centres) // 2, -1), strict=True):
            axes.hist(factors[:, band], 50, range=(-1, 1), density=True)
            axes.plot(grid, stats.norm.pdf(grid, 0, factors[:, band].std()), "k--")
            axes.set(title=f"The band at {self._centres[band]:.0f} Hz", xlabel="Phase factor", yticks=[])
        variance_axes.plot(self._centres, factors.var(axis=0), marker="o", markersize=3)
        variance_axes.set(title="Its variance", xlabel="Frequency (Hz)", ylim=(0, None))
        return figure
