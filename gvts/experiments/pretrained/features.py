"""A user's feature options, and whether the features that they have stored were made with them."""

from pathlib import Path

import numpy as np

from gvts.arrays import Array
from gvts.errors import GvtsError, require
from gvts.features.encoders import OUTPUT_SETTINGS, extract_features
from gvts.kaldi.config import parse_command_line
from gvts.kaldi.datadir import read_speakers, read_utterances
from gvts.kaldi.tables import load_matrix
from gvts.kaldi.text import read_pairs

_COMPARED_UTTERANCES = 3
_COMPRESSION_ERROR = 0.03  # Of a column's standard deviation. Kaldi's 8 bits lose about 0.01.


class FeatureConfig:
    """A config file of Kaldi's. Unless `kind` is given, the word fbank or plp in its name selects that type."""

    def __init__(self, path: Path, kind: str = "") -> None:
        self.path = path
        self.kind = kind or next((name for name in ("fbank", "plp") if name in path.name.lower()), "mfcc")
        self.options = parse_command_line([f"--config={path}"], [OUTPUT_SETTINGS[self.kind]]).user_options
        self.settings = OUTPUT_SETTINGS[self.kind].from_values(self.options)
        silence = np.zeros(self.settings.length, np.float32)
        self.dimension: int = extract_features(silence, self.settings.sample_frequency, self.settings, "").shape[1]


def read_stored_dimension(data: Path) -> int:
    _, location = next(iter(read_pairs(data / "feats.scp")))
    return int(load_matrix(location).shape[1])


def _read_warp_factor(data: Path, key: str) -> float | None:
    for name, index in (("spk2warp", read_speakers(data).get(key, key)), ("utt2warp", key)):
        if (data / name).is_file():
            return float(dict(read_pairs(data / name))[index])
    return None


def _is_within_dither(stored: Array, first: Array, second: Array) -> bool:
    """`first` and `second` differ only by their dither. `stored` may have pitch, which may have cost it two frames."""
    if not 0 <= len(first) - len(stored) <= 2:
        return False
    errors = np.abs(stored[:, : first.shape[1]] - first[: len(stored)]).mean(axis=0)
    tolerances = 2 * np.abs(first - second).mean(axis=0) + _COMPRESSION_ERROR * first.std(axis=0)
    return bool((errors <= tolerances + 1e-3).all())


def matches_stored_features(config: FeatureConfig, data: Path) -> bool:
    """True if `config` gives the first features in the data directory's feats.scp."""
    locations = dict(read_pairs(data / "feats.scp"))
    compared_count = 0
    for key, load in read_utterances(data):
        if key not in locations:
            continue
        try:
            audio = load()
        except GvtsError:  # The feature stage names bad recordings.
            continue
        settings = config.settings.apply_warp(_read_warp_factor(data, key))
        first, second = (extract_features(audio.samples[:, 0], audio.rate, settings, seed) for seed in "ab")
        if not _is_within_dither(load_matrix(locations[key]), first, second):
            return False
        compared_count += 1
        if compared_count == _COMPARED_UTTERANCES:
            break
    require(compared_count, f"no utterance of {data}/feats.scp has readable audio, so its features cannot be checked")
    return True
