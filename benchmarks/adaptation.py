"""WER after `gvts train --noise` has adapted a model to ten minutes of noise.

Usage: adaptation.py <work-dir> <esc10-data-dir>     with local/, gvts and Kaldi on the PATH
It needs the row MFCC of `./run.sh librispeech`, and the output of `gvts recipe prepare esc10`.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from edits import RATE, run_command
from paper_gap import LM_WEIGHT, SEARCH, read_mixtures
from turns import ENHANCED, PLAIN, make_features

from gvts.audio.reading import load_audio
from gvts.experiments.corpora.benchmark import TEST_SNR_DB, degrade_utterance
from gvts.experiments.report.layouts import Layout
from gvts.experiments.report.results import Reference, Result
from gvts.experiments.report.wer import format_with_interval
from gvts.kaldi.datadir import write_data_dir
from gvts.kaldi.text import read_pairs, write_pairs

# Later models were trained on ESC-10.
START = "base-2"
STEP_COUNT = 300
CATEGORIES = "chainsaw", "crackling_fire", "helicopter", "rain", "sea_waves"
# No two folds share a source recording.
TRAINING_FOLDS = "123"
TEST_FOLDS = "45"
LAYOUT = Layout(lambda condition: condition.group, lambda _: {"B": {"B": 1}}, "B")


def select_clips(esc10: Path, folds: str) -> dict[str, str]:
    prefixes = tuple(f"{category}-{fold}-" for category in CATEGORIES for fold in folds)
    return {key: path for key, path in read_pairs(esc10 / "wav.scp") if key.startswith(prefixes)}


def write_test_set(directory: Path, work: Path, esc10: Path) -> None:
    """Each test clip is repeated under one clean test utterance."""
    clips = select_clips(esc10, TEST_FOLDS)
    noises = {key: load_audio(path).samples[:, 0].astype(np.float32) for key, path in clips.items()}
    speech = [item.utterance for item in read_mixtures(work / "data/test") if item.utterance.condition.group == "A"]
    noisy = (
        degrade_utterance(speech[index % len(speech)], RATE, None, name, noises, TEST_SNR_DB)
        for index, name in enumerate(noises)
    )
    write_data_dir(directory, noisy, RATE)


def main(scratch: Path, work: Path, esc10: Path) -> None:
    write_test_set(data := scratch / "test", work, esc10)
    write_pairs(noises := scratch / "noises.scp", select_clips(esc10, TRAINING_FOLDS))
    options = f"--from={START}", f"--num-steps={STEP_COUNT}", f"--noise=scp:{noises}"
    run_command("gvts", "train", *options, f"scp:{work}/data/train_clean/wav.scp", adapted := scratch / "adapted.gvts")
    reference = Reference(data, LAYOUT)
    trained = work / "rows/MFCC"
    rates = {}
    for name, command in {START: f"{ENHANCED} {START}", "adapted": f"{ENHANCED} {adapted}", "plain": PLAIN}.items():
        directory = make_features(data, command)
        run_command("decode.sh", *SEARCH, directory, trained / "model", trained / "graph", directory)
        rates[name] = Result(reference, directory / f"hyp.{LM_WEIGHT}").headline
        print(name, "WER {} [{}, {}]".format(*format_with_interval(rates[name])), flush=True)
    print("Adapted over unadapted: {} [{}, {}]".format(*format_with_interval(rates["adapted"] / rates[START], ".2f")))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), *(Path(argument).resolve() for argument in sys.argv[1:]))
