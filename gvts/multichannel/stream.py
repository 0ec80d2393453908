"""A recording of any length, beamformed in pieces, in constant memory."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from gvts.arrays import Array
from gvts.enhancers.gains.segmented_stream import SegmentedStream, add_gaps
from gvts.errors import GvtsError, require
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
        self, model: CleanModel, rate: float, shape: tuple[int, ...], reference: int = -1, spans: Iterable[range] = ()
    ) -> None:
        """`shape` is that of the whole recording, (samples, channels)."""
        sample_count, channel_count = shape
        require(channel_count > 1, "the audio has one channel, and beamforming needs at least two; see gvts enhance")
        excess = f"{channel_count} channels are past the limit of {MAX_CHANNELS}"
        require(channel_count <= MAX_CHANNELS, f"{excess}; the shape is (samples, channels)")
        require(round(rate) in SAMPLE_RATES, f"the sample rate is {rate:g} Hz, expected 8000 to 96000")
        if reference not in range(-1, channel_count):
            raise GvtsError(f"--reference-channel is {reference}, expected -1 to {channel_count - 1}")
        self._network = model.get_network()
        self._rate = rate
        self._stated_reference = self._reference = reference
        self._channel_count = channel_count
        self._excluded_sizes: Counter[int] = Counter()  # In samples, by channel
        self._total_size = self._shared_size = 0
        self._channels_with_own_speech: set[int] = set()
        max_size = round(_MAX_PIECE_SECONDS * rate)
        pieces = [piece for span in add_gaps(spans, sample_count) for piece in _split_span(span, max_size)]
        self._pieces = SegmentedStream(lambda: _Piece(self), pieces, sample_count, round(_FADE_SECONDS * rate))

    def process(self, samples: Array, is_last: bool) -> Array:
        """Take the next (samples, channels), and return the (samples, 1) that are ready."""
        validate_samples(samples)
        output = self._pieces.process(samples, is_last)[:, None]
        # One such channel is a microphone that works beside one that has failed.
        is_array = len(self._channels_with_own_speech) < 2 or 2 * self._shared_size > self._total_size
        if is_last and not is_array:
            channels = " and ".join(map(str, sorted(self._channels_with_own_speech)))
            cause = f"channels {channels} have different speech, as the sides of a call do, so they are not an array"
            raise GvtsError(f"{cause}; gvts enhance cleans each channel separately")
        return output

    def list_warnings(self) -> list[str]:
        """One for each channel that was left out, once the recording has ended."""
        messages = []
        for channel, size in sorted(self._excluded_sizes.items()):
            name = f"--reference-channel={channel}" if channel == self._stated_reference else f"channel {channel}"
            extent = f"{size / self._total_size:.0%} of the recording"
            messages.append(f"{name} differs from the other channels, and was left out of {extent}")
        return messages

    def beamform_piece(self, samples: Array) -> Array:
        """A change of the reference would change the timing and the level, so it is kept while it is usable."""
        output, reference, selection = beamform_utterance(samples, self._rate, self._network, self._reference)
        if output.any() and self._stated_reference < 0:
            self._reference = reference
        self._excluded_sizes.update(dict.fromkeys(set(range(self._channel_count)) - {*selection.channels}, len(output)))
        self._total_size += len(output)
        if len(selection.channels) > 1 and output.any():
            self._shared_size += len(output)
        self._channels_with_own_speech.update(selection.has_speech_alone)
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
