"""Why gVTS2 gains less on LibriSpeech than on Aurora-4: each candidate cause, on development data.

Usage: paper_gap.py <work-dir> [WORD...]     with local/, gvts and Kaldi on the PATH
It needs the rows MFCC and gMFCC-0.05 of `./run.sh librispeech`. WORD selects the experiments whose names contain it.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import kaldiio
import numpy as np
from edits import RATE, run_command
from scipy import signal

import gvts
from gvts.arrays import Array
from gvts.audio.reading import load_audio
from gvts.audio.scale import FULL_SCALE
from gvts.experiments.corpora.mixing import BENCHMARK_MICROPHONES, build_microphone_filter, create_rng
from gvts.experiments.report.layouts import LAYOUTS
from gvts.experiments.report.results import Reference, Result
from gvts.experiments.report.wer import format_with_interval
from gvts.features.mel import compute_band_edges
from gvts.features.settings import BandSettings
from gvts.kaldi.datadir import read_conditions
from gvts.kaldi.text import read_pairs

LM_WEIGHT = "18"
SEARCH = f"--lm-weights={LM_WEIGHT}", "--search-weight=16", "--beam=12", "--max-active=1500", "--lattices=false"
EASIER_DB = 10


class Mixture(NamedTuple):
    """A development utterance, separated into its parts again."""

    key: str
    has_noise: bool
    samples: Array
    clean: Array
    sections: Array  # The microphone's filter
    noise: Array  # With the microphone's own

    def mix(self) -> Array:
        return signal.sosfilt(self.sections, self.clean) + self.noise


def read_mixtures(data: Path) -> Iterator[Mixture]:
    paths = dict(read_pairs(data / "wav.scp"))
    for key, condition in read_conditions(data).items():
        if condition.group != "R":
            noisy, clean = (
                load_audio(paths[name]).samples[:, 0].astype(float) for name in (key, f"{condition.source}-A")
            )
            filters = [build_microphone_filter(name, RATE) for name in BENCHMARK_MICROPHONES if name in key.split("-")]
            sections = filters[0] if filters else np.array([[1.0, 0, 0, 1, 0, 0]])
            speech = signal.sosfilt(sections, clean)
            noise = noisy - speech * (noisy @ speech) / (speech @ speech)  # A loud mixture was attenuated.
            yield Mixture(key, condition.group in "BD", noisy, clean, sections, noise)


def make_noise_stationary(mixture: Mixture) -> Mixture:
    """Random phases keep the long-term spectrum and the SNR."""
    spectrum = np.fft.rfft(mixture.noise)
    phases = np.exp(2j * np.pi * create_rng(mixture.key).random(len(spectrum)))
    return mixture._replace(noise=np.fft.irfft(spectrum * phases, len(mixture.noise)))


def attenuate_noise(mixture: Mixture) -> Mixture:
    return mixture._replace(noise=mixture.noise / 10 ** (EASIER_DB / 20)) if mixture.has_noise else mixture


def find_true_noise(mixture: Mixture, is_tracked: bool = False) -> dict[str, Any]:
    """The clean set has none, so there the estimate stays."""
    log_bands = gvts.compute_fbank(mixture.noise, RATE, full_scale=FULL_SCALE) if mixture.has_noise else None
    return {"noise": log_bands if is_tracked or log_bands is None else log_bands.mean(axis=0)}


def find_true_channel(mixture: Mixture) -> dict[str, Any]:
    """The microphone's response, times the channel that gVTS2 finds in the clean recording."""
    response = signal.sosfreqz(mixture.sections, compute_band_edges(BandSettings())[1:-1], fs=RATE)[1]
    clean_channel = gvts.estimate(mixture.clean, RATE, method="gvts2", full_scale=FULL_SCALE).channel
    return {"channel": clean_channel + 2 * np.log(np.abs(response))}


class Experiment(NamedTuple):
    get_options: Callable[[Mixture], dict[str, Any]] = lambda _: {}
    change: Callable[[Mixture], Mixture] | None = None


EXPERIMENTS = {
    "The benchmark as it is": Experiment(),
    "Stationary noise of the same spectrum": Experiment(change=make_noise_stationary),
    f"Noise {EASIER_DB} dB lower": Experiment(change=attenuate_noise),
    "The true mean of the noise": Experiment(find_true_noise),
    "The true noise of every 0.25 s": Experiment(partial(find_true_noise, is_tracked=True)),
    "The true channel": Experiment(find_true_channel),
}


def decode_features(features: dict[str, Array], trained: Path, reference: Reference) -> Array:
    """Ave1 and its bootstrap resamples, with the model and graph of that row."""
    with tempfile.TemporaryDirectory() as directory:
        kaldiio.save_ark(f"{directory}/feats.ark", features, f"{directory}/feats.scp")
        run_command("decode.sh", *SEARCH, directory, trained / "model", trained / "graph", directory)
        return Result(reference, Path(directory, f"hyp.{LM_WEIGHT}")).headline


def main(work: Path, words: list[str]) -> None:
    mixtures = list(read_mixtures(work / "data/dev"))
    reference = Reference(work / "data/dev", LAYOUTS["aurora4"])
    print("| With | MFCC | gVTS2 | Ratio |\n|---|--:|--:|--:|")
    for name, (get_options, change) in EXPERIMENTS.items():
        if not any(word in name for word in words or [""]):
            continue
        plain, enhanced = {}, {}
        for mixture in mixtures:
            samples = (change(mixture).mix() if change else mixture.samples) / FULL_SCALE
            plain[mixture.key] = gvts.compute_mfcc(samples, RATE, use_energy=False)
            enhanced[mixture.key] = gvts.compensate(samples, RATE, method="gvts2", **get_options(mixture))
        baseline = decode_features(plain, work / "rows/MFCC", reference)
        rates = decode_features(enhanced, work / "rows/gMFCC-0.05", reference)
        ratio = "{} [{}, {}]".format(*format_with_interval(rates / baseline, ".2f"))
        print(f"| {name} | {baseline[0]:.1f} | {rates[0]:.1f} | {ratio} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
