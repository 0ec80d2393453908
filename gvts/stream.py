"""Features or audio from samples as they arrive."""

from typing import Any

import numpy as np

from gvts.arrays import Array
from gvts.audio.scale import convert_to_dtype, get_scale_factor, validate_mono
from gvts.errors import require
from gvts.front_end import ChunkProcessor
from gvts.model.clean_model import ModelReference
from gvts.resolution import get_audio_front_end, get_feature_front_end

_NO_SAMPLES = np.empty(0, np.float32)


class Stream:
    """Takes one channel in chunks of any size. The output does not depend on the chunk sizes.

    `output` is a kind of features, as for `compensate`, or "audio". The options are those of `compensate` or `enhance`.
    """

    def __init__(
        self,
        sample_rate: float,
        model: ModelReference = None,
        *,
        output: str = "gmfcc",
        seed: str = "",
        full_scale: float | None = None,
        **options: Any,
    ) -> None:
        require(options.pop("live", True), "a stream is always live")
        self._full_scale = full_scale
        self._is_audio = output == "audio"
        self._is_finished = False
        # Audio is returned with the type and scale of the latest chunk.
        self._dtype = _NO_SAMPLES.dtype
        self._scale_factor = 1.0
        self._processor: ChunkProcessor
        if self._is_audio:
            self._processor = get_audio_front_end(model, sample_rate, {**options, "live": True}).open_mono_stream()
        else:
            front_end = get_feature_front_end(model, sample_rate, {**options, "output": output, "live": True})
            rate = front_end.output.sample_frequency
            require(rate == sample_rate, f"a stream is not resampled, and these features need {rate:g} Hz")
            self._processor = front_end.open_stream(seed)

    def accept(self, samples: Array) -> Array:
        """Return the frames or samples that are ready. There may be none."""
        samples = validate_mono(samples)
        if len(samples):
            self._dtype = samples.dtype
            self._scale_factor = get_scale_factor(samples, self._full_scale)
        # This is a copy, as the caller may reuse its buffer.
        return self._process_chunk(np.multiply(samples, self._scale_factor, dtype=np.float32), is_last=False)

    def finish(self) -> Array:
        """Return the remaining frames or samples."""
        return self._process_chunk(_NO_SAMPLES, is_last=True)

    def _process_chunk(self, samples: Array, is_last: bool) -> Array:
        require(not self._is_finished, "this stream is finished; make another")
        self._is_finished = is_last
        output = self._processor.process(samples, is_last)
        return convert_to_dtype(output / self._scale_factor, self._dtype) if self._is_audio else output
