"""Compressed audio and the audio of videos, through FFmpeg."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import av
import numpy as np

from gvts.arrays import Array
from gvts.audio.blocks import BLOCK_FRAMES, AudioBlocks, check_sample_count
from gvts.audio.integrity import JOINED_MESSAGE, TRUNCATED_MESSAGE, check_trailing_data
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
# These are a bare sequence of frames, so FFmpeg passes a trailing tag or padding to the decoder too.
_UNFRAMED_FORMATS = "aac", "flac", "mp3"
_MAX_OGG_PAGE_PACKETS = 255
_SYNC_BYTES = 2
_LOG_LOCK = threading.Lock()
_MAX_CHANCE_FRAMES = 2  # In a row, among the bytes of a tag such as a picture

type _Log = list[tuple[int, str, str]]


@contextmanager
def _capture_log() -> Iterator[_Log]:
    """PyAV's settings are global, so they are changed only for as long as a thread decodes."""
    with _LOG_LOCK, av.logging.Capture() as log:
        level, skips_repeated = av.logging.get_level(), av.logging.get_skip_repeated()
        av.logging.set_level(av.logging.WARNING)
        av.logging.set_skip_repeated(False)
        try:
            yield log
        finally:
            av.logging.set_level(level)
            av.logging.set_skip_repeated(skips_repeated)


def decode_with_ffmpeg(file: IO[bytes], ignores_length: bool) -> AudioBlocks:
    """Decode the default track into a temporary file, so that its length is known and memory stays flat."""
    with ExitStack() as stack, _capture_log() as log:
        decoded = stack.enter_context(tempfile.TemporaryFile())
        # Given a name, FFmpeg would assume a rate for headerless audio. Given a playlist, it would open other files.
        options = {"protocol_whitelist": "none", "ignore_length": str(int(ignores_length))}
        with open(file.fileno(), "rb", 0, closefd=False) as unnamed_file:
            unnamed_file.seek(0)
            try:
                container = av.open(unnamed_file, "r", options=options)
            except (av.FFmpegError, OSError) as error:
                raise NotAudioError(f"truncated, damaged or not audio: {error.strerror}") from None
            with container:
                stream = _select_default_track(container)
                frames = _convert_frames(_decode_packets(stream, log, unnamed_file, ignores_length), stream)
                audio = _write_frames(frames, stream, log, decoded)
        stack.pop_all()

    def read_blocks() -> Iterator[Array]:
        with decoded:
            decoded.seek(0)
            while content := decoded.read(4 * audio.channel_count * BLOCK_FRAMES):
                yield np.frombuffer(content, np.float32).reshape(-1, audio.channel_count)

    return audio._replace(blocks=read_blocks())


def _select_default_track(container: Any) -> Any:
    if not container.streams.audio:
        raise NoAudioTrackError("not audio: the file has no audio track")
    stream = container.streams.best("audio")
    require(stream and stream.codec_context, "truncated or damaged: FFmpeg cannot decode the audio track")
    stream.codec_context.options = {"err_detect": "crccheck"}
    return stream


def _read_stated_seconds(stream: Any, log: _Log) -> float:
    """0 if the file states no true length. FFmpeg measures that of Ogg, and gives an ASF track that of the video."""
    format_name = stream.container.format.name
    if format_name in ("asf", "ogg") or any("Estimating duration" in text for _, _, text in log):
        return 0
    # A FLAC that was cut out of another keeps that one's length, and its positions.
    start = (stream.start_time or 0) if format_name == "flac" else 0
    return float(((stream.duration or 0) - start) * stream.time_base)


