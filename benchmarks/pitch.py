"""Kaldi's pitch of noisy audio, plain and enhanced, against its pitch of the clean source.

Usage: pitch.py <data-dir>     such as work/an4/data/dev, with gvts and Kaldi on the PATH
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from gvts.arrays import Array
from gvts.kaldi.datadir import read_conditions
from gvts.kaldi.tables import Specifier, read_matrices

MIN_VOICED_NCCF = 0.7
GROSS_ERROR = 0.2  # Relative
FRONT_ENDS = {"Plain": "wav-copy", "Enhanced": "gvts enhance --max-reduction=inf"}  # As in make_gmfcc.sh


def compute_pitch(data: Path, front_end: str) -> dict[str, Array]:
    """Each frame's normalised cross-correlation (NCCF) and its pitch in Hz."""
    pipe = f"ark:{front_end} scp:{data}/wav.scp ark:- | compute-kaldi-pitch-feats ark:- ark:- |"
    return {key: load() for key, load in read_matrices(Specifier.parse(pipe))}


def main(data: Path) -> None:
    conditions = read_conditions(data)
    tracks = {name: compute_pitch(data, command) for name, command in FRONT_ENDS.items()}
    print("| Set | Audio | Gross errors in voiced frames, % | RMS error of the NCCF |\n|---|---|--:|--:|")
    for name, pitch in tracks.items():
        pairs = defaultdict(list)
        for key, condition in conditions.items():
            pairs[condition.group].append(np.hstack([pitch[key], tracks["Plain"][f"{condition.source}-A"]]))
        for group, matrices in sorted(pairs.items()):
            nccf, hertz, clean_nccf, clean_hertz = np.vstack(matrices).T
            is_wrong = np.abs(hertz / clean_hertz - 1)[clean_nccf > MIN_VOICED_NCCF] > GROSS_ERROR
            print(
                f"| {group} | {name} | {100 * is_wrong.mean():.1f} | {np.sqrt(np.mean((nccf - clean_nccf) ** 2)):.2f} |"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
