"""Which channels to use, and which of them is best."""

import numpy as np

from gvts.arrays import Array
from gvts.multichannel.stft import compute_power

_BAND_EDGES_HZ = 150, 400, 800, 1300, 2000, 2800, 3800
_MAX_CLIPPED_FRACTION = 0.005
_MAX_ATTENUATION_DB = 30  # Below the loudest channel
_MAX_TREBLE_LOSS_DB = 12  # Of the top band over the bottom band, below the median channel
_MIN_MODULATION_RATIO = 0.3  # To the best channel. Hum or hiss alone has far less.


def rank_channels(samples: Array, spectra: Array, rate: float) -> Array:
    """The indices of the channels that are not dead, covered or clipped, the best first. There is at least one.

    Noise and reverberation flatten the envelope of speech, so the best channel is the most modulated
    (Wolf and Nadeu, 2014). `samples` has shape (channels, samples).
    """
    edges = np.searchsorted(np.linspace(0, rate / 2, len(spectra)), _BAND_EDGES_HZ)
    bands = np.add.reduceat(compute_power(spectra[: edges[-1]]), edges[:-1]) + 1e-3  # (bands, channels, frames)
    levels_db = 10 * np.log10(bands.mean(axis=2))
    treble_db = levels_db[-1] - levels_db[0]
    envelopes = np.cbrt(bands)
    modulation = (envelopes.var(axis=2) / envelopes.mean(axis=2) ** 2).mean(axis=0)

    indices = np.flatnonzero(levels_db.max(axis=0) >= levels_db.max() - _MAX_ATTENUATION_DB)
    indices = indices[modulation[indices] >= _MIN_MODULATION_RATIO * modulation[indices].max()]
    indices = indices[treble_db[indices] >= np.quantile(treble_db[indices], 0.5, method="higher") - _MAX_TREBLE_LOSS_DB]
    # If every channel clips, they are all still better than none.
    clipped_fractions = compute_clipped_fractions(samples[indices])
    indices = indices[clipped_fractions <= 2 * clipped_fractions.min() + _MAX_CLIPPED_FRACTION]
    return indices[np.argsort(-modulation[indices], kind="stable")]


def compute_clipped_fractions(samples: Array) -> Array:
    """For each channel, the fraction of its samples within 1% of its peak, wherever that lies."""
    amplitudes = np.abs(samples)
    return (amplitudes > 0.99 * amplitudes.max(axis=1, keepdims=True)).mean(axis=1)
