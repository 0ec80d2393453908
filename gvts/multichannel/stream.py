"""A recording of any length, beamformed in pieces, in constant memory."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from gvts.arrays import Array
from gvts.enhancers.gains.segmented_stream import SegmentedStream, add_gaps
from gvts.errors import require
from gvts.features.validation import validate_samples
from gvts.model.clean_model import CleanModel
from gvts.multichannel.beamformer import beamform_utterance

MAX_CHANNELS = 64
SAMPLE_RATES = range(8000, 96001)
_MAX_PIECE_SECONDS = 20
_FADE_SECONDS = 0.05


class ArrayStream:
    """Each of `spans` (sample indices) is beamformed separately, as each may have another talker."""

    def __init__(
        self,
        model: CleanModel,
        rate: float,
        shape: tuple[int, ...],
        reference_channel: int = -1,
        spans: Iterable[range] = (),
    ) -> None:
        """`shape` is that of the whole recording, (samples, channels)."""
        sample_count, channel_count = shape
        require(channel_count > 1, "the audio has one channel, and beamforming needs at least two; see gvts enhance")
        require(
            channel_count <= MAX_CHANNELS,
            f"{channel_count} channels are past the limit of {MAX_CHANNELS}; the shape is (samples, channels)",
        )
        require(round(rate) in SAMPLE_RATES, f"the sample rate is {rate:g} Hz, expected 8000 to 96000")
        require(
            reference_channel in range(-1, channel_count),
            f"--reference-channel is {reference_channel}, expected -1 to {channel_count - 1}",
        )
        self._network = model.get_network()
        self._rate = rate
        self._is_reference_stated = reference_channel >= 0
        self._reference = reference_channel
        max_size = round(_MAX_PIECE_SECONDS * rate)
        pieces = [piece for span in add_gaps(spans, sample_count) for piece in _split_span(span, max_size)]
        self._pieces = SegmentedStream(lambda: _Piece(self), pieces, sample_count, round(_FADE_SECONDS * rate))

    def process(self, samples: Array, is_last: bool) -> Array:
        """Take the next (samples, channels), and return the (samples, 1) that are ready."""
        validate_samples(samples)
        return self._pieces.process(samples, is_last)[:, None]

    def beamform_piece(self, samples: Array) -> Array:
        """A change of the reference would change the timing and the level, so it is kept while it is usable."""
        output, reference = beamform_utterance(samples, self._rate, self._network, self._reference)
        if output.any() and not self._is_reference_stated:
            self._reference = reference
        return output


class _Piece:
    def __init__(self, stream: ArrayStream) -> None:
        self._stream = stream
        self._blocks: list[Array] = []

    def process(self, samples: Array, is_last: bool) -> Array:
        self._blocks.append(samples.T)
        if not is_last:
            return np.empty(0, np.float32)
        return self._stream.beamform_piece(np.ascontiguousarray(np.hstack(self._blocks), np.float32))


def _split_span(span: range, max_size: int) -> list[range]:
    """Into the fewest equal parts."""
    edges = np.linspace(span.start, span.stop, -(-len(span) // max_size) + 1).astype(int).tolist()
    return [range(start, stop) for start, stop in pairwise(edges)]
