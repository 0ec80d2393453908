"""What `gvts train` may read beside the speech."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gvts.arrays import Array
from gvts.audio.scale import FULL_SCALE
from gvts.cli.reading import ReadOptions, read_audio_entries
from gvts.errors import SkippedError, prefix_errors, require
from gvts.kaldi.tables import read_tokens
from gvts.options import Options, make_option
from gvts.progress import print_message

MAX_STATES = 20000


@dataclass(frozen=True)
class TrainingInputOptions(Options):
    heading = "The network"

    noise: str = make_option("", "Your own noise, with no speech: a file, a directory, or a table such as scp:a.scp")
    rooms: str = make_option("", "Your own impulse responses, likewise")
    from_: str = make_option("", "The model to fine-tune, in place of the shipped one")
    snapshots: str = make_option("", "A new directory, for a model with float weights after each quarter of the run")
    alignments: str = make_option("", "For a phonetic teacher: text table of each frame's state, as from ali-to-pdf")


def add_recordings(source: str, add: Callable[[Array, float], None]) -> None:
    """Of several channels, the first is taken."""
    if not source:
        return
    recording_count = 0
    # The simulation sets their level, so floats may have either scale.
    for key, load in read_audio_entries(source, ReadOptions(full_scale=FULL_SCALE)):
        try:
            samples, rate, _ = load()
        except SkippedError as error:
            print_message(f"warning: skipped {key}: {error}")
            continue
        with prefix_errors(f"{source}: {key}"):
            add(samples[:, 0], rate)
        recording_count += 1
    require(recording_count, f"{source} holds no audio")


def read_alignments(rspecifier: str) -> dict[str, Array]:
    alignments = {}
    for key, states in read_tokens(rspecifier).items():
        numbers = all(state.isdecimal() and len(state) < 9 and int(state) < MAX_STATES for state in states)
        require(numbers, f"{rspecifier}: the states of {key} must be whole numbers under {MAX_STATES}")
        alignments[key] = np.array(states, np.int32)
    return alignments