def _write_frames(frames: Iterator[av.AudioFrame], stream: Any, log: _Log, output: IO[bytes]) -> AudioBlocks:
    """Write interleaved float32 samples at the positions that their timestamps state. The result has no blocks."""
    codec = stream.codec_context
    format_name = stream.container.format.name
    stated_seconds = _read_stated_seconds(stream, log)
    if format_name not in _RESYNCHRONISING_FORMATS:
        log.clear()
    start_time = (stream.container.start_time or 0) / av.time_base
    frame_count = max_frame_size = 0
    for index, frame in enumerate(frames):
        rate = frame.rate
        channel_count = frame.layout.nb_channels
        gap_seconds = 0 if frame.time is None else frame.time - start_time - frame_count / rate
        has_gap = abs(gap_seconds) > _TIME_TOLERANCE_SECONDS
        if has_gap and format_name == "ogg" and 0 < index <= _MAX_OGG_PAGE_PACKETS:
            start_time += gap_seconds  # FFmpeg puts the first page of Vorbis at time 0, even if it starts late.
        elif has_gap:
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
    # The stated duration may include the encoder's delay, and the padding of the last frame.
    require(frame_count + max_frame_size >= (stated_seconds - _TIME_TOLERANCE_SECONDS) * rate, TRUNCATED_MESSAGE)
    subtype = _SUBTYPES.get(codec.name[:7], "PCM_24" if codec.format.name.startswith("s32") else "PCM_16")
    return AudioBlocks((), rate, channel_count, frame_count, subtype)


def _decode_packets(stream: Any, log: _Log, file: IO[bytes], ignores_length: bool) -> Iterator[av.AudioFrame]:
    try:
        packets = _demux_track(stream, allows_short_packet=ignores_length)
        if stream.container.format.name in _UNFRAMED_FORMATS:
            yield from _decode_until_trailing_data(packets, log, file)
        else:
            yield from (frame for packet in packets for frame in packet.decode())
    except av.FFmpegError as error:
        raise GvtsError(f"truncated or damaged: {error.strerror}") from None


def _demux_track(stream: Any, allows_short_packet: bool) -> Iterator[Any]:
    for packet in stream.container.demux():
        is_whole = not packet.is_corrupt or allows_short_packet or stream.container.format.name == "wav"
        require(is_whole, "truncated or damaged: incomplete packet")
        if packet.stream.index == stream.index:
            yield packet


def _decode_until_trailing_data(packets: Iterator[Any], log: _Log, file: IO[bytes]) -> Iterator[av.AudioFrame]:
    """Bytes that do not start as a frame does end the audio, unless more audio follows them."""
    sync = b""
    last_offset = log_size = 0
    for packet in packets:
        earlier_log_size = len(log)
        try:
            frames = packet.decode()
        except av.FFmpegError:
            if not sync or bytes(packet).startswith(sync):
                raise
            _check_no_audio_follows(packets)
            break
        if frames and packet.size:
            sync, last_offset, log_size = bytes(packet)[:_SYNC_BYTES], packet.pos or 0, earlier_log_size
        yield from frames
    # FLAC's last packet includes the trailing data, so errors from there on count only if they are of a checksum.
    log[log_size:] = [entry for entry in log[log_size:] if "CRC error" in entry[2]]
    check_trailing_data(file, last_offset)


def _check_no_audio_follows(packets: Iterator[Any]) -> None:
    run_length = 0
    for packet in packets:
        try:
            run_length += len(packet.decode())
        except av.FFmpegError:
            run_length = 0
        require(run_length <= _MAX_CHANCE_FRAMES, "damaged: there is other data between the frames of audio")


def _convert_frames(frames: Iterator[av.AudioFrame], stream: Any) -> Iterator[av.AudioFrame]:
    """To interleaved floats."""
    rate = None
    if stream.container.format.name == "ogg" and stream.codec_context.name == "opus":  # Always decoded at 48 kHz
        recorded_rate = int.from_bytes(stream.codec_context.extradata[12:16], "little")
        rate = next((rate for rate in _OPUS_RATES if 0 < recorded_rate <= rate), None)
    converter = av.AudioResampler("flt", rate=rate)
    layouts = set()
    for frame in frames:
        layouts.add((frame.rate, frame.layout.nb_channels))
        require(len(layouts) == 1, "the sample rate or channel count changes part-way")
        yield from converter.resample(frame)
    yield from converter.resample(None)
