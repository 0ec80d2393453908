"""Adding a microphone and noise to clean speech."""

import zlib
from collections.abc import Callable
from functools import cache

import numpy as np
import scipy  # Its submodules load on first use, which spares `prepare own` a second.

from gvts.arrays import Array

SNR_BAND_HZ = (100, 7000)
SELF_NOISE_DB = 35
QUIET_ROOM_DB = 45
_ACTIVITY_MARGIN = 10 ** (-15.9 / 10)  # The margin of ITU-T P.56.


def _design_butterworth(order: int, hertz: object, kind: str, rate: int) -> Array:
    return scipy.signal.butter(order, hertz, kind, fs=rate, output="sos")


def _design_resonance(hertz: float, quality: float, gain_db: float, rate: int) -> Array:
    peak, poles = scipy.signal.iirpeak(hertz, quality, fs=rate)
    return scipy.signal.tf2sos(poles + (10 ** (gain_db / 20) - 1) * peak, poles)


_MICROPHONES: dict[str, Callable[[int], list[Array]]] = {
    "telephone": lambda rate: [_design_butterworth(4, (300, 3400), "bandpass", rate)],
    "muffled": lambda rate: [_design_butterworth(2, 1200, "lowpass", rate)],
    "thin": lambda rate: [_design_butterworth(2, 900, "highpass", rate), _design_resonance(3000, 1.5, 6, rate)],
    "boxy": lambda rate: [_design_resonance(500, 2, 12, rate), _design_resonance(1800, 1, -10, rate)],
    "distant": lambda rate: [_design_butterworth(1, (200, 2500), "bandpass", rate) * [0.1, 0.1, 0.1, 1, 1, 1]],
    "shrill": lambda rate: [_design_butterworth(1, 400, "highpass", rate), _design_resonance(2600, 0.7, 16, rate)],
}
BENCHMARK_MICROPHONES = ("telephone", "muffled", "thin")
UNSEEN_MICROPHONES = ("boxy", "distant", "shrill")  # Kept out of all training and tuning.


@cache
def build_microphone_filter(name: str, rate: int) -> Array:
    """Second-order sections, shape (sections, 6)."""
    return np.vstack(_MICROPHONES[name](rate))


def create_rng(*names: object) -> np.random.Generator:
    """A generator that depends on these names alone, not on what was drawn before."""
    return np.random.default_rng([zlib.crc32(str(name).encode()) for name in names])


@cache
def _design_snr_filter(rate: int) -> Array:
    low, high = SNR_BAND_HZ
    hertz, kind = ((low, high), "bandpass") if high < rate / 2 else (low, "highpass")
    return _design_butterworth(4, hertz, kind, rate)


def compute_noise_power(noise: Array, rate: int) -> float:
    return float(np.mean(scipy.signal.sosfilt(_design_snr_filter(rate), noise) ** 2))


def compute_active_power(speech: Array, rate: int) -> float:
    """Mean power of the 20 ms blocks that lie within the activity margin of that mean."""
    block = rate // 50
    squares = scipy.signal.sosfilt(_design_snr_filter(rate), speech) ** 2
    powers = np.sort(squares[: len(squares) // block * block].reshape(-1, block).mean(axis=1))[::-1]
    means = np.cumsum(powers) / np.arange(1, len(powers) + 1)
    return float(means[powers >= means * _ACTIVITY_MARGIN][-1])


def draw_noise_at_snr(speech: Array, recording: Array, snr_db: float, rate: int, rng: np.random.Generator) -> Array:
    """A random excerpt of the recording, scaled to be `snr_db` below the speech."""
    start = rng.integers(max(len(recording) - len(speech), 0) + 1)
    excerpt = recording.take(np.arange(start, start + len(speech)), mode="wrap")
    target_power = compute_active_power(speech, rate) / 10 ** (snr_db / 10)
    return excerpt * np.sqrt(target_power / max(compute_noise_power(excerpt, rate), 1e-20))


def apply_microphone(speech: Array, name: str, rate: int, rng: np.random.Generator) -> Array:
    filtered = scipy.signal.sosfilt(build_microphone_filter(name, rate), speech)
    return filtered + draw_noise_at_snr(filtered, rng.standard_normal(len(speech)), SELF_NOISE_DB, rate, rng)


def join_with_pauses(pieces: list[Array], rate: int, rng: np.random.Generator) -> Array:
    """Join trimmed speech with short pauses, over the faint hiss that any real recording has."""
    pauses = rng.uniform(0, 0.1, len(pieces) + 1)
    pauses[[0, -1]] += 0.15
    gaps = [np.zeros(int(seconds * rate)) for seconds in pauses]
    speech = np.concatenate([gaps[0], *(part for pair in zip(pieces, gaps[1:], strict=True) for part in pair)])
    return speech + draw_noise_at_snr(speech, rng.standard_normal(len(speech)), QUIET_ROOM_DB, rate, rng)
