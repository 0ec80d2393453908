"""The array benchmark by condition, with the GMM-HMM and with Whisper, and each row's ratio to the first.

Usage: array_conditions.py <work-dir> <row>...     audio rows of conf/arrays.yaml, after the recipe has run them
It needs the `recognisers` extra. Whisper's words are kept beside each row's audio, so that a run resumes.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import torch
from recognisers import RECOGNISERS, compute_error_rates, transcribe_utterances

from gvts.arrays import Array
from gvts.audio.reading import load_audio
from gvts.experiments.report.wer import format_with_interval
from gvts.kaldi.datadir import read_conditions
from gvts.kaldi.text import read_pairs, write_pairs


def score_conditions(data: Path, path: Path, normalise_text: Callable[[str], str]) -> dict[str, Array]:
    hypotheses = dict(read_pairs(path, allow_empty=True))
    conditions = read_conditions(data)
    groups = sorted({condition.group for condition in conditions.values()})
    keys = {group: [key for key in conditions if conditions[key].group == group] for group in groups}
    return {
        name: compute_error_rates(data, {key: hypotheses.get(key, "") for key in selected}, normalise_text)
        for name, selected in (keys | {"All": list(conditions)}).items()
    }


def print_table(title: str, rates: dict[str, dict[str, Array]]) -> None:
    baseline, *others = rates.values()
    print(f"\n| {title} |", *(f"{row} |" for row in rates), "Ratio |" * len(others))
    for name in baseline:
        ratios = ("{} [{}, {}] |".format(*format_with_interval(row[name] / baseline[name], ".2f")) for row in others)
        print(f"| {name} |", *(f"{row[name][0]:.1f} |" for row in rates.values()), *ratios, flush=True)


def main(work: Path, rows: list[str]) -> None:
    torch.set_grad_enabled(False)
    data = work / "data/array_test"
    whisper = RECOGNISERS["whisper-base"]()
    directories = {row: work / "rows" / row for row in rows}
    paths = {row: directory / "audio_array_test/log/whisper-base" for row, directory in directories.items()}
    for path in paths.values():
        if not path.exists():
            audio = {key: load_audio(name).samples[:, 0] for key, name in read_pairs(path.parents[1] / "wav.scp")}
            write_pairs(path, transcribe_utterances(whisper, audio))
    print_table("Whisper base", {row: score_conditions(data, path, whisper[1]) for row, path in paths.items()})
    paths = {row: next(directory.glob("decode_array_test/hyp.*")) for row, directory in directories.items()}
    print_table("GMM-HMM", {row: score_conditions(data, path, str.upper) for row, path in paths.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
