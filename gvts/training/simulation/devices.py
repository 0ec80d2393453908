"""What a device's own processing does to a recording: noise suppression, a codec and automatic gain control."""

import numpy as np
from scipy import signal

from gvts.arrays import Array
from gvts.training.simulation.rng import HERTZ, RATE, SimulationRng
from gvts.training.simulation.signals import compute_active_rms, compute_stft, invert_stft, smooth_rows

_BLOCK = RATE // 100
_CODEC_BAND_BINS = 8
_MU = 255


def suppress_noise(noisy: Array, noise: Array, rng: SimulationRng) -> Array:
    """Spectral subtraction that knows the recent spectrum of `noise`. It also removes some weak speech."""
    spectra = compute_stft(noisy)
    noise_power = np.abs(compute_stft(noise)) ** 2
    estimate = rng.uniform(1, 4) * smooth_rows(noise_power, rng.draw_log_uniform(2, 60))
    gains = 1 - estimate / (smooth_rows(np.abs(spectra) ** 2, rng.draw_log_uniform(0.3, 3)) + 1e-6)
    return invert_stft(spectra * np.maximum(gains, rng.draw_gain(-35, -10)))[: len(noisy)]


def apply_codec(samples: Array, rng: SimulationRng) -> Array:
    """Mu-law companding, or a transform codec whose quantiser step follows each band's level."""
    if rng.draw_bernoulli(0.15):
        peak = np.abs(samples).max() * rng.draw_gain(0, 20) + 1e-6
        codes = np.round(127 * np.log1p(_MU / peak * np.abs(samples)) / np.log1p(_MU))
        return (np.sign(samples) * peak / _MU * np.expm1(codes * np.log1p(_MU) / 127)).astype(np.float32)
    spectra = compute_stft(samples)
    bands = spectra[:, :-1].reshape(len(spectra), -1, _CODEC_BAND_BINS)
    levels = np.sqrt((np.abs(bands) ** 2).mean(2, keepdims=True)) + 1e-6
    # A band far below the frame's strongest gets no bits, which leaves a spectral hole.
    steps = np.maximum(levels * rng.uniform(0.5, 2), levels.max(1, keepdims=True) * rng.draw_gain(-65, -35))
    spectra[:, :-1] = (np.round(bands / steps) * steps).reshape(len(spectra), -1)
    return invert_stft(np.where(rng.uniform(5500, 9000) > HERTZ, spectra, 0))[: len(samples)]


def draw_automatic_gain(samples: Array, rng: SimulationRng) -> Array:
    """A gain for each sample, which falls quickly at an onset and recovers slowly."""
    levels = np.pad(samples, (0, -len(samples) % _BLOCK)).reshape(-1, _BLOCK).std(axis=1) / compute_active_rms(samples)
    release = np.arange(len(levels)) / rng.draw_log_uniform(20, 300)
    envelope = np.maximum.accumulate(np.log(levels + rng.draw_gain(-25, -10)) + release) - release
    gains = np.exp(-rng.uniform(0.3, 0.9) * signal.lfilter([0.4], [1, -0.6], envelope))
    return np.interp(np.arange(len(samples)) / _BLOCK, np.arange(len(gains)), gains).astype(np.float32)
