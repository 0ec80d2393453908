"""Beamformers on real array clips, each against its close-talking channel.

Usage: real_arrays.py <directory of the 15-channel clips> <distant_speech_recognition checkout>
The first is macros/signals of github.com/sergiozc/multichannel-signal-enhancement, and the second is from
github.com/kkumatani. beamformit.py says how to name that program.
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


def load_clips(line_array: Path, kinect: Path) -> Iterator[tuple[str, Array, Array]]:
    """A name, the array's (samples, channels), and the close-talking (samples,)."""
    for path in sorted(line_array.glob("*-arr4A.adc")):
        paths = path, path.with_name(path.name.replace("arr4A", "senn4"))
        array, close = (np.fromfile(name, ">i2", offset=ADC_HEADER_BYTES).astype(float) for name in paths)
        yield f"`{path.name[:5]}`, 15 channels", array.reshape(-1, 15), close
    directory = kinect / "btk20_src/unit_test/data/CMU/R1/M1005"
    channels = [load_audio(path).samples for path in sorted(directory.glob("KINECT/RAW/segmented/*_c?.wav"))]
    close = load_audio(directory / "CTM/segmented/U1001_1M_16k_b16_sync.wav").samples[:, 0]
    yield "Kinect, 4 channels", np.hstack(channels).astype(float), close.astype(float)


def compute_distance(samples: Array, close: Array) -> float:
    """The RMS difference of the log mel bands in dB, after alignment in time and CMN."""
    lag = signal.correlation_lags(len(close), len(samples))[np.abs(signal.correlate(close, 1.0 * samples)).argmax()]
    aligned = samples[max(-lag, 0) :], close[max(lag, 0) :]
    bands = [gvts.compute_fbank(1.0 * audio, RATE, full_scale=FULL_SCALE) for audio in aligned]
    frame_count = min(map(len, bands))
    return float(10 / np.log(10) * np.sqrt((bands[0][:frame_count] - bands[1][:frame_count]).var(axis=0).mean()))


def main(line_array: Path, kinect: Path) -> None:
    print("| Clip |", " | ".join(METHODS), "|\n|---" + "|--:" * len(METHODS) + "|")
    for name, array, close in load_clips(line_array, kinect):
        print(f"| {name} |", *(f"{compute_distance(run(array), close):.1f} |" for run in METHODS.values()), flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
