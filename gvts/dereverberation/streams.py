"""WPE on one channel of audio that arrives in chunks, in constant memory. Samples are on the 16-bit scale.

Only the predicted reverberation is transformed back, and then subtracted. So the output has the input's timing,
and whatever cannot be predicted passes unchanged.
"""

import math

import numpy as np

from gvts.arrays import Array
from gvts.dereverberation.weights import compute_weights, remove_tones
from gvts.dereverberation.wpe import compute_correlations, predict_reverberation, solve_filters
from gvts.features.frame_buffer import FrameBuffer, Span
from gvts.features.overlap_add import OverlapAdd

_MAX_HERTZ = 8000  # Recognisers use nothing above this, and reverberation is short there.
_HOP_MULTIPLE = 64  # It makes the FFT fast at any sample rate.


class _Dereverberator:
    hop_seconds: float
    tap_count: int
    delay: int
    precision: float  # Of the prior, which keeps a filter from fitting the speech of a few frames

    def __init__(self, rate: float) -> None:
        self._hop = hop = max(round(self.hop_seconds * rate / _HOP_MULTIPLE), 1) * _HOP_MULTIPLE
        self._bin_count = min(int(2 * hop * _MAX_HERTZ / rate), hop) + 1
        self._max_lag = self.delay + self.tap_count - 1
        self._frames = FrameBuffer(2 * hop, hop, hop, "symmetric")
        self._transform = OverlapAdd(hop)
        (offset_spectrum,) = self._transform.analyse_span(Span(np.ones(2 * hop, np.float32), 1))
        self._offset_spectrum = offset_spectrum[: self._bin_count] / offset_spectrum[0]
        self._tone_state = np.zeros((3, self._bin_count), np.complex64)
        self._history = np.zeros((self._bin_count, 1, self._max_lag), np.complex64)

    def _extend_history(self, end_frame: int) -> None:
        spectra = self._transform.analyse_span(self._frames.read_span(end_frame))[:, : self._bin_count]
        spectra = spectra - spectra[:, :1] * self._offset_spectrum  # A DC offset must not be predicted.
        remove_tones(spectra, self._tone_state)
        self._history = np.concatenate([self._history, spectra.T[:, None]], axis=2)

    def _consume_history(self, tap_count: int) -> tuple[Array, Array]:
        """Return it as so many taps need it, and its correlations. Only its end is kept, for the next frames."""
        weights = compute_weights(self._history[:, 0, self._max_lag :].copy())
        history = np.ascontiguousarray(self._history[:, :, self.tap_count - tap_count :])
        self._history = self._history[:, :, -self._max_lag :]
        return history, compute_correlations(history, weights, tap_count, self.delay)

    def _predict_samples(self, history: Array, filters: Array, delay: int) -> Array:
        return self._transform.synthesise_samples(predict_reverberation(history, filters, delay)[:, 0].T)


class OfflineDereverberator(_Dereverberator):
    """It learns one filter from up to 20 s, and for longer audio one from each piece of 15 s."""

    hop_seconds = 0.024
    tap_count = 30
    delay = 1
    precision = 20.0
    _FRAMES_PER_TAP = 10  # More taps gain nothing on a short utterance.
    _PIECE_FRAMES = 625
    _MIN_LAST_PIECE_FRAMES = 210

    def __init__(self, rate: float) -> None:
        super().__init__(rate)
        self._pending = np.zeros(self._hop, np.float32)  # The first frame starts a hop before the audio.
        self._discard_count = self._hop

    def process(self, samples: Array, is_last: bool) -> Array:
        frames = self._frames
        frames.append_samples(samples)
        self._pending = np.concatenate([self._pending, samples], dtype=np.float32)
        parts = [np.empty(0, np.float32)]
        while frames.count_complete_frames() - frames.next_frame > self._PIECE_FRAMES + self._MIN_LAST_PIECE_FRAMES:
            parts.append(self._process_piece(frames.next_frame + self._PIECE_FRAMES))
        if is_last and frames.sample_count:
            parts.append(self._process_piece(math.ceil(frames.sample_count / self._hop) + 1))
        return np.concatenate(parts)

    def _process_piece(self, end_frame: int) -> Array:
        tap_count = min(math.ceil((end_frame - self._frames.next_frame) / self._FRAMES_PER_TAP), self.tap_count)
        self._extend_history(end_frame)
        history, correlations = self._consume_history(tap_count)
        filters = solve_filters(correlations, 1, self.precision)
        reverberation = self._predict_samples(history, filters, self.delay)
        samples, self._pending = np.split(self._pending, [len(reverberation)])
        output = (samples - reverberation[: len(samples)])[self._discard_count :]
        self._discard_count = 0
        return output


class LiveDereverberator(_Dereverberator):
    """It learns from the past alone. Its delay is a whole frame, so it adds no latency."""

    hop_seconds = 0.016
    tap_count = 20
    delay = 2
    precision = 50.0
    _UPDATE_FRAMES = 32
    _MEMORY_FRAMES = 625

    def __init__(self, rate: float) -> None:
        super().__init__(rate)
        self._reverberation = np.zeros(self._hop, np.float32)  # Of the samples that have yet to arrive
        self._filters = np.zeros((self._bin_count, 1, self.tap_count), np.complex64)
        self._correlations = np.zeros((self._bin_count, *[1 + self.tap_count] * 2), np.complex64)

    def process(self, samples: Array, is_last: bool) -> Array:
        frames = self._frames
        frames.append_samples(samples)
        parts = [self._reverberation]
        while (start := frames.next_frame) < frames.count_complete_frames():
            end = min(frames.count_complete_frames(), start - start % self._UPDATE_FRAMES + self._UPDATE_FRAMES)
            self._extend_history(end)
            # With no delay here, each new frame gives the prediction for `delay` frames later.
            recent = self._history[:, :, start - end - self.tap_count + 1 :].copy()
            parts.append(self._predict_samples(recent, self._filters, 0))
            if end % self._UPDATE_FRAMES == 0:
                self._update_filters()
        reverberation = np.concatenate(parts)
        self._reverberation = reverberation[len(samples) :]
        return np.subtract(samples, reverberation[: len(samples)], dtype=np.float32)

    def _update_filters(self) -> None:
        decay = 1 - self._UPDATE_FRAMES / self._MEMORY_FRAMES
        self._correlations *= decay
        self._correlations += self._consume_history(self.tap_count)[1]
        self._filters = solve_filters(self._correlations, 1, self.precision)
