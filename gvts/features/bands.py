"""Mel-band energies from the periodogram, an all-pole spectrum or the product spectrum."""

from dataclasses import asdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gvts.arrays import ENERGY_FLOOR, Array
from gvts.features import kernels
from gvts.features.allpole import AllPole
from gvts.features.frame_buffer import Span, split_into_spans
from gvts.features.lpc import Prior, fit_linear_prediction
from gvts.features.mel import build_mel_filters
from gvts.features.settings import BandSettings, FbankSettings, PredictionSettings
from gvts.features.windowing import build_kernel_arguments, build_window, extract_windowed_frames

_PRODUCT_FLOOR = 0.01  # Relative to the band's power, as group delay can be negative.


class Bands(NamedTuple):
    power: Array  # (frames, bands), linear
    energy: Array  # (frames,), linear


def concatenate_bands(parts: list[Bands]) -> Bands:
    return parts[0] if len(parts) == 1 else Bands(*map(np.concatenate, zip(*parts, strict=True)))


def fit_all_pole(frames: Array, settings: PredictionSettings, *, use_prior: bool) -> AllPole:
    prior = Prior(settings.lp_precision, settings.lp_gain_shape, settings.lp_gain_scale)
    model = fit_linear_prediction(frames, settings.lp_order, settings.lp_method, prior if use_prior else None)
    return model._replace(gain=np.maximum(model.gain, ENERGY_FLOOR**0.5))


def _build_delay_ramp(frames: Array) -> Array:
    return np.linspace(0, 2, frames.shape[-1], dtype=frames.dtype)


def compute_product_spectrum(frames: Array, fft_size: int) -> tuple[Array, Array]:
    """Return (power times group delay, power), each (frames, bins). Delay is in units of half a frame."""
    plain, ramped = (np.fft.rfft(frames * factor, fft_size) for factor in (1, _build_delay_ramp(frames)))
    return plain.real * ramped.real + plain.imag * ramped.imag, plain.real**2 + plain.imag**2


class BandAnalyser:
    def __init__(self, settings: BandSettings, filters: Array | None = None) -> None:
        """`filters` (bands, bins below Nyquist) replace the mel filters."""
        self.settings = settings
        self._window = build_window(settings)
        self._filters = build_mel_filters(settings) if filters is None else filters
        self._use_power = settings.use_power if isinstance(settings, FbankSettings) else True
        bin_count = settings.fft_size // 2
        self._is_product = settings.spectrum == "product" and self._use_power
        self._uses_kernel = (settings.spectrum == "periodogram" or self._is_product) and bin_count.bit_count() == 1
        angles = np.pi * np.arange(bin_count) / bin_count
        twiddles = np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)
        bit_reversed = np.array([int(f"{k:0{bin_count.bit_length() - 1}b}"[::-1], 2) for k in range(bin_count)])
        supports = [(bins[0], bins[-1] + 1) if len(bins) else (0, 0) for bins in map(np.flatnonzero, self._filters)]
        self._tables = twiddles, bit_reversed, self._use_power, self._filters, np.array(supports)

    def analyse_utterance(self, samples: Array, seed: str = "") -> Bands:
        """`samples` have passed `validate_and_resample`."""
        return concatenate_bands([self.analyse_span(span) for span in split_into_spans(samples, self.settings, seed)])

    def analyse_span(self, span: Span) -> Bands:
        if not self._uses_kernel:
            frames, energy = extract_windowed_frames(span, self.settings, self._window)
            return Bands(self._analyse_frames(frames), energy)
        bands = self._run_kernel(span, self._window)
        if not self._is_product:
            return bands
        # Re(G conj F) = (|F + G|^2 - |F - G|^2) / 4, and F + G and F - G are transforms under other windows.
        ramp = _build_delay_ramp(self._window)
        plus, minus = (self._run_kernel(span, self._window * factor).power for factor in (1 + ramp, 1 - ramp))
        return Bands(np.maximum((plus - minus) / 4, _PRODUCT_FLOOR * bands.power), bands.energy)

    def _run_kernel(self, span: Span, window: Array) -> Bands:
        arguments = build_kernel_arguments(span, self.settings, window)
        energy = arguments[-1].ravel()
        power = np.zeros((len(self._filters), len(energy)), np.float32)
        kernels.compute_mel_bands(*arguments, *self._tables, power)
        return Bands(power.T[: span.frame_count], energy[: span.frame_count])

    def apply_filters(self, power: Array) -> Array:
        """To a spectrum (frames, bins). A bin at Nyquist is left out."""
        power = power[:, : self._filters.shape[1]].astype(np.float32, copy=False)
        return (power if self._use_power else np.sqrt(power.clip(0))) @ self._filters.T

    def _analyse_frames(self, frames: Array) -> Array:
        kind = self.settings.spectrum
        size = self.settings.fft_size
        if kind == "periodogram":
            return self.apply_filters(np.abs(np.fft.rfft(frames, size)) ** 2)
        if kind == "product":
            product, power = map(self.apply_filters, compute_product_spectrum(frames, size))
            return np.maximum(product, _PRODUCT_FLOOR * power)
        # The periodogram sums over the frame, whereas the model gives the power of one sample.
        spectrum = fit_all_pole(frames, self.settings, use_prior=kind == "lp-map").spectrum(size) * frames.shape[1]
        # A pole on the unit circle has an infinite peak, but no bin can exceed the frame's power.
        return self.apply_filters(np.minimum(spectrum, size * np.vecdot(frames, frames)[:, None]))


get_band_analyser = lru_cache(maxsize=64)(BandAnalyser)


@lru_cache(maxsize=8)
def get_bin_analyser(settings: BandSettings) -> BandAnalyser:
    """An analyser whose bands are the periodogram's bins below Nyquist."""
    periodogram_settings = BandSettings.from_values({**asdict(settings), "spectrum": "periodogram"})
    return BandAnalyser(periodogram_settings, np.eye(settings.fft_size // 2, dtype=np.float32))
