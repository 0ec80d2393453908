"""Write the speed benchmark's audio and lists into the current directory.

Usage: workloads.py HOURS [CORPORA]     If HOURS is under 1, the long recordings are shorter by that factor.
"""

import subprocess
import sys
from itertools import cycle
from pathlib import Path

import numpy as np
from scipy import signal

from gvts.audio.resampling import resample
from gvts.audio.scale import round_to_int16
from gvts.audio.wav import encode_wav
from gvts.experiments.corpora import an4, demo
from gvts.experiments.corpora.benchmark import make_evaluation_sets
from gvts.experiments.corpora.noises import generate_noises
from gvts.kaldi.text import write_lines

RATE = 16000
# This also compiles the kernels, so that no timed run does.
PREPARE = """
gvts compute-gmfcc --cepstral-lifter=0 scp:training.scp ark:frames.ark
for tool in compute-{plp,lpcc{," --lp-method=covariance"}} "compensate --method="{network,hmm,gvts2}; do
  gvts $tool scp:one-utterance.scp ark:out.ark
done
gvts enhance scp:one-utterance.scp ark:- | gvts enhance --live ark:- ark:/dev/null
mkdir data && cp corpus.scp data/wav.scp
"""


def write_files(name: str, recordings: list[np.ndarray], rate: int = RATE) -> list[str]:
    Path(name).mkdir()
    for index, samples in enumerate(recordings):
        Path(name, f"{index}.wav").write_bytes(encode_wav(samples, rate))
    return [f"{name}/{index}.wav" for index in range(len(recordings))]


def write_list(name: str, locations: list[str]) -> None:
    write_lines(f"{name}.scp", (f"u{index:06} {location}" for index, location in enumerate(locations)))


def record_array(samples: np.ndarray) -> np.ndarray:
    """Eight channels, through random responses that decay in half a second."""
    responses = np.random.default_rng(0).normal(0, 0.02, (RATE // 2, 8)) * np.logspace(0, -3, RATE // 2)[:, None]
    responses[range(8), range(8)] = 1
    return signal.oaconvolve(samples[:, None], responses, axes=0)[: len(samples)]


def main(hours: float, corpora: Path | None) -> None:
    speech = an4.read_speech(corpora / "an4") if corpora else demo.synthesise()
    noisy = [
        round_to_int16(utterance.samples * 1.0)
        for utterance in make_evaluation_sets(speech["test"], generate_noises(RATE), RATE)
    ]
    count = round(hours * 3600 * RATE / np.mean([len(samples) for samples in noisy]))
    files = [file for _, file in zip(range(count), cycle(write_files("noisy", noisy)))]
    write_list("corpus", files)
    write_list("tenth", files[: count // 10])
    write_list("pipes", [f"cat {file} |" for file in files[: count // 10]])
    write_list("hundredth", files[: count // 100 + 1])
    write_list("one-utterance", files[:1])
    write_files("narrow", [resample(samples, RATE, 8000) for samples in noisy], 8000)
    write_list("8-kHz", [file.replace("noisy", "narrow") for file in files])
    write_list("training", write_files("clean", [utterance.samples for utterance in speech["train"]]))
    minute = round(min(hours, 1) * 15 * RATE) * 4
    write_list("one-hour", write_files("long", [np.resize(np.concatenate(noisy), 60 * minute)]))
    write_list("five-minutes", write_files("stream", [np.resize(np.concatenate(noisy), 5 * minute)]))
    speech_pieces = np.split(np.resize(np.concatenate(noisy), minute), 4)
    write_list("8-channels", write_files("arrays", [record_array(piece) for piece in speech_pieces]))
    write_lines("segments", (f"s{start:04} u000000 {start} {start + 3}" for start in range(0, 60 * minute // RATE, 3)))
    subprocess.run(["bash", "-ec", PREPARE], check=True, stderr=subprocess.DEVNULL)


if __name__ == "__main__":
    main(float(sys.argv[1]), Path(sys.argv[2]) if sys.argv[2:] else None)
