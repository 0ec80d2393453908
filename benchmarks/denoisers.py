"""Outside denoisers with their default settings, from a table of audio to a table of audio.

Usage: denoisers.py rnnoise|ul-unas|gtcrn|deepfilternet3 <wav-rspecifier> <wav-wspecifier>
They need the `denoisers` extra. UL-UNAS and GTCRN are downloaded from their makers, unless $UL_UNAS and $GTCRN
name checkouts.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from subprocess import PIPE
from typing import Any

import numpy as np
from scipy.signal import resample_poly

from gvts.arrays import Array
from gvts.audio.scale import FULL_SCALE, round_to_int16
from gvts.cli.reading import ReadOptions, Recording
from gvts.cli.recipe.copy_audio import write_audio
from gvts.cli.tool import Tool
from gvts.experiments.corpora.download import Source, download

UL_UNAS = Source(
    "https://github.com/Xiaobin-Rong/ul-unas",
    "00f7c700da43d38347f30a6ccebd86fcbc798e07",
    ("ulunas.py", "checkpoints/model_trained_on_dns3.tar"),
    "8defba4c24c8d8d6caaadf0fa58b48135a14bc14a05ce96c4e000fdddbb3e704",
)
GTCRN = Source(
    "https://github.com/Xiaobin-Rong/gtcrn",
    "3862c44808dca492ea5a8a145d2dc2a1028d08c8",
    ("gtcrn.py", "checkpoints/model_trained_on_dns3.tar", "stream/onnx_models/gtcrn_simple.onnx"),
    "a3cc1326f9a5542ec35e4e876b3871f8e0eb71fdba14cb2830a2ea3730ae6169",
)


def run_rnnoise(samples: Array) -> Array:
    from pyrnnoise import rnnoise

    size = rnnoise.FRAME_SIZE
    delay = 2 * size
    frames = round_to_int16(np.pad(samples * FULL_SCALE, (0, delay + -len(samples) % size))).reshape(-1, size)
    state = rnnoise.create()
    enhanced = np.concatenate([rnnoise.process_mono_frame(state, frame)[0] for frame in frames])
    rnnoise.destroy(state)
    return enhanced[delay:] / FULL_SCALE


def find_checkout(name: str, source: Source) -> Path:
    corpora = Path(__file__).resolve().parents[1] / "work/corpora"
    directory = Path(os.environ.get(name.upper().replace("-", "_")) or corpora / name)
    download(source, directory)
    return directory


@cache
def _load_network(name: str, source: Source, kind: str) -> Any:
    import torch

    directory = find_checkout(name, source)
    sys.path.append(str(directory))
    code, weights, *_ = source.patterns
    network = getattr(import_module(Path(code).stem), kind)().eval().requires_grad_(False)
    network.load_state_dict(torch.load(directory / weights, "cpu", weights_only=True)["model"])
    return network


def run_ul_unas(samples: Array) -> Array:
    import torch

    return _load_network("ul-unas", UL_UNAS, "ULUNAS")(torch.from_numpy(samples)[None])[0].numpy()


def run_gtcrn(samples: Array) -> Array:
    import torch

    frames: dict[str, Any] = {"n_fft": 512, "hop_length": 256, "window": torch.hann_window(512).sqrt()}
    spectra = torch.view_as_real(torch.stft(torch.from_numpy(samples)[None], return_complex=True, **frames))
    enhanced = torch.view_as_complex(_load_network("gtcrn", GTCRN, "GTCRN")(spectra).contiguous())
    return torch.istft(enhanced, length=len(samples), **frames)[0].numpy()


@cache
def _start_deepfilternet3() -> Any:
    return subprocess.Popen([Path(__file__).with_name("deepfilternet3.sh")], stdin=PIPE, stdout=PIPE)


def run_deepfilternet3(samples: Array) -> Array:
    worker = _start_deepfilternet3()
    pickle.dump(samples.tobytes(), worker.stdin)
    worker.stdin.flush()
    return np.frombuffer(pickle.load(worker.stdout), np.float32)


# Each maps float32 samples in [-1, 1] at its own rate to the same, undelayed.
DENOISERS: dict[str, tuple[Callable[[Array], Array], int]] = {
    "rnnoise": (run_rnnoise, 48000),
    "ul-unas": (run_ul_unas, 16000),
    "gtcrn": (run_gtcrn, 16000),
    "deepfilternet3": (run_deepfilternet3, 48000),
}


def denoise_recording(name: str, recording: Recording) -> Recording:
    denoiser, denoiser_rate = DENOISERS[name]
    samples, rate, _ = recording
    enhanced = denoiser(resample_poly(samples / FULL_SCALE, denoiser_rate, rate).astype(np.float32))
    return Recording(resample_poly(enhanced, rate, denoiser_rate)[: len(samples)] * FULL_SCALE, rate)


if __name__ == "__main__":
    run = partial(write_audio, change=partial(denoise_recording, sys.argv[1]))
    Tool(run, "<wav-rspecifier> <wav-wspecifier>", "", (ReadOptions,)).main(sys.argv[1], "a denoiser", sys.argv[2:])
