"""CMVN statistics, with the frame weights that make_gmfcc.sh stores beside its archives.

The weights are indexed by archive offset, not by utterance id. So they follow `feats.scp` through
Kaldi's scripts that copy, subset or rename, and they cannot outlive the features that they belong to.
"""

from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from gvts.arrays import Array
from gvts.errors import require
from gvts.kaldi.tables import Entry, Specifier, load_matrix
from gvts.kaldi.text import read_pairs

_INDEX_NAME = "cmvn_weights.index"  # Lines of `feats.1.ark:OFFSET cmvn_weights.1.ark:OFFSET`


@lru_cache(maxsize=16)
def _read_index(directory: str) -> dict[str, str]:
    path = Path(directory, _INDEX_NAME)
    return dict(read_pairs(path)) if path.is_file() else {}


def _load_with_weights(location: str) -> tuple[Array, Array]:
    features = load_matrix(location)
    directory, _, name = location.rpartition("/")
    name, _, ranges = name.partition("[")
    weights = np.zeros(0, np.float32)
    if weights_name := _read_index(directory).get(name):
        row_range = ranges and f"[{ranges.rstrip(']').partition(',')[0]}]"
        stored = load_matrix(f"{Path(directory, weights_name)}{row_range}")
        weights = stored[: len(features), 0]  # Pitch may drop frames.
        require(len(weights) == len(features), f"{location} has {len(features)} frames but {len(weights)} weights")
    return features, weights if weights.any() else np.ones(len(features), np.float32)


def read_weighted_features(rspecifier: str) -> Iterator[Entry[tuple[Array, Array]]]:
    """Features and their frame weights, which are all 1 if none were stored."""
    specifier = Specifier.parse(rspecifier)
    require("scp" in specifier.flags, f"the weights are found through an scp: list, not {rspecifier}")
    return ((key, partial(_load_with_weights, location)) for key, location in read_pairs(specifier.name))


def compute_cmvn_stats(features: Array, weights: Array) -> Array:
    """Kaldi's layout, shape (2, columns + 1): the sums and the count, then the sums of squares and a zero."""
    features = features.astype(float)
    weights = weights.astype(float)
    return np.array([[*(weights @ features), weights.sum()], [*(weights @ features**2), 0]])
