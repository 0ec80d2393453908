"""Why gMFCC and gVTS2 gain less on LibriSpeech than on Aurora-4: each candidate cause, on development data.

Usage: paper_gap.py <work-dir> gMFCC|gVTS2 [WORD...]     with local/, gvts and Kaldi on the PATH
It needs the rows MFCC and gMFCC-0.05 of `./run.sh librispeech`. WORD selects the experiments whose names contain it.
"""

import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from edits import RATE, add_pauses, run_command
from scipy import signal

import gvts
from gvts.arrays import Array
from gvts.audio.reading import load_audio
from gvts.audio.scale import FULL_SCALE
from gvts.experiments.corpora.mixing import (
    BENCHMARK_MICROPHONES,
    build_microphone_filter,
    compute_active_power,
    create_rng,
)
from gvts.experiments.report.layouts import LAYOUTS
from gvts.experiments.report.results import Reference, Result
from gvts.experiments.report.wer import format_with_interval
from gvts.features.mel import compute_band_edges
from gvts.features.settings import BandSettings
from gvts.files.outputs import Outputs
from gvts.kaldi.datadir import Utterance, read_conditions, read_speakers, write_data_dir
from gvts.kaldi.tables import TableWriter
from gvts.kaldi.text import read_pairs, read_transcripts

LM_WEIGHT = "18"
SEARCH = f"--lm-weights={LM_WEIGHT}", "--search-weight=16", "--beam=12", "--max-active=1500", "--lattices=false"
BACK_END = "--leaves=1200", "--gaussians=10000", "--passes=16"
EXTRA_PAUSE_SECONDS = 0.5
EASIER_DB = 10
SPEECH_LEVEL_DB = -26  # Of active speech, below full scale


class Mixture(NamedTuple):
    """A development utterance, separated into its parts again."""

    utterance: Utterance
    clean: Array
    sections: Array  # The microphone's filter
    noise: Array  # With the microphone's own

    @property
    def has_noise(self) -> bool:
        return self.utterance.condition.group in "BD"

    def mix(self) -> Array:
        return signal.sosfilt(self.sections, self.clean) + self.noise


def read_mixtures(data: Path) -> Iterator[Mixture]:
    paths = dict(read_pairs(data / "wav.scp"))
    text = read_transcripts(data / "text")
    speakers = read_speakers(data)
    for key, condition in read_conditions(data).items():
        if condition.group != "R":
            noisy, clean = (
                load_audio(paths[name]).samples[:, 0].astype(float) for name in (key, f"{condition.source}-A")
            )
            filters = [build_microphone_filter(name, RATE) for name in BENCHMARK_MICROPHONES if name in key.split("-")]
            sections = filters[0] if filters else np.array([[1.0, 0, 0, 1, 0, 0]])
            speech = signal.sosfilt(sections, clean)
            noise = noisy - speech * (noisy @ speech) / (speech @ speech)  # A loud mixture was attenuated.
            yield Mixture(Utterance(key, speakers[key], text[key], noisy, condition), clean, sections, noise)


