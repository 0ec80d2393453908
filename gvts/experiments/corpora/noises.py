"""Noise to mix in: field recordings, babble, and generated noise."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy

from gvts.arrays import Array
from gvts.errors import GvtsError, require
from gvts.experiments.corpora.mixing import compute_active_power, create_rng

Noises = dict[str, Array]

BERLIN_FILES = {
    "traffic": "1CDCDA78-CA1D-449C-8294-E7C748BCAE99.m4a",
    "tram_stop": "0619B0AD-7F6A-4CAB-BCCB-ABE0D71F43A9.m4a",
    "ice_rink": "5B6DDD39-911B-4EDB-A227-46887E497740.wav",
    "windy_street": "A7B4879B-6791-4E01-B612-F8F60193BC66.wav",
    "market": "64710754-D31E-453D-9BDA-F66386AA6731.wav",
}
# The splits of a noise recording are disjoint.
_PARTS = {"train": (0.0, 0.3), "dev": (0.3, 0.6), "test": (0.6, 1.0)}
_BABBLE_TALKERS = 8
_BABBLE_SECONDS = 120


def read_noise(path: Path, rate: int) -> Array:
    """Decode anything that FFmpeg reads to mono at this rate."""
    import av

    resampler = av.AudioResampler("flt", "mono", rate)
    try:
        with av.open(str(path)) as file:
            require(file.streams.audio, f"{path} holds no audio")
            blocks = [block for frame in (*file.decode(audio=0), None) for block in resampler.resample(frame)]
    except av.FFmpegError as error:
        raise GvtsError(f"cannot decode {path}: {error.strerror}") from None
    return np.concatenate([block.to_ndarray()[0] for block in blocks])


def load_berlin_noises(corpus: Path, rate: int) -> Noises:
    return {name: read_noise(corpus / "audio" / file, rate) for name, file in BERLIN_FILES.items()}


def load_noise_directory(directory: Path, rate: int) -> Noises:
    files = sorted(path for path in directory.iterdir() if path.is_file() and not path.name.startswith("."))
    require(files, f"{directory} holds no noise recordings")
    return {f"noise{number}": read_noise(path, rate) for number, path in enumerate(files, 1)}


def select_noise_split(noises: Noises, part: str) -> Noises:
    start, end = _PARTS[part]
    return {name: noise[int(start * len(noise)) : int(end * len(noise))] for name, noise in noises.items()}


def make_babble(speech: Sequence[Array], rate: int) -> Array:
    """Several talkers at once, each a chain of random utterances at one level."""
    rng = create_rng("babble")
    mixture = np.zeros(_BABBLE_SECONDS * rate)
    for _ in range(_BABBLE_TALKERS):
        position = 0
        while position < len(mixture):
            utterance = speech[int(rng.integers(len(speech)))]
            region = mixture[position : position + len(utterance)]
            region += utterance[: len(region)] / np.sqrt(compute_active_power(utterance, rate))
            position += len(utterance)
    return mixture


def generate_noises(rate: int, seconds: int = 60) -> Noises:
    rng = create_rng("generated")
    time = np.arange(seconds * rate) / rate

    def draw_coloured_noise(slope: float) -> Array:
        hertz = np.fft.rfftfreq(len(time), 1 / rate)
        noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(len(time))) * (hertz + 50) ** (-slope / 2))
        return noise / noise.std()

    return {
        "hiss": draw_coloured_noise(0),
        "pink": draw_coloured_noise(1),
        "rumble": draw_coloured_noise(2),
        "surf": draw_coloured_noise(1) * (1.3 + np.sin(2 * np.pi * 0.4 * time)),
        "hum": scipy.signal.sawtooth(2 * np.pi * 100 * time) + 0.2 * draw_coloured_noise(1),
    }
