"""Whisper's errors with one of four channels faulty, over those with that channel removed.

Usage: array_faults.py <data-dir>     such as work/librispeech/data/array_test. It needs the `recognisers` extra.
"""

import sys
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import torch
from recognisers import RATE, compute_error_rates, load_recogniser

import gvts
from gvts.arrays import Array
from gvts.audio.reading import load_audio
from gvts.audio.scale import FULL_SCALE, round_to_int16
from gvts.experiments.corpora.array_faults import FAULTS
from gvts.experiments.corpora.mixing import create_rng
from gvts.experiments.report.wer import format_with_interval
from gvts.kaldi.text import read_pairs


@cache
def transcribe_samples(content: bytes) -> str:
    """Where the faulty channel is left out, the audio repeats."""
    return load_recogniser("whisper-base")[0]([np.frombuffer(content, np.int16)])[0]


def measure_errors(data: Path, arrays: dict[str, Array], fault: str | None) -> Array:
    hypotheses = {}
    for index, (key, array) in enumerate(arrays.items()):
        channels = list(array.T)
        samples = channels.pop(index % 4)
        if fault:
            channels.insert(index % 4, FAULTS[fault](samples, create_rng(key, fault)))
        output = gvts.beamform(np.column_stack(channels), RATE, full_scale=FULL_SCALE)
        hypotheses[key] = transcribe_samples(round_to_int16(output).tobytes())
    return compute_error_rates(data, hypotheses, load_recogniser("whisper-base")[1])


def main(data: Path) -> None:
    torch.set_grad_enabled(False)
    warnings.simplefilter("ignore", UserWarning)
    arrays = {key: 1.0 * load_audio(path).samples for key, path in read_pairs(data / "wav.scp") if "4-diffuse" in key}
    baseline = measure_errors(data, arrays, None)
    print(f"| Fault | WER % | Ratio |\n|---|--:|--:|\n| The channel is removed | {baseline[0]:.1f} | |")
    for fault in FAULTS:
        rates = measure_errors(data, arrays, fault)
        ratio = "{} [{}, {}]".format(*format_with_interval(rates / baseline, ".2f"))
        print(f"| {fault} | {rates[0]:.1f} | {ratio} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
