"""Compressed audio and the audio of videos, through FFmpeg."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Any

import av
import numpy as np

from gvts.arrays import Array
from gvts.audio.blocks import BLOCK_FRAMES, AudioBlocks, check_sample_count
from gvts.audio.integrity import JOINED_MESSAGE, TRUNCATED_MESSAGE
from gvts.errors import GvtsError, NoAudioTrackError, NotAudioError, require

_TIME_TOLERANCE_SECONDS = 0.1  # That of FFmpeg's own synchronisation. Timestamps are rounded, and clocks drift.
_OPUS_RATES = 8000, 12000, 16000, 24000, 48000
_SUBTYPES = {
    "pcm_f32": "FLOAT",
    "pcm_f64": "DOUBLE",
    "pcm_s32": "PCM_32",
    "pcm_mul": "ULAW",
    "pcm_ala": "ALAW",
    "opus": "OPUS",
}
# These skip damage while the file is opened. The errors of other demuxers at that time concern tags.
_RESYNCHRONISING_FORMATS = "matroska,webm", "ogg", "flv"

av.logging.set_level(av.logging.WARNING)
av.logging.set_skip_repeated(False)


def decode_with_ffmpeg(file: IO[bytes], ignores_wav_length: bool) -> AudioBlocks:
    """Decode the default track into a temporary file, so that its length is known and memory stays flat."""
    with ExitStack() as stack, av.logging.Capture() as log:
        decoded = stack.enter_context(tempfile.TemporaryFile())
        # Given a name, FFmpeg would assume a rate for headerless audio. Given a playlist, it would open other files.
        options = {"protocol_whitelist": "none", "ignore_length": str(int(ignores_wav_length))}
        with open(file.fileno(), "rb", 0, closefd=False) as unnamed_file:
            unnamed_file.seek(0)
            try:
                container = av.open(unnamed_file, "r", options=options)
            except (av.FFmpegError, OSError) as error:
                raise NotAudioError(f"truncated, damaged or not audio: {error.strerror}") from None
            with container:
                audio = _decode_default_track(container, log, decoded)
        stack.pop_all()

    def read_blocks() -> Iterator[Array]:
        with decoded:
            decoded.seek(0)
            while content := decoded.read(4 * audio.channel_count * BLOCK_FRAMES):
                yield np.frombuffer(content, np.float32).reshape(-1, audio.channel_count)

    return audio._replace(blocks=read_blocks())


def _decode_default_track(container: Any, log: list[tuple[int, str, str]], output: IO[bytes]) -> AudioBlocks:
    """Write interleaved float32 samples at the positions that their timestamps state. The result has no blocks."""
    if not container.streams.audio:
        raise NoAudioTrackError("not audio: the file has no audio track")
    stream = container.streams.best("audio")
    require(stream and stream.codec_context, "truncated or damaged: FFmpeg cannot decode the audio track")
    codec = stream.codec_context
    format_name = container.format.name
    codec.options = {"err_detect": "crccheck"}
    # FFmpeg gives an ASF track the duration of the video.
    states_duration = format_name != "asf" and not any("Estimating duration" in text for _, _, text in log)
    if format_name not in _RESYNCHRONISING_FORMATS:
        log.clear()
    start_time = (container.start_time or 0) / av.time_base
    frame_count = max_frame_size = 0
    for frame in _decode_frames(container, stream):
        rate = frame.rate
        channel_count = frame.layout.nb_channels
        gap_seconds = 0 if frame.time is None else frame.time - start_time - frame_count / rate
        if abs(gap_seconds) > _TIME_TOLERANCE_SECONDS:
            require(gap_seconds > -2 * _TIME_TOLERANCE_SECONDS or not frame_count, JOINED_MESSAGE)
            check_sample_count(round(gap_seconds * rate) * channel_count)
            frame_count = max(frame_count + round(gap_seconds * rate), 0)
            output.seek(4 * channel_count * frame_count)
        output.write(memoryview(frame.planes[0])[: 4 * channel_count * frame.samples])
        frame_count += frame.samples
        max_frame_size = max(max_frame_size, frame.samples)
    for level, name, text in log:
        require(level > av.logging.ERROR or name not in (format_name, codec.name), f"truncated or damaged: {text}")
    require(frame_count, "the audio track has no samples")
    output.truncate()
    if states_duration and stream.duration:
        # The stated duration may include the encoder's delay, and the padding of the last frame.
        stated_seconds = stream.duration * stream.time_base - _TIME_TOLERANCE_SECONDS
        require(frame_count + max_frame_size >= stated_seconds * rate, TRUNCATED_MESSAGE)
    subtype = _SUBTYPES.get(codec.name[:7], "PCM_24" if codec.format.name.startswith("s32") else "PCM_16")
    return AudioBlocks((), rate, channel_count, frame_count, subtype)


def _decode_frames(container: Any, stream: Any) -> Iterator[av.AudioFrame]:
    rate = None
    if container.format.name == "ogg" and stream.codec_context.name == "opus":  # It is always decoded at 48 kHz.
        recorded_rate = int.from_bytes(stream.codec_context.extradata[12:16], "little")
        rate = next((rate for rate in _OPUS_RATES if 0 < recorded_rate <= rate), None)
    converter = av.AudioResampler("flt", rate=rate)
    layouts = set()
    try:
        for packet in container.demux():
            # The last packet of a WAV of unknown length is always short.
            require(not packet.is_corrupt or container.format.name == "wav", "truncated or damaged: incomplete packet")
            for frame in packet.decode() if packet.stream.index == stream.index else ():
                layouts.add((frame.rate, frame.layout.nb_channels))
                require(len(layouts) == 1, "the sample rate or channel count changes part-way")
                yield from converter.resample(frame)
        yield from converter.resample(None)
    except av.FFmpegError as error:
        raise GvtsError(f"truncated or damaged: {error.strerror}") from None
