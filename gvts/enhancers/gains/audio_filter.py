"""Gains applied by overlap-add, to give audio with no delay relative to the input."""

import math

import numpy as np

from gvts.arrays import Array
from gvts.enhancers.base import GainStream
from gvts.enhancers.gains.buffer import GainBuffer, split_into_blocks
from gvts.enhancers.gains.dc_offset import DcBypass
from gvts.enhancers.gains.gain_limiter import GainLimiter
from gvts.features.frame_buffer import FrameBuffer, Span
from gvts.features.overlap_add import OverlapAdd
from gvts.features.settings import AudioSettings


class AudioFilter:
    def __init__(self, gain_stream: GainStream, settings: AudioSettings) -> None:
        rate = settings.sample_frequency
        self._gains = GainBuffer(gain_stream, rate, "")
        self._dc_bypass = DcBypass(rate)
        self._hop = hop = self._gains.settings.shift
        self._transform = OverlapAdd(hop)
        self._limiter = GainLimiter(gain_stream.analysis, rate, 2 * hop, settings.max_reduction)
        # Frames are centred on the enhancer's, and start early enough for two to cover the first sample.
        self._lead = hop + -(self._gains.settings.length // 2) % hop
        self._frames = FrameBuffer(2 * hop, hop, self._lead, "constant")

    def process(self, samples: Array, is_last: bool) -> Array:
        frames = self._frames
        gains = self._gains
        parts = [np.empty(0, np.float32)]
        for block, is_last_block in split_into_blocks(samples, is_last):
            frames.append_samples(self._dc_bypass.subtract(block, is_last_block))
            gains.append_samples(block, is_last_block)
            final_count = math.ceil((frames.sample_count + self._lead) / self._hop)
            end = final_count if is_last_block else gains.count_ready_frames(frames)
            if frames.sample_count and end > frames.next_frame:
                start = frames.next_frame * self._hop - self._lead
                log_gains = gains.read_gains(frames, end)
                filtered = self._filter_span(frames.read_span(end), log_gains)
                parts.append(filtered[max(-start, 0) : frames.sample_count - start])
        return self._dc_bypass.restore(np.concatenate(parts))

    def _filter_span(self, span: Span, log_gains: Array) -> Array:
        spectra = self._transform.analyse_span(span)
        spectra *= self._limiter.limit(log_gains, spectra.real**2 + spectra.imag**2)
        return self._transform.synthesise_samples(spectra)
