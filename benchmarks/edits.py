"""WER on edited audio, and false words on noise alone, with the models that `./run.sh an4` left.

Usage: edits.py <work-dir> <row>,<row>... [<set>]     with local/, gvts and Kaldi on the PATH
Each utterance is taken clean, and with one of its noises in turn.
"""

import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage, signal

from gvts.arrays import Array
from gvts.audio.reading import load_audio
from gvts.experiments.corpora.mixing import create_rng
from gvts.experiments.report.experiment import read_experiment
from gvts.experiments.report.wer import Bootstrap, count_errors, format_with_interval
from gvts.kaldi.datadir import Condition, Utterance, read_conditions, read_speakers, write_data_dir
from gvts.kaldi.text import read_pairs, read_transcripts

RATE = 16000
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


def add_pauses(samples: Array, rng: np.random.Generator, seconds: float) -> Array:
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


class Column(NamedTuple):
    has_noise: bool = False
    edit: Edit = keep_samples
    pause_seconds: float = 0  # On each side, with the same noise
    joins_speaker: bool = False  # Into one recording
    has_speech: bool = True


COLUMNS = {
    "Noisy": Column(has_noise=True),
    "Padded": Column(has_noise=True, edit=add_padding),
    "Faded": Column(has_noise=True, edit=apply_fade),
    "Beep": Column(has_noise=True, edit=add_beep),
    "Noisy, 2 s pauses": Column(has_noise=True, pause_seconds=2),
    "Noisy, 6 s pauses": Column(has_noise=True, pause_seconds=6),
    "Noisy, 3 minutes": Column(has_noise=True, pause_seconds=6, joins_speaker=True),
    "Clean": Column(),
    "Gated": Column(edit=apply_noise_gate),
    "Packets lost": Column(edit=drop_packets),
    "2 s pauses": Column(pause_seconds=2),
    "6 s pauses": Column(pause_seconds=6),
    "3 minutes": Column(pause_seconds=6, joins_speaker=True),
    "False words": Column(has_noise=True, has_speech=False),
}


def make_edited_utterances(data: Path) -> Iterator[Utterance]:
    files = dict(read_pairs(data / "wav.scp"))
    text = read_transcripts(data / "text")
    speakers = read_speakers(data)
    noisy_keys = defaultdict(list)
    for key, condition in read_conditions(data).items():
        if condition.group == "B":
            noisy_keys[condition.source].append(key)

    def edit_utterance(column: Column, source: str, key: str) -> Array:
        clean, noisy = (load_audio(files[name]).samples[:, 0].astype(float) for name in (f"{source}-A", key))
        speech = clean * (noisy @ clean) / (clean @ clean)  # A mixture that would clip was attenuated.
        noise = np.pad(noisy - speech, round(column.pause_seconds * RATE), "reflect")
        rng = create_rng(key)
        speech = add_pauses(speech, rng, column.pause_seconds) if column.pause_seconds else speech
        return column.edit(column.has_speech * speech + column.has_noise * noise, rng)

    for number, column in enumerate(COLUMNS.values()):
        recordings = defaultdict(list)
        for index, (source, keys) in enumerate(noisy_keys.items()):
            key = keys[index % len(keys)]
            name = speakers[key] if column.joins_speaker else source
            recordings[name].append((edit_utterance(column, source, key), text[key] * column.has_speech))
        for name, parts in recordings.items():
            samples, words = zip(*parts, strict=True)
            yield Utterance(f"{number}-{name}", "all", list(chain(*words)), np.concatenate(samples), Condition(name))


def run_command(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr)


def decode_columns(directory: Path, trained: Path, text: dict[str, list[str]]) -> Iterator[Array]:
    """WER % with its bootstrap resamples, or for a column with no speech the count of words."""
    search = "--lattices=false", "--beam=12", f"--lm-weights={LM_WEIGHT}"
    run_command("decode.sh", *search, directory, trained / "model", trained / "graph", directory)
    errors = count_errors(text, read_transcripts(directory / f"hyp.{LM_WEIGHT}"))
    for number, column in enumerate(COLUMNS.values()):
        references = {key: words for key, words in text.items() if key.startswith(f"{number}-")}
        bootstrap = Bootstrap(references, {key: key for key in references})
        rates = bootstrap.compute_rates({key: errors[key].total for key in references}, dict.fromkeys(references, 0))[0]
        yield rates if column.has_speech else rates / 100


def main(scratch: Path, work: Path, rows: str = "", test_set: str = "test") -> None:
    write_data_dir(data := scratch / "data", make_edited_utterances(work / "data" / test_set), RATE)
    text = read_transcripts(data / "text")
    results = {}
    for row in read_experiment(ROOT / "conf/an4.yaml").select(rows):
        directory = scratch / row.name
        model = [] if row.model is None else [f"--model={work}/rows/{row.name}/clean/clean.gvts"]
        run_command("make_features.sh", data, directory, ROOT / "conf/mfcc.conf", row.features, *model)
        results[row.name] = list(decode_columns(directory, work / "rows" / (row.frozen or row.name), text))
    print("| Audio |", " | ".join(results), "| Second over first |\n|---" + "|--:" * (len(results) + 1) + "|")
    for name, *rates in zip(COLUMNS, *results.values(), strict=True):
        ratio = "{} [{}, {}]".format(*format_with_interval(rates[1] / np.maximum(rates[0], 1e-9), ".2f"))
        print(f"| {name} |", *(f"{rate[0]:.1f} |" for rate in rates), ratio, "|")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), Path(sys.argv[1]).resolve(), *sys.argv[2:])
