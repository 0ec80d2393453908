"""Beamformers on two real array clips, each against its close-talking channel.

Usage: real_arrays.py <GSC_beamforming checkout> <distant_speech_recognition checkout>
They are github.com/jgarciagimenez/GSC_beamforming and github.com/kkumatani/distant_speech_recognition.
beamformit.py says how to name that program.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from beamformit import run_beamformit, run_wpe
from scipy import signal

import gvts
from gvts.arrays import Array
from gvts.audio.reading import load_audio
from gvts.audio.scale import FULL_SCALE

RATE = 16000
ADC_HEADER_BYTES = 20
METHODS: dict[str, Callable[[Array], Array]] = {
    "First channel": lambda samples: samples[:, 0],
    "BeamformIt": lambda samples: run_beamformit(samples, RATE)[:, 0],
    "WPE, BeamformIt": lambda samples: run_beamformit(run_wpe(samples), RATE)[:, 0],
    "gvts beamform": lambda samples: gvts.beamform(samples, RATE, full_scale=FULL_SCALE),
}


def load_clips(line_array: Path, kinect: Path) -> Iterator[tuple[Array, Array]]:
    """The array's (samples, channels), and the close-talking (samples,)."""
    stem = line_array / "RETO2016_TOOLS/signals/an103-mtms"
    array, close = (np.fromfile(f"{stem}-{name}.adc", ">i2", offset=ADC_HEADER_BYTES) for name in ("arr4A", "senn4"))
    yield array.reshape(-1, 15).astype(float), close.astype(float)
    directory = kinect / "btk20_src/unit_test/data/CMU/R1/M1005"
    channels = [load_audio(path).samples for path in sorted(directory.glob("KINECT/RAW/segmented/*_c?.wav"))]
    close = load_audio(directory / "CTM/segmented/U1001_1M_16k_b16_sync.wav").samples[:, 0]
    yield np.hstack(channels).astype(float), close.astype(float)


def compute_distance(samples: Array, close: Array) -> float:
    """The RMS difference of the log mel bands in dB, after alignment in time and CMN."""
    lag = signal.correlation_lags(len(close), len(samples))[np.abs(signal.correlate(close, 1.0 * samples)).argmax()]
    aligned = samples[max(-lag, 0) :], close[max(lag, 0) :]
    bands = [gvts.compute_fbank(1.0 * audio, RATE, full_scale=FULL_SCALE) for audio in aligned]
    frame_count = min(map(len, bands))
    return float(10 / np.log(10) * np.sqrt((bands[0][:frame_count] - bands[1][:frame_count]).var(axis=0).mean()))


def main(line_array: Path, kinect: Path) -> None:
    clips = list(load_clips(line_array, kinect))
    print("| Method | 15 channels | Kinect, 4 channels |\n|---|--:|--:|")
    for name, method in METHODS.items():
        print(f"| {name} |", *(f"{compute_distance(method(array), close):.1f} |" for array, close in clips), flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
