"""WER on edited audio, and false words on noise alone, with the models that `./run.sh an4` left.

Usage: edits.py <work-dir> [<rows> [<set>]]     with local/, gvts and Kaldi on the PATH
Each utterance is taken clean, and with one of its noises in turn.
"""

import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from scipy import ndimage, signal

from gvts.arrays import Array
from gvts.audio.reading import load_audio
from gvts.experiments.corpora.mixing import create_rng
from gvts.experiments.report.experiment import read_experiment
from gvts.experiments.report.wer import count_errors
from gvts.kaldi.datadir import Condition, Utterance, read_conditions, write_data_dir
from gvts.kaldi.text import read_pairs, read_transcripts

RATE = 16000
PAUSE_SECONDS = 6
PACKET = RATE // 50
LM_WEIGHT = "18"
ROOT = Path(__file__).resolve().parents[1]

Edit = Callable[[Array, np.random.Generator], Array]


def add_padding(samples: Array, rng: np.random.Generator) -> Array:
    """As `sox pad 0.25 gain -1` does, with its triangular dither."""
    return np.r_[rng.triangular(-1, 0, 1, RATE // 4), 10 ** (-1 / 20) * samples]


def apply_fade(samples: Array, _: np.random.Generator) -> Array:
    return samples * np.minimum(np.arange(len(samples)) / (RATE // 2), 1)


def add_beep(samples: Array, _: np.random.Generator) -> Array:
    return np.r_[np.abs(samples).max() / 2 * np.sin(2 * np.pi * 1000 / RATE * np.arange(RATE // 4)), samples]


def _compute_levels(samples: Array) -> Array:
    """In dB, of each 20 ms."""
    return 10 * np.log10(samples[: len(samples) // PACKET * PACKET].reshape(-1, PACKET).var(axis=1) + 1)


def apply_noise_gate(samples: Array, _: np.random.Generator) -> Array:
    """Zeros wherever the level is within 6 dB of the floor for 0.1 s on both sides."""
    levels = _compute_levels(samples)
    is_open = ndimage.maximum_filter1d(levels > np.percentile(levels, 10) + 6, 11)
    return samples * np.resize(np.repeat(is_open, PACKET), len(samples))


def add_pauses(samples: Array, rng: np.random.Generator, seconds: float = PAUSE_SECONDS) -> Array:
    """Noise on each side, with the spectrum of the quietest tenth."""
    hertz, _, spectra = signal.spectrogram(samples, RATE, "hann", PACKET, 0)
    density = spectra[:, np.argsort(_compute_levels(samples))[: spectra.shape[1] // 10 + 1]].mean(axis=1)
    response = signal.firwin2(PACKET + 1, hertz, np.sqrt(density * RATE / 2), fs=RATE)
    before, after = signal.lfilter(response, 1, rng.standard_normal((2, round(seconds * RATE))))
    return np.r_[before, samples, after]


def drop_packets(samples: Array, rng: np.random.Generator) -> Array:
    packets = np.arange(len(samples)) // PACKET
    return samples * (rng.random(packets[-1] + 1) >= 0.05)[packets]


def keep_samples(samples: Array, _: np.random.Generator) -> Array:
    return samples


NO_SPEECH = "False words"
COLUMNS: dict[str, tuple[str, Edit]] = {
    "Noisy": ("B", keep_samples),
    "Padded": ("B", add_padding),
    "Faded": ("B", apply_fade),
    "Beep": ("B", add_beep),
    "Clean": ("A", keep_samples),
    "Gated": ("A", apply_noise_gate),
    "Long pauses": ("A", add_pauses),
    "Packets lost": ("A", drop_packets),
    NO_SPEECH: ("B", keep_samples),
}


def make_edited_utterances(data: Path) -> Iterator[Utterance]:
    files = dict(read_pairs(data / "wav.scp"))
    text = read_transcripts(data / "text")
    copies: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for key, condition in read_conditions(data).items():
        copies[condition.group][condition.source].append(key)

    def load(key: str) -> Array:
        return load_audio(files[key]).samples[:, 0].astype(float)

    for column, (name, (group, edit)) in enumerate(COLUMNS.items()):
        for index, (source, keys) in enumerate(copies[group].items()):
            key = keys[index % len(keys)]
            samples = edit(load(key), create_rng(key))
            words = text[key]
            if name == NO_SPEECH:  # Set B is set A plus noise, turned down if it would clip.
                clean = load(copies["A"][source][0])
                samples = samples - clean * (samples @ clean) / (clean @ clean)
                words = []
            yield Utterance(f"{column}-{key}", "all", words, samples, Condition(key))


def run_command(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr)


def decode(directory: Path, trained: Path, text: dict[str, list[str]]) -> Iterator[str]:
    """A cell for each column."""
    search = "--lattices=false", "--beam=12", f"--lm-weights={LM_WEIGHT}"
    run_command("decode.sh", *search, directory, trained / "model", trained / "graph", directory)
    errors = count_errors(text, read_transcripts(directory / f"hyp.{LM_WEIGHT}"))
    for column in range(len(COLUMNS)):
        keys = [key for key in text if key.startswith(f"{column}-")]
        error_count = sum(errors[key].total for key in keys)
        words = sum(len(text[key]) for key in keys)
        yield f"{100 * error_count / words:.1f}" if words else str(error_count)


def main(scratch: Path, work: Path, rows: str = "", test_set: str = "test") -> None:
    write_data_dir(data := scratch / "data", make_edited_utterances(work / "data" / test_set), RATE)
    text = read_transcripts(data / "text")
    print("| Front end |", " | ".join(COLUMNS), "|\n|---" + "|--:" * len(COLUMNS) + "|")
    for row in read_experiment(ROOT / "conf/an4.yaml").select(rows):
        trained = work / "rows" / (row.frozen or row.name)
        directory = scratch / row.name
        directory.mkdir()
        model = [] if row.model is None else [work / "rows" / row.name / "clean/clean.gvts"]
        command = row.features.replace("{root}", str(ROOT))
        run_command("make_features.sh", data, directory, ROOT / "conf/mfcc.conf", command, *model)
        print(f"| {row.name} |", " | ".join(decode(directory, trained, text)), "|")
        if row.features.startswith("gvts compensate") and "--method" not in row.features:  # The network
            next(directory.rglob("cmvn_weights.index")).unlink()
            print("| That, with CMN over all frames |", " | ".join(decode(directory, trained, text)), "|")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), Path(sys.argv[1]).resolve(), *sys.argv[2:])
