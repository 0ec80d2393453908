"""The level and the deltas of an utterance's frames."""

import numpy as np

from gvts.arrays import Array, select_quantile_frames


def compute_speech_level(log_bands: Array) -> np.float32:
    """The log power of the loudest quarter of the frames, which noise hardly changes."""
    peak = log_bands.max()
    levels = np.log(np.exp(np.maximum(log_bands - peak, -60)).mean(axis=1))
    return np.float32(peak + levels[select_quantile_frames(levels, 0.75, 1)].mean())


def append_deltas(cepstra: Array) -> Array:
    """The slope over five frames, as Kaldi's add-deltas computes it."""
    padded = cepstra[np.arange(-2, len(cepstra) + 2).clip(0, len(cepstra) - 1)]
    return np.hstack([cepstra, 0.1 * (padded[3:-1] - padded[1:-3]) + 0.2 * (padded[4:] - padded[:-4])])
