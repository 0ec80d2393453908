"""Triangular mel filters, with VTLN."""

import numpy as np

from gvts.arrays import Array
from gvts.errors import require
from gvts.features.settings import BandSettings, FrameSettings


def convert_to_mel(hertz: Array | float) -> Array:
    return 1127 * np.log1p(np.asarray(hertz) / 700)


def compute_band_edges(settings: BandSettings) -> Array:
    """In Hz, shape (bands + 2,): band b rises from edge b, peaks at b + 1 and ends at b + 2."""
    low = settings.low_freq
    high = settings.top_freq
    warp = settings.vtln_warp
    edges = 700 * np.expm1(np.linspace(convert_to_mel(low), convert_to_mel(high), settings.num_mel_bins + 2) / 1127)
    if warp == 1:
        return edges
    upper = settings.vtln_high + (settings.sample_frequency / 2 if settings.vtln_high < 0 else 0)
    knees = settings.vtln_low * max(1, warp), upper * min(1, warp)
    is_ordered = low < settings.vtln_low and knees[0] < knees[1] and upper < high
    require(is_ordered, "--vtln-low and --vtln-high must lie, in order, between --low-freq and --high-freq")
    return np.interp(edges, [low, *knees, high], [low, knees[0] / warp, knees[1] / warp, high])


def compute_bin_frequencies(settings: FrameSettings) -> Array:
    """In Hz, of the FFT bins below Nyquist."""
    return np.arange(settings.fft_size // 2) * settings.sample_frequency / settings.fft_size


def build_interpolation_matrix(settings: BandSettings, hertz: Array) -> Array:
    """Weights that interpolate from the bands' centres to these frequencies, shape (bands, frequencies)."""
    centres = convert_to_mel(compute_band_edges(settings)[1:-1])
    target_mels = convert_to_mel(hertz)
    return np.array([np.interp(target_mels, centres, band) for band in np.eye(len(centres))], np.float32)


def compute_mel_weights(settings: BandSettings, hertz: Array) -> Array:
    """Each band's weight on these frequencies, shape (bands, frequencies)."""
    mels = convert_to_mel(hertz)
    edges = convert_to_mel(compute_band_edges(settings))[:, None]
    rising = (mels - edges[:-2]) / (edges[1:-1] - edges[:-2])
    falling = (edges[2:] - mels) / (edges[2:] - edges[1:-1])
    return np.minimum(rising, falling).clip(0).astype(np.float32)


def build_mel_filters(settings: BandSettings) -> Array:
    """Weights of the FFT bins below Nyquist, shape (bands, fft_size // 2)."""
    require(settings.fft_size % 2 == 0, "with --round-to-power-of-two=false the frame length must be even")
    filters = compute_mel_weights(settings, compute_bin_frequencies(settings))
    require(filters.any(axis=1).all(), "a mel band holds no FFT bin: --num-mel-bins is too large")
    return filters