def extend_pauses(mixture: Mixture) -> Mixture:
    clean = add_pauses(mixture.clean, create_rng(mixture.utterance.key), EXTRA_PAUSE_SECONDS)
    return mixture._replace(clean=clean, noise=np.pad(mixture.noise, (len(clean) - len(mixture.clean)) // 2, "reflect"))


def make_noise_stationary(mixture: Mixture) -> Mixture:
    """Random phases keep the long-term spectrum and the SNR."""
    spectrum = np.fft.rfft(mixture.noise)
    phases = np.exp(2j * np.pi * create_rng(mixture.utterance.key).random(len(spectrum)))
    return mixture._replace(noise=np.fft.irfft(spectrum * phases, len(mixture.noise)))


def attenuate_noise(mixture: Mixture) -> Mixture:
    return mixture._replace(noise=mixture.noise / 10 ** (EASIER_DB / 20)) if mixture.has_noise else mixture


def compute_level_gain(clean: Array) -> float:
    return float(FULL_SCALE * 10 ** (SPEECH_LEVEL_DB / 20) / np.sqrt(compute_active_power(clean, RATE)))


def equalise_level(mixture: Mixture) -> Mixture:
    gain = compute_level_gain(mixture.clean)
    return mixture._replace(clean=gain * mixture.clean, noise=gain * mixture.noise)


def make_noise_lower_and_stationary(mixture: Mixture) -> Mixture:
    return attenuate_noise(make_noise_stationary(mixture))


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
    cmvn: str = "mean"
    has_one_level: bool = False  # In training too. MFCCs with CMN do not depend on the level.


SHARED_EXPERIMENTS = {
    "The benchmark as it is": Experiment(),
    "Stationary noise of the same spectrum": Experiment(change=make_noise_stationary),
    f"Noise {EASIER_DB} dB lower": Experiment(change=attenuate_noise),
    "Stationary noise, and that much lower": Experiment(change=make_noise_lower_and_stationary),
}
EXPERIMENTS = {
    "gMFCC": {
        **SHARED_EXPERIMENTS,
        "One level for all speech": Experiment(has_one_level=True),
        "All three": Experiment(change=make_noise_lower_and_stationary, has_one_level=True),
    },
    "gVTS2": {
        **SHARED_EXPERIMENTS,
        "The true mean of the noise": Experiment(find_true_noise),
        "The true noise of every 0.25 s": Experiment(partial(find_true_noise, is_tracked=True)),
        "The tracking estimate of the noise": Experiment(lambda _: {"noise_estimator": "tracking"}),
        "The true channel": Experiment(find_true_channel),
        "The phase factor's variance": Experiment(lambda _: {"phase_variance": True}),
        f"Pauses longer by {EXTRA_PAUSE_SECONDS} s at each end": Experiment(change=extend_pauses),
        "Variance normalisation in the back end": Experiment(cmvn="variance"),
        "CMN by speaker in the back end": Experiment(cmvn="speaker"),
    },
}


def write_features(directory: Path, features: Iterable[tuple[str, Array]]) -> None:
    with Outputs() as outputs:
        writer = TableWriter(f"ark,scp:{directory}/feats.ark,{directory}/feats.scp", outputs)
        for key, matrix in features:
            writer.write(key, matrix)


class Runner:
    def __init__(self, work: Path, scratch: Path) -> None:
        self._work = work
        self._scratch = scratch
        self.mixtures = list(read_mixtures(work / "data/dev"))
        write_data_dir(scratch / "dev", (mixture.utterance for mixture in self.mixtures), RATE)
        self._reference = Reference(scratch / "dev", LAYOUTS["aurora4"])
        self.score_mfcc = cache(self._score_mfcc)
        self._get_back_end = cache(self._train_back_end)

    def _write_equal_level_features(self) -> Path:
        directory = Path(tempfile.mkdtemp(dir=self._scratch))
        data = self._work / "data/train_clean"
        (directory / "text").symlink_to(data / "text")
        audio = ((key, load_audio(path).samples[:, 0].astype(float)) for key, path in read_pairs(data / "wav.scp"))
        scaled = ((key, samples * compute_level_gain(samples) / FULL_SCALE) for key, samples in audio)
        write_features(directory, ((key, gvts.compute_gmfcc(samples, RATE, seed=key)) for key, samples in scaled))
        return directory

    def _train_back_end(self, row: str, cmvn: str, has_one_level: bool) -> Path:
        if cmvn == "mean" and not has_one_level:
            return self._work / "rows" / row
        directory = Path(tempfile.mkdtemp(dir=self._scratch))
        lang = self._work / "lang"
        start = self._work / "shared/train_clean/monophones"
        features = self._write_equal_level_features() if has_one_level else self._work / "rows" / row / "train_clean"
        (directory / "graph").mkdir()
        run_command(
            "train_model.sh", *BACK_END, f"--cmvn={cmvn}", f"--start={start}", features, lang, directory / "model"
        )
        run_command("make_graph.sh", lang, directory / "model", directory / "graph")
        return directory

    def _decode(self, features: Iterable[Array], back_end: Path) -> Result:
        directory = Path(tempfile.mkdtemp(dir=self._scratch))
        (directory / "utt2spk").symlink_to(self._scratch / "dev/utt2spk")
        write_features(directory, zip((mixture.utterance.key for mixture in self.mixtures), features, strict=True))
        run_command("decode.sh", *SEARCH, directory, back_end / "model", back_end / "graph", directory)
        return Result(self._reference, directory / f"hyp.{LM_WEIGHT}")

    def _list_audio(self, change: Callable[[Mixture], Mixture] | None, has_one_level: bool = False) -> list[Array]:
        if not change and not has_one_level:
            return [mixture.utterance.samples / FULL_SCALE for mixture in self.mixtures]
        mixtures = map(equalise_level, self.mixtures) if has_one_level else self.mixtures
        return [(change(mixture) if change else mixture).mix() / FULL_SCALE for mixture in mixtures]

    def _score_mfcc(self, change: Callable[[Mixture], Mixture] | None, cmvn: str) -> Result:
        features = (gvts.compute_mfcc(samples, RATE, use_energy=False) for samples in self._list_audio(change))
        return self._decode(features, self._get_back_end("MFCC", cmvn, False))

    def score_front_end(self, front_end: str, experiment: Experiment) -> Result:
        compute: Any = gvts.compute_gmfcc if front_end == "gMFCC" else partial(gvts.compensate, method="gvts2")
        audio = self._list_audio(experiment.change, experiment.has_one_level)
        pairs = zip(audio, map(experiment.get_options, self.mixtures), strict=True)
        features = (compute(samples, RATE, **options) for samples, options in pairs)
        return self._decode(features, self._get_back_end("gMFCC-0.05", experiment.cmvn, experiment.has_one_level))


def main(work: Path, front_end: str, words: list[str]) -> None:
    print(f"| With | MFCC | {front_end} | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner(work, Path(scratch))
        for name, experiment in EXPERIMENTS[front_end].items():
            if any(word in name for word in words or [""]):
                baseline = runner.score_mfcc(experiment.change, experiment.cmvn).headline
                rates = runner.score_front_end(front_end, experiment).headline
                ratio = "{} [{}, {}]".format(*format_with_interval(rates / baseline, ".2f"))
                print(f"| {name} | {baseline[0]:.1f} | {rates[0]:.1f} | {ratio} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2], sys.argv[3:])
