"""The operations on samples that the simulation modules share. Their spectra are over `HERTZ`."""

import numpy as np
from scipy import fft, signal

from gvts.arrays import Array
from gvts.training.simulation.rng import HERTZ, RATE

HOP = len(HERTZ) - 1
_WINDOW = np.sin(np.pi * (np.arange(2 * HOP) + 0.5) / (2 * HOP)).astype(np.float32)


def compute_stft(samples: Array) -> Array:
    """The frames overlap by half."""
    hops = np.pad(samples, (HOP, HOP + -len(samples) % HOP)).reshape(-1, HOP)
    return fft.rfft(np.hstack([hops[:-1], hops[1:]]) * _WINDOW)


def invert_stft(spectra: Array) -> Array:
    """The result has `HOP` samples for each frame but one."""
    frames = fft.irfft(spectra.astype(np.complex64, copy=False)) * _WINDOW
    return (frames[1:, :HOP] + frames[:-1, HOP:]).ravel()


def smooth_rows(rows: Array, time_constant: float) -> Array:
    """An exponential average over frames, which starts from the first."""
    decay = np.exp(-1 / time_constant)
    return signal.lfilter([1 - decay], [1, -decay], rows, axis=0, zi=decay * rows[:1])[0].astype(np.float32)


def scale_to_rms(samples: Array, level: float) -> Array:
    return samples * np.float32(level / (np.sqrt(samples @ samples / len(samples)) + 1e-20))


def compute_active_rms(speech: Array) -> float:
    """The amplitude of its 10 ms blocks that are not pauses."""
    blocks = speech[: len(speech) // 160 * 160].reshape(-1, 160)
    powers = np.vecdot(blocks, blocks) / 160
    return float(np.sqrt(powers[powers >= 0.04 * powers.mean()].mean())) + 1e-10


def apply_filter(samples: Array, response: Array) -> Array:
    """`response` is an amplitude over `HERTZ`, and delays nothing."""
    size = fft.next_fast_len(len(samples) + len(HERTZ), real=True)
    spectrum = fft.rfft(samples, size)
    spectrum *= np.interp(np.linspace(0, RATE / 2, len(spectrum)), HERTZ, response).astype(np.float32)
    return fft.irfft(spectrum, size)[: len(samples)]


def perturb_speed(samples: Array, speed: float) -> Array:
    """Faster and higher, or slower and lower. Slowing would leave the top empty, so a mirror image fills it."""
    size = fft.next_fast_len(len(samples), real=True)
    target_size = fft.next_fast_len(round(size / speed), real=True)
    spectrum = fft.rfft(samples, size)
    spectrum = np.pad(spectrum, (0, max(target_size // 2 + 1 - len(spectrum), 0)), "reflect")
    return fft.irfft(spectrum, target_size)[: len(samples) * target_size // size]
