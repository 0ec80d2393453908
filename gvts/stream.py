"""Features or audio from samples as they arrive."""

from collections import deque
from typing import Any

import numpy as np

from gvts.arrays import Array
from gvts.audio.scale import apply_scale_factor, convert_to_dtype, validate_mono
from gvts.audio.stream_scale import StreamScaler
from gvts.errors import require
from gvts.features.settings import AudioSettings
from gvts.features.validation import validate_samples
from gvts.model.shipped import ModelReference
from gvts.options import check_options
from gvts.resolution import build_audio_front_end, get_feature_front_end

_NO_SAMPLES = np.empty(0, np.float32)


class Stream:
    """Takes one channel in chunks of any size. The output does not depend on the chunk sizes.

    `output` is a kind of features, as for `compensate`, or "audio". The options are those of `compensate` or `enhance`.
    """

    def __init__(
        self, sample_rate: float, model: ModelReference = None, *, output: str = "gmfcc", seed: str = "", **options: Any
    ) -> None:
        require(options.pop("live", True), "a stream is always live")
        self._scaler, self._is_finished, self._dtype = StreamScaler(sample_rate), False, _NO_SAMPLES.dtype
        self._is_audio = output == "audio"
        self._pending_runs: deque[tuple[int, float]] = deque()  # The lengths and scale factors of unreturned audio
        if self._is_audio:
            check_options(options, AudioSettings)
            self._processor = build_audio_front_end(model, sample_rate, {**options, "live": True}).open_audio_stream(1)
        else:
            front_end = get_feature_front_end(model, sample_rate, {**options, "output": output, "live": True})
            rate = front_end.output.sample_frequency
            require(rate == sample_rate, f"a stream is not resampled, and these features need {rate:g} Hz")
            self._processor = front_end.open_feature_stream(seed)

    def accept(self, samples: Array) -> Array:
        """Return the frames or samples that are ready. There may be none."""
        samples = validate_mono(samples)
        validate_samples(samples)
        self._dtype = samples.dtype if len(samples) else self._dtype
        return self._process_chunk(samples, is_last=False)

    def finish(self) -> Array:
        """Return the remaining frames or samples."""
        return self._process_chunk(_NO_SAMPLES, is_last=True)

    def _process_chunk(self, samples: Array, is_last: bool) -> Array:
        require(not self._is_finished, "this stream is finished; make another")
        self._is_finished, runs = is_last, self._scaler.push(samples, is_last)
        # This is a copy, as the caller may reuse its buffer.
        scaled = np.concatenate([_NO_SAMPLES, *(apply_scale_factor(*run) for run in runs)], dtype=np.float32)
        if not self._is_audio:
            return self._processor.process(scaled, is_last)
        self._pending_runs += [(len(run), factor) for run, factor in runs]
        return convert_to_dtype(
            self._restore_scale(self._processor.process(scaled[:, None], is_last)[:, 0]), self._dtype
        )

    def _restore_scale(self, samples: Array) -> Array:
        start = 0
        while start < len(samples):
            length, factor = self._pending_runs.popleft()
            if factor != 1:
                samples[start : start + length] /= factor
            if (start := start + length) > len(samples):
                self._pending_runs.appendleft((start - len(samples), factor))
        return samples
