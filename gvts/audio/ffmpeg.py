"""The formats that libsndfile cannot read, through FFmpeg."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Any

import av
import numpy as np

from gvts.arrays import Array
from gvts.audio.blocks import BLOCK_FRAMES, AudioBlocks
from gvts.audio.scale import FULL_SCALE, find_float_scale_factor
from gvts.errors import GvtsError, NotAudioError, require

# A playlist would make FFmpeg open other files or the network. The WAV that comes here has a wrong length.
_OPTIONS = {"protocol_whitelist": "none", "ignore_length": "1"}
_DURATION_TOLERANCE_SECONDS = 0.25  # Encoder delay and padding


def decode_with_ffmpeg(file: IO[bytes]) -> AudioBlocks:
    """Decode the first audio stream into a temporary file, so that its length is known and memory stays flat."""
    file.seek(0)
    try:
        container = av.open(file, "r", options=_OPTIONS)
    except (av.FFmpegError, OSError) as error:
        raise NotAudioError(f"truncated, damaged or not audio: {error.strerror}") from None
    with container, ExitStack() as stack:
        if not container.streams.audio:
            raise NotAudioError("not audio: it has no audio stream")
        stream, decoded = container.streams.audio[0], stack.enter_context(tempfile.TemporaryFile())
        try:
            rate, channel_count = _write_floats(container.decode(stream), decoded)
        except (av.FFmpegError, ValueError) as error:
            raise GvtsError(f"truncated, damaged or not audio: {error}") from None
        frame_count = decoded.tell() // (4 * channel_count)
        is_whole = frame_count / rate >= _get_stated_duration(container, stream) - _DURATION_TOLERANCE_SECONDS
        require(is_whole, "truncated: it is shorter than its header says")
        is_float = stream.codec_context.name.startswith("pcm_f")
        subtype = "FLOAT" if is_float else "PCM_24" if "s32" in str(stream.codec_context.format) else "PCM_16"
        stack.pop_all()

    def read_blocks() -> Iterator[Array]:
        decoded.seek(0)
        while content := decoded.read(4 * channel_count * BLOCK_FRAMES):
            yield np.frombuffer(content, np.float32).reshape(-1, channel_count)

    def scale_blocks(factor: float) -> Iterator[Array]:
        with decoded:
            yield from (block * np.float32(factor) for block in read_blocks())

    factor = find_float_scale_factor(read_blocks()) if is_float else FULL_SCALE
    return AudioBlocks(scale_blocks(factor), rate, channel_count, frame_count, subtype, factor)


def _write_floats(frames: Iterator[av.AudioFrame], output: IO[bytes]) -> tuple[int, int]:
    """Write interleaved float32 samples. Return their rate and channel count."""
    converter, layouts = av.AudioResampler("flt"), set()
    for frame in frames:
        layouts.add((frame.rate, frame.layout.nb_channels))
        require(len(layouts) == 1, "its sample rate or channel count changes part-way")
        output.writelines(block.to_ndarray().tobytes() for block in converter.resample(frame))
    require(layouts, "it has no samples")
    return layouts.pop()


def _get_stated_duration(container: Any, stream: Any) -> float:
    """In seconds, or 0. Other containers have only an estimate from the bit rate."""
    if "mp4" in container.format.name and stream.duration:
        return float(stream.duration * stream.time_base)
    if "matroska" in container.format.name and len(container.streams) == 1:
        return float((container.duration or 0) - (container.start_time or 0)) / av.time_base
    return 0
