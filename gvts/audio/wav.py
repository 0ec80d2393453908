"""WAV as a stream, which libsndfile cannot read: inside an archive, or from a pipe with a placeholder length."""

import io
import struct
from typing import IO, NamedTuple

import numpy as np

from gvts.arrays import Array
from gvts.audio.blocks import Audio, check_sample_count
from gvts.audio.integrity import check_file_count, find_file_starts
from gvts.audio.scale import round_to_int16
from gvts.errors import require
from gvts.files.inputs import read_exactly

MAX_BYTES = 1 << 31
MAX_METADATA_BYTES = 1 << 24
# sox, FFmpeg and others write at least this length when they write to a pipe.
MIN_PLACEHOLDER_SIZE = 0x7FFF0000
# sox rescales a placeholder that it reads from a pipe, but the result still amounts to hours.
_MIN_PLACEHOLDER_SECONDS = 7200
_PCM = 1


class Wav(NamedTuple):
    format_chunk: bytes
    data: bytes

    def decode_pcm16(self) -> Audio | None:
        """None for any other encoding. Most speech is 16-bit PCM, and libsndfile costs more than the features."""
        encoding, channel_count, rate, _, _, bits = struct.unpack_from("<HHIIHH", self.format_chunk)
        if encoding != _PCM or bits != 16:
            return None
        sample_count = len(self.data) // (2 * channel_count) * channel_count
        check_sample_count(sample_count)
        return Audio(np.frombuffer(self.data, "<i2", sample_count).reshape(-1, channel_count), rate)

    def to_bytes(self) -> bytes:
        """A file whose header states the true length."""
        header = b"WAVEfmt " + struct.pack("<I", len(self.format_chunk)) + self.format_chunk
        header += b"data" + struct.pack("<I", len(self.data))
        padding = bytes(len(self.data) % 2)
        size = struct.pack("<I", len(header) + len(self.data) + len(padding))
        return b"".join([b"RIFF", size, header, self.data, padding])


def is_wav(prefix: bytes) -> bool:
    return prefix[:4] == b"RIFF" and prefix[8:12] == b"WAVE"


def read_to_end(stream: IO[bytes], max_bytes: int = 2 * MAX_BYTES) -> bytes:
    content = io.BytesIO()
    while block := stream.read(min(1 << 16, max_bytes - content.tell())):
        content.write(block)
        require(content.tell() <= MAX_BYTES, f"the audio is past the limit of {MAX_BYTES} bytes")
    return content.getvalue()


def read_wav_header(stream: IO[bytes]) -> tuple[bytes, int]:
    """Read from byte 12 to the first sample. Return the format chunk and the stated size of the data."""
    format_chunk = b""
    while True:
        name, size = struct.unpack("<4sI", read_exactly(stream, 8))
        if name == b"data":
            require(len(format_chunk) >= 16, "the WAV header is damaged: it states no sample format")
            return format_chunk, size
        require(size <= MAX_METADATA_BYTES, f"the WAV header is damaged: a chunk claims {size} bytes")
        body = read_exactly(stream, size + size % 2)
        if name == b"fmt ":
            format_chunk = body


def read_wav(stream: IO[bytes], *, in_archive: bool) -> Wav:
    """Read from byte 12. In an archive, reading stops where the next entry starts."""
    format_chunk, size = read_wav_header(stream)
    _, channel_count, rate, byte_rate, _, bits = struct.unpack_from("<HHIIHH", format_chunk)
    require(channel_count and rate, "the WAV header is damaged: it states no channels or no rate")
    is_pipe = not in_archive and not stream.seekable()
    if size == 0 or size >= MIN_PLACEHOLDER_SIZE:
        unchecked = data = read_to_end(stream)
    elif is_pipe and size >= _MIN_PLACEHOLDER_SECONDS * byte_rate > 0:
        unchecked = data = read_to_end(stream, size)
    else:
        check_sample_count(size * 8 // (bits or 2))
        data = stream.read(size)
        hint = "; if sox reads a pipe, give it --ignore-length" if is_pipe else ""
        require(len(data) == size, f"truncated: {size - len(data)} more bytes were expected{hint}")
        unchecked = b"" if in_archive else read_to_end(stream, MAX_METADATA_BYTES)
    if unchecked:
        check_file_count(1 + len(find_file_starts(unchecked)))
    return Wav(format_chunk, data)


def encode_wav(samples: Array, rate: int) -> bytes:
    channel_count = 1 if samples.ndim == 1 else samples.shape[1]
    format_chunk = struct.pack("<HHIIHH", _PCM, channel_count, rate, 2 * channel_count * rate, 2 * channel_count, 16)
    return Wav(format_chunk, round_to_int16(samples).astype("<i2").tobytes()).to_bytes()
