"""WAV as a stream, which libsndfile cannot read: inside an archive, or from a pipe with a placeholder length."""

import io
import struct
from typing import IO, NamedTuple

import numpy as np

from gvts.arrays import Array
from gvts.audio.blocks import check_sample_count
from gvts.audio.integrity import JOINED_MESSAGE, check_single_file
from gvts.audio.scale import round_to_int16
from gvts.errors import require
from gvts.files.inputs import read_exactly

MAX_BYTES = 1 << 31
_MAX_METADATA_BYTES = 1 << 24
_MAX_UNKNOWN_BYTES = 1024  # After the last chunk. An ID3v1 tag fits.
_EXCESS_MESSAGE = "the WAV data is longer than its header states"
_PCM = 1
_STANDARD_RATES = 8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000, 88200, 96000, 192000
_STANDARD_BYTE_RATES = np.outer(_STANDARD_RATES, range(1, 33))


class WavHeader(NamedTuple):
    content: bytes  # All before the first sample
    data_bytes: int
    encoding: int
    channel_count: int
    rate: int
    byte_rate: int
    frame_bytes: int
    sample_bits: int

    def is_pcm16(self) -> bool:
        return self.encoding == _PCM and self.sample_bits == 16

    def has_placeholder(self) -> bool:
        return not self.data_bytes or is_placeholder(self.data_bytes)

    def has_rescaled_placeholder(self) -> bool:
        """sox multiplies FFmpeg's placeholder of 2^32 by the ratio of the byte rates that it writes and reads."""
        if self.data_bytes < 1 << 22:
            return False
        sizes = (self.byte_rate % 2**31 << 32) // _STANDARD_BYTE_RATES % 2**32
        return bool(np.abs(sizes - self.data_bytes).min() < 64)


def is_placeholder(size: int) -> bool:
    """A program that writes to a pipe states a size near 2^31, 2^32, sox's limit for AIFF, or that of 64 bits."""
    return size >= 1 << 62 or any(abs(size - limit) < 1 << 17 for limit in (0x7F000000, 2**31, 2**32))


def is_wav(prefix: bytes) -> bool:
    return prefix[:4] == b"RIFF" and prefix[8:12] == b"WAVE"


def read_to_end(stream: IO[bytes], max_bytes: int = 2 * MAX_BYTES) -> bytes:
    content = io.BytesIO()
    while block := stream.read(min(1 << 16, max_bytes - content.tell())):
        content.write(block)
        require(content.tell() <= MAX_BYTES, f"the audio is past the limit of {MAX_BYTES} bytes")
    return content.getvalue()


def read_wav_header(stream: IO[bytes], prefix: bytes) -> WavHeader:
    """`prefix` is the first 12 bytes, which have been read."""
    content = bytearray(prefix)
    format_chunk = b""
    while True:
        content += read_exactly(stream, 8)
        name, size = struct.unpack("<4sI", content[-8:])
        if name == b"data":
            break
        require(len(content) + size <= _MAX_METADATA_BYTES, f"the WAV header is damaged: a chunk claims {size} bytes")
        content += (body := read_exactly(stream, size + size % 2))
        if name == b"fmt ":
            format_chunk = body
    header = WavHeader(bytes(content), size, *struct.unpack_from("<HHIIHH", format_chunk + bytes(16)))
    require(header.channel_count and header.rate, "the WAV header is damaged: it states no channels or no rate")
    return header


def check_wav_end(stream: IO[bytes]) -> None:
    """Only metadata and padding may follow the samples. Anything else is audio that the header leaves out."""
    rest = stream.read(_MAX_METADATA_BYTES)
    require(len(rest) < _MAX_METADATA_BYTES, _EXCESS_MESSAGE)
    while len(rest := rest.lstrip(b"\0\xff")) >= 8 and not rest.startswith((b"ID3", b"APETAGEX", b"LYRICSBEGIN")):
        require(not is_wav(rest), JOINED_MESSAGE)
        name, size = struct.unpack_from("<4sI", rest)
        if not (name.replace(b" ", b"").replace(b"_", b"").isalnum() and 8 + size <= len(rest)):
            require(len(rest) <= _MAX_UNKNOWN_BYTES, _EXCESS_MESSAGE)
            return
        rest = rest[8 + size :]


def read_wav_data(stream: IO[bytes], header: WavHeader, *, in_archive: bool) -> bytes:
    """In an archive, reading stops where the next entry starts."""
    if header.has_placeholder() or (not in_archive and header.has_rescaled_placeholder()):
        data = read_to_end(stream) if header.has_placeholder() else read_to_end(stream, header.data_bytes)
        check_single_file(io.BytesIO(header.content + data))
        return data
    check_sample_count(header.data_bytes * 8 // (header.sample_bits or 2))
    data = stream.read(header.data_bytes)
    hint = "" if stream.seekable() else "; if sox reads a pipe, give it --ignore-length"
    require(len(data) == header.data_bytes, f"truncated: {header.data_bytes - len(data)} bytes are missing{hint}")
    if not in_archive:
        check_wav_end(stream)
    return data


def decode_pcm16(data: bytes, channel_count: int) -> Array:
    """Most speech is 16-bit PCM, and libsndfile would cost more than the features."""
    sample_count = len(data) // (2 * channel_count) * channel_count
    check_sample_count(sample_count)
    return np.frombuffer(data, "<i2", sample_count).reshape(-1, channel_count)


def encode_wav(samples: Array, rate: int) -> bytes:
    channel_count = 1 if samples.ndim == 1 else samples.shape[1]
    data = round_to_int16(samples).astype("<i2").tobytes()
    format_chunk = struct.pack("<HHIIHH", _PCM, channel_count, rate, 2 * channel_count * rate, 2 * channel_count, 16)
    header = struct.pack("<4sI8sI16s4sI", b"RIFF", 36 + len(data), b"WAVEfmt ", 16, format_chunk, b"data", len(data))
    return header + data
