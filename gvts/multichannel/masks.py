"""Where the speech is, according to the network."""

import numpy as np

from gvts.arrays import Array
from gvts.enhancers.gains.buffer import GainBuffer
from gvts.enhancers.network import ChunkedInference
from gvts.features.frame_buffer import FrameBuffer
from gvts.features.mel import build_interpolation_matrix
from gvts.model.network import Network
from gvts.multichannel.stft import HOPS_PER_FRAME


def estimate_mask(samples: Array, rate: float, network: Network, hop: int, frame_count: int) -> Array:
    """The fraction of the power that is speech, shape (bins, frames), averaged over (channels, samples)."""
    frame_size = HOPS_PER_FRAME * hop
    band_masks = []
    for channel in samples:
        gains = GainBuffer(ChunkedInference(network, strength=1), rate, seed="")
        gains.append_samples(channel, is_last=True)
        log_gains = gains.read_gains(FrameBuffer(frame_size, hop, frame_size // 2, "constant"), frame_count)
        band_masks.append(np.exp(np.minimum(log_gains, 0)))
    to_bins = build_interpolation_matrix(network.analysis, np.fft.rfftfreq(frame_size, 1 / rate))
    return to_bins.T @ np.mean(band_masks, axis=0).T
