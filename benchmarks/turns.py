"""WER on whole recordings, in which two talkers take turns at different levels.

Usage: turns.py <work-dir> [test|dev]     with local/, gvts and Kaldi on the PATH
It needs the row MFCC of `./run.sh librispeech`, and builds the recordings from that recipe's speech and noise.
"""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, cycle
from pathlib import Path

import numpy as np
from edits import RATE, run_command
from paper_gap import LM_WEIGHT, SEARCH, read_mixtures

from gvts.arrays import Array
from gvts.experiments.corpora.mixing import create_rng
from gvts.experiments.report.layouts import Layout
from gvts.experiments.report.results import Reference, Result
from gvts.experiments.report.wer import format_with_interval
from gvts.kaldi.cmvn import read_weighted_features
from gvts.kaldi.datadir import Condition, Utterance, write_data_dir
from gvts.kaldi.segments import Segment, read_segments
from gvts.kaldi.text import read_pairs, write_pairs
from gvts.training.simulation.rng import compute_active_rms

LOUD_RMS = 3000
DIFFERENCES_DB = (20, 12, 16, 8)
SNR_DB = (10, 25)
PAUSE_SECONDS = (0.3, 3)
FRAME_RATE = 100
CONFIG = Path(__file__).resolve().parents[1] / "conf/mfcc.conf"
MODEL = "base-3"  # At full strength, a network is the most likely to suppress a quiet talker.
ENHANCED = f"gvts compensate --output=mfcc {MODEL}"
PLAIN = "gvts compute-mfcc"
LAYOUT = Layout(lambda condition: condition.group, lambda _: {name: {name: 1} for name in ("loud", "quiet")}, "quiet")


def scale_to_level(samples: Array, rms: float) -> Array:
    return samples * (rms / compute_active_rms(samples.astype(np.float32)))


def build_recordings(source: Path, lists: dict[str, dict[str, str]]) -> Iterator[Utterance]:
    """Each speaker is the loud talker once and the quiet one once. The turns are added to `lists`."""
    mixtures = list(read_mixtures(source))
    speech = defaultdict(list)
    for mixture in mixtures:
        if mixture.utterance.condition.group == "A":
            speech[mixture.utterance.speaker].append(mixture.utterance)
    noises = [mixture.noise for mixture in mixtures if mixture.utterance.condition.group == "B"]
    speakers = list(speech)
    for loud, quiet, difference in zip(speakers, [*speakers[1:], speakers[0]], cycle(DIFFERENCES_DB), strict=False):
        name = f"{loud}-{quiet}"
        parts = []
        quiet_rms = LOUD_RMS / 10 ** (difference / 20)
        rng = create_rng(name)
        for turn in chain.from_iterable(zip(speech[loud], speech[quiet], strict=True)):
            parts.append(np.zeros(round(rng.uniform(*PAUSE_SECONDS) * FRAME_RATE) * RATE // FRAME_RATE))
            group = "loud" if turn.speaker == loud else "quiet"
            start = sum(map(len, parts)) / RATE
            parts.append(scale_to_level(turn.samples, LOUD_RMS if group == "loud" else quiet_rms))
            key = f"{name}-{len(parts):02}"
            lists["segments"][key] = f"{name} {start} {start + len(turn.samples) / RATE}"
            lists["text"][key] = " ".join(turn.words)
            lists["utt2spk"][key] = key
            lists["utt2condition"][key] = " ".join(Condition(turn.condition.source, group))
        clean = np.concatenate(parts)
        # The noise and its level change about every 12 s, independently of the turns.
        noise = np.concatenate(
            [
                noises[index] * (quiet_rms / noises[index].std() / 10 ** (rng.uniform(*SNR_DB) / 20))
                for index in rng.permutation(len(noises))
            ]
        )
        yield Utterance(name, name, [], clean + np.resize(noise, len(clean)), Condition(name))


def copy_lists(source: Path, target: Path, *names: str) -> Path:
    target.mkdir(exist_ok=True)
    for name in names:
        (target / name).write_bytes((source / name).read_bytes())
    return target


def make_features(data: Path, command: str) -> Path:
    directory = Path(tempfile.mkdtemp(dir=data.parent))
    run_command("make_features.sh", data, directory, CONFIG, command)
    return directory


def get_frame_range(segment: Segment) -> range:
    return range(round(segment.start * FRAME_RATE), int(segment.end * FRAME_RATE) - 2)


def cut_features(directory: Path, segments: list[Segment]) -> Path:
    locations = dict(read_pairs(directory / "feats.scp"))
    ranges = map(get_frame_range, segments)
    pairs = zip(segments, ranges, strict=True)
    write_pairs(
        directory / "feats.scp",
        {segment.key: f"{locations[segment.recording]}[{frames[0]}:{frames[-1]}]" for segment, frames in pairs},
    )
    return directory


def make_all_features(data: Path, whole: Path) -> Iterator[tuple[str, Path]]:
    yield "Plain", make_features(data, PLAIN)
    cut, segmented, unsegmented = (data.with_name(name) for name in ("cut", "segmented", "unsegmented"))
    run_command("run_external_command.sh", data, cut, "wav", "--", "gvts", "enhance", f"--model={MODEL}")
    yield "Enhanced audio, cut first", make_features(cut, PLAIN)
    run_command("gvts", "enhance", f"--model={MODEL}", data, segmented)
    yield "Enhanced audio, whole recordings with `segments`", make_features(segmented, PLAIN)
    run_command("gvts", "enhance", f"--model={MODEL}", whole, unsegmented)
    yield "Enhanced audio, whole recordings without", make_features(copy_lists(data, unsegmented, "segments"), PLAIN)
    yield "Enhanced features, with `segments`", make_features(data, ENHANCED)
    segments = read_segments(data / "segments")
    yield "Enhanced features, whole recordings without", cut_features(make_features(whole, ENHANCED), segments)


def main(scratch: Path, work: Path, test_set: str = "test") -> None:
    lists: dict[str, dict[str, str]] = defaultdict(dict)
    write_data_dir(whole := scratch / "whole", build_recordings(work / "data" / test_set, lists), RATE)
    data = copy_lists(whole, scratch / "turns", "wav.scp")
    for name, pairs in lists.items():
        write_pairs(data / name, pairs)
    reference = Reference(data, LAYOUT)
    trained = work / "rows/MFCC"
    print("| Front end | Loud talker | Quiet talker |\n|---|--:|--:|")
    for name, directory in make_all_features(data, whole):
        run_command("decode.sh", *SEARCH, directory, trained / "model", trained / "graph", directory)
        rates = Result(reference, directory / f"hyp.{LM_WEIGHT}").columns.values()
        print(f"| {name} |", *("{} [{}, {}] |".format(*format_with_interval(rate)) for rate in rates), flush=True)
    for group in ("loud", "quiet"):
        entries = read_weighted_features(f"scp:{directory}/feats.scp")
        weights = np.concatenate([load()[1] for key, load in entries if reference.conditions[key].group == group])
        print(f"In the last row, {1 - weights.mean():.1%} of the {group} talker's frames have a CMVN weight of 0.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), Path(sys.argv[1]).resolve(), *sys.argv[2:])
