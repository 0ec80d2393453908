"""An enhancer's gains for audio that arrives in chunks, at any sample rate."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from gvts.arrays import Array
from gvts.enhancers.base import GainStream
from gvts.features.bands import BandAnalyser
from gvts.features.frame_buffer import FrameBuffer, KaldiFrameBuffer, Span
from gvts.features.genlog import compute_floored_log
from gvts.features.mel import build_mel_filters, compute_bin_frequencies, compute_mel_weights
from gvts.features.settings import BandSettings
from gvts.features.windowing import compute_preemphasis_gain

_DITHER_FRAMES = 500
_BLOCK_SAMPLES = 1 << 19  # This bounds the working memory.


def split_into_blocks(samples: Array, is_last: bool) -> list[tuple[Array, bool]]:
    starts = range(0, max(len(samples), 1), _BLOCK_SAMPLES)
    return [(samples[start : start + _BLOCK_SAMPLES], is_last and start == starts[-1]) for start in starts]


class _LogMelExtractor:
    """The enhancer's input from audio at any rate. It matches what resampling would give, without its cost."""

    def __init__(self, analysis: BandSettings, rate: float) -> None:
        ratio = rate / analysis.sample_frequency
        self.settings = settings = replace(
            analysis,
            sample_frequency=rate,
            dither=analysis.dither * ratio**0.5,
            preemphasis_coefficient=analysis.preemphasis_coefficient ** (1 / ratio),
        )
        hertz = compute_bin_frequencies(settings)
        scale = analysis.fft_size / (settings.fft_size * ratio) * compute_preemphasis_gain(analysis, hertz)
        scale /= compute_preemphasis_gain(settings, hertz)
        self._analyser = BandAnalyser(settings, (compute_mel_weights(analysis, hertz) * scale).astype(np.float32))
        self._dither_power = None
        if ratio < 1:  # Above the Nyquist frequency, resampled audio would hold only dither.
            filters = build_mel_filters(analysis) * (compute_bin_frequencies(analysis) >= rate / 2)
            silence = np.zeros(_DITHER_FRAMES * analysis.shift, np.float32)
            self._dither_power = BandAnalyser(analysis, filters).analyse_utterance(silence).power

    def extract(self, span: Span, first_frame: int) -> Array:
        power = self._analyser.analyse_span(span).power
        if self._dither_power is not None:
            power = power + self._dither_power.take(np.arange(first_frame, first_frame + len(power)), 0, mode="wrap")
        return compute_floored_log(power)


_get_extractor = lru_cache(maxsize=16)(_LogMelExtractor)


class GainBuffer:
    """Computes gains at the enhancer's frames, and interpolates them to the frames of another `FrameBuffer`."""

    def __init__(self, gain_stream: GainStream, rate: float, seed: str) -> None:
        self._extractor = _get_extractor(gain_stream.analysis, rate)
        self.settings = self._extractor.settings
        self._frames = KaldiFrameBuffer(self.settings, seed)
        self._gain_stream = gain_stream
        self._log_gains = self._no_frames = np.empty((0, gain_stream.analysis.num_mel_bins), np.float32)
        self._first_frame = 0

    def append_samples(self, samples: Array, is_last: bool) -> None:
        frames = self._frames
        start = self._frames.next_frame
        frames.append_samples(samples)
        end = frames.count_complete_frames()
        if is_last:  # Audio shorter than a frame is mirrored to fill one.
            end = max(end, 1)
        if frames.sample_count and (end > start or is_last):
            log_bands = self._extractor.extract(frames.read_span(end), start) if end > start else self._no_frames
            self._log_gains = np.concatenate([self._log_gains, *self._gain_stream.process(log_bands, is_last)])

    def count_ready_frames(self, frames: FrameBuffer) -> int:
        """How many of those frames, from the start, have both their samples and their gains."""
        if not (gain_count := self._first_frame + len(self._log_gains)):
            return 0
        return min(frames.count_complete_frames(), frames.count_frames_up_to(self._frames.get_centre(gain_count - 1)))

    def read_gains(self, frames: FrameBuffer, end_frame: int) -> Array:
        """Log gains (frames, bands) from `frames.next_frame` up to `end_frame`. Earlier gains are then discarded."""
        rows = self._log_gains
        origin = self._frames.get_centre(self._first_frame)
        start, end = ((frames.get_centre(n) - origin) / self.settings.shift for n in (frames.next_frame, end_frame - 1))
        frame_count = end_frame - frames.next_frame
        discard_count = min(max(int(end), 0), len(rows) - 1)
        self._log_gains = rows[discard_count:]
        self._first_frame = self._first_frame + discard_count
        if start % 1 == 0 and end == start + frame_count - 1 and 0 <= start <= end < len(rows):
            return rows[int(start) : int(end) + 1]
        positions = np.linspace(start, end, frame_count).clip(0, len(rows) - 1)
        indices = positions.astype(int)
        fractions = (positions % 1).astype(np.float32)[:, None]
        return rows[indices] * (1 - fractions) + rows[np.minimum(indices + 1, len(rows) - 1)] * fractions
