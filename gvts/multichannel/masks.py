"""Where the speech is, according to the network."""

import numpy as np

from gvts.arrays import Array
from gvts.enhancers.gains.buffer import GainBuffer
from gvts.enhancers.network import open_network_stream
from gvts.features.frame_buffer import FrameBuffer
from gvts.features.mel import build_interpolation_matrix
from gvts.model.network import Network
from gvts.multichannel.stft import HOPS_PER_FRAME


def estimate_mask(samples: Array, rate: float, network: Network, hop: int, frame_count: int) -> Array:
    """The fraction of one channel's power that is speech, shape (bins, frames)."""
    frame_size = HOPS_PER_FRAME * hop
    gains = GainBuffer(open_network_stream(network, strength=1), rate, seed="")
    gains.append_samples(samples, is_last=True)
    log_gains = gains.read_gains(FrameBuffer(frame_size, hop, frame_size // 2, "constant"), frame_count)
    to_bins = build_interpolation_matrix(network.analysis, np.fft.rfftfreq(frame_size, 1 / rate))
    return to_bins.T @ np.exp(np.minimum(log_gains, 0)).T
