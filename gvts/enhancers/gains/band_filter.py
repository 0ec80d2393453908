"""Gains applied to the spectrum, to give mel bands under any feature settings."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from gvts.arrays import ENERGY_FLOOR, Array
from gvts.enhancers.base import GainStream
from gvts.enhancers.gains.buffer import GainBuffer, split_into_blocks
from gvts.fast_math import F, compute_exp
from gvts.features.band_frames import BandFrames
from gvts.features.bands import BandAnalyser, Bands, concatenate_bands, get_band_analyser, get_bin_analyser
from gvts.features.frame_buffer import KaldiFrameBuffer, Span
from gvts.features.genlog import compute_floored_log
from gvts.features.mel import build_interpolation_matrix, build_mel_filters, compute_bin_frequencies
from gvts.features.settings import BandSettings
from gvts.features.windowing import compute_preemphasis_gain
from gvts.jit import compile_kernel

_MIN_PREEMPHASIS_GAIN = 1e-3  # At 0 Hz it may be zero, which has no inverse.
# Those on which the spectrum of a frame depends
_FRAME_SETTINGS = (
    *("sample_frequency", "frame_length", "frame_shift", "snip_edges", "dither", "remove_dc_offset"),
    *("preemphasis_coefficient", "window_type", "blackman_coeff", "round_to_power_of_two", "spectrum"),
)


@compile_kernel
def _apply_gains(spectrum: Array, log_gains: Array, positions: Array, energy_weights: Array) -> Array:
    """Multiply `spectrum` (bins, frames) by gains (bands, frames), and return the ratio of each frame's energies.

    `positions` has a fractional band index for each bin.
    """
    noisy_energy, enhanced_energy = np.zeros(spectrum.shape[1], F), np.zeros(spectrum.shape[1], F)
    for k in range(len(spectrum)):
        band = min(int(positions[k]), len(log_gains) - 2)
        row = spectrum[k]
        lower = log_gains[band]
        upper = log_gains[band + 1]
        fraction = positions[k] - F(band)
        weight = energy_weights[k]
        for t in range(len(row)):
            noisy_energy[t] += weight * row[t]
            row[t] *= compute_exp(lower[t] + fraction * (upper[t] - lower[t]))
            enhanced_energy[t] += weight * row[t]
    return enhanced_energy / (noisy_energy + F(ENERGY_FLOOR))


class _WeightedAnalyser:
    def __init__(self, gain_bands: BandSettings, settings: BandSettings) -> None:
        hertz = compute_bin_frequencies(settings)
        self._bands = get_band_analyser(settings)
        self._bins = get_bin_analyser(settings)
        self._positions = np.arange(gain_bands.num_mel_bins, dtype=F) @ build_interpolation_matrix(gain_bands, hertz)
        preemphasis = np.maximum(compute_preemphasis_gain(settings, hertz), _MIN_PREEMPHASIS_GAIN)
        self._energy_weights = (1 / preemphasis if settings.raw_energy else np.ones_like(hertz)).astype(np.float32)

    def analyse_span(self, span: Span, log_gains: Array) -> Bands:
        """With gains of 1, this gives the plain bands and energy."""
        spectrum = self._bins.analyse_span(span)
        power, energy = self.apply_gains(spectrum, log_gains)
        if self._bands.settings.spectrum != "periodogram":  # Its bands are reduced as those of the periodogram are.
            power *= self._bands.analyse_span(span).power / (self._bands.apply_filters(spectrum.power) + ENERGY_FLOOR)
        return Bands(power, energy)

    def apply_gains(self, spectrum: Bands, log_gains: Array) -> Bands:
        """From the periodogram (frames, bins) to mel bands. The energy is reduced by the same ratio as the bins."""
        enhanced = spectrum.power.T.copy()
        energy_ratio = _apply_gains(enhanced, log_gains.T.copy(), self._positions, self._energy_weights)
        return Bands(self._bands.apply_filters(enhanced.T), spectrum.energy * energy_ratio)


_get_analyser = lru_cache(maxsize=64)(_WeightedAnalyser)


class BandFilter:
    """Takes samples in chunks of any size, and returns the frames that are ready."""

    def __init__(self, gain_stream: GainStream, settings: BandSettings, seed: str) -> None:
        filter_type = _SharedFrameFilter if _has_same_frames(gain_stream.analysis, settings) else _SeparateFrameFilter
        self._filter = filter_type(gain_stream, settings, seed)
        self._no_bands = Bands(np.empty((0, settings.num_mel_bins), np.float32), np.empty(0, np.float32))

    def process(self, samples: Array, is_last: bool) -> BandFrames:
        parts = [self._filter.process(*block) for block in split_into_blocks(samples, is_last)]
        power, energy = concatenate_bands([part for part in parts if part] or [self._no_bands])
        return BandFrames(compute_floored_log(power), energy, np.ones(len(energy), bool))


class _SeparateFrameFilter:
    """For any frames. The gains are interpolated to them."""

    def __init__(self, gain_stream: GainStream, settings: BandSettings, seed: str) -> None:
        # The enhancer's input is always dithered. With --dither=0, the seed must still have no effect.
        self._gains = GainBuffer(gain_stream, settings.sample_frequency, seed if settings.dither else "")
        self._frames = KaldiFrameBuffer(settings, seed)
        self._analyser = _get_analyser(gain_stream.analysis, settings)

    def process(self, samples: Array, is_last: bool) -> Bands | None:
        self._frames.append_samples(samples)
        self._gains.append_samples(samples, is_last)
        end = self._frames.count_final_frames()
        if not is_last:
            end = min(end, self._gains.count_ready_frames(self._frames))
        if end <= self._frames.next_frame:
            return None
        log_gains = self._gains.read_gains(self._frames, end)
        return self._analyser.analyse_span(self._frames.read_span(end), log_gains)


@lru_cache(maxsize=64)
def _has_same_frames(analysis: BandSettings, settings: BandSettings) -> bool:
    is_plain = analysis.snip_edges and analysis.spectrum == "periodogram"
    return is_plain and all(getattr(analysis, name) == getattr(settings, name) for name in _FRAME_SETTINGS)


@lru_cache(maxsize=16)
def _get_joint_analyser(analysis: BandSettings, settings: BandSettings) -> BandAnalyser:
    """Its bands are those of `analysis`, and then the bins of the periodogram."""
    filters = np.vstack([build_mel_filters(analysis), np.eye(settings.fft_size // 2, dtype=np.float32)])
    return BandAnalyser(replace(analysis, raw_energy=settings.raw_energy), filters)


class _SharedFrameFilter:
    """For the frames that the enhancer reads, which are Kaldi's default ones. One transform then serves both."""

    def __init__(self, gain_stream: GainStream, settings: BandSettings, seed: str) -> None:
        self._gain_stream = gain_stream
        self._frames = KaldiFrameBuffer(settings, seed)
        self._joint_analyser = _get_joint_analyser(gain_stream.analysis, settings)
        self._analyser = _get_analyser(gain_stream.analysis, settings)
        self._pending: list[Bands] = []  # The spectra whose gains are not ready

    def process(self, samples: Array, is_last: bool) -> Bands | None:
        band_count = self._gain_stream.analysis.num_mel_bins
        self._frames.append_samples(samples)
        if (end := self._frames.count_complete_frames()) > self._frames.next_frame:
            power, energy = self._joint_analyser.analyse_span(self._frames.read_span(end))
            log_bands = compute_floored_log(power[:, :band_count])
            self._pending.append(Bands(power[:, band_count:], energy))
        elif is_last and end:
            log_bands = np.empty((0, band_count), np.float32)
        else:
            return None
        if not (gains := self._gain_stream.process(log_bands, is_last)):
            return None
        log_gains = np.concatenate(gains)
        power, energy = concatenate_bands(self._pending)
        self._pending = [Bands(power[len(log_gains) :], energy[len(log_gains) :])]
        return self._analyser.apply_gains(Bands(power[: len(log_gains)], energy[: len(log_gains)]), log_gains)
