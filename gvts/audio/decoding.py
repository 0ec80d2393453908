"""Decoding a seekable file: by libsndfile with the checks that it omits, or else by FFmpeg."""

import mmap
import os
import re
from collections.abc import Iterator
from typing import IO

import soundfile

from gvts.arrays import Array
from gvts.audio.blocks import BLOCK_FRAMES, AudioBlocks
from gvts.audio.integrity import MP3_LENGTH_TAGS, check_file_count, check_ogg_end, find_file_starts
from gvts.audio.scale import FULL_SCALE, find_float_scale_factor
from gvts.audio.wav import MAX_METADATA_BYTES, MIN_PLACEHOLDER_SIZE, is_wav, read_wav_header
from gvts.errors import GvtsError, require

FLOAT_SUBTYPES = "FLOAT", "DOUBLE"
_UNKNOWN_FRAME_COUNT = 1 << 62
# libsndfile reads a truncated file without an error, but its log compares the header with the file.
_SIZE_MISMATCH = re.compile(r"(?:data|SSND|Data Size|riff|Riff size)\s*: (\d+) \(should be (\d+)\)")
_SPHERE_FRAME_COUNT = re.compile(rb"sample_count -i (\d{1,18})")


def decode_file(file: IO[bytes]) -> AudioBlocks:
    """The result has a descriptor of its own, so `file` may be closed."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        signatures, header = find_file_starts(content), content[:1024]
        check_file_count(len(signatures))
        if header.startswith(b"OggS"):
            check_ogg_end(content)
    sphere_header = header if header.startswith(b"NIST_1A") else b""
    require(
        b"shorten" not in sphere_header,
        "shorten-coded SPHERE cannot be read directly; in wav.scp write: sph2pipe -f wav FILE |",
    )
    sound_file = None if is_wav(header) and _understates_length(file) else _open_sound_file(file)
    # Without a length tag, libsndfile estimates an MP3's length from its first frame, and stops there.
    if not sound_file or (sound_file.format == "MP3" and not set(signatures) & set(MP3_LENGTH_TAGS)):
        from gvts.audio.ffmpeg import decode_with_ffmpeg  # It is slow to import.

        return decode_with_ffmpeg(file)
    stated_count = _SPHERE_FRAME_COUNT.search(sphere_header)
    return _decode_sound_file(sound_file, int(stated_count[1]) if stated_count else sound_file.frames)


def _understates_length(file: IO[bytes]) -> bool:
    """As does a WAV that was written to a pipe, or that grew past 4 GiB."""
    file.seek(12)
    size = read_wav_header(file)[1]
    remaining_size = os.fstat(file.fileno()).st_size - file.tell()
    return remaining_size > (size + MAX_METADATA_BYTES if size else 0)


def _open_sound_file(file: IO[bytes]) -> soundfile.SoundFile | None:
    """By descriptor, so that neither the suffix nor the encoding of the file's name matters."""
    file.seek(0, os.SEEK_END)  # Discard Python's buffer, as libsndfile moves the shared offset.
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    try:
        sound_file = soundfile.SoundFile(os.dup(file.fileno()))
    except soundfile.LibsndfileError:
        return None
    return sound_file if sound_file.frames < _UNKNOWN_FRAME_COUNT else None


def _decode_sound_file(file: soundfile.SoundFile, expected_count: int) -> AudioBlocks:
    sizes = ((int(stated), int(actual)) for stated, actual in _SIZE_MISMATCH.findall(file.extra_info))
    is_truncated = any(actual < stated and not _is_placeholder(stated) for stated, actual in sizes)

    def read_blocks() -> Iterator[Array]:
        frame_count = 0
        try:
            while len(block := file.read(min(BLOCK_FRAMES, file.frames - frame_count), "float32", always_2d=True)):
                frame_count += len(block)
                yield block
        except soundfile.LibsndfileError as error:
            raise GvtsError(f"truncated or damaged: {error.error_string}") from None
        require(frame_count >= expected_count, "truncated: it is shorter than its header says")

    def scale_blocks(factor: float) -> Iterator[Array]:
        with file:
            for block in read_blocks():
                block *= factor
                yield block

    require(not is_truncated, "truncated: it is shorter than its header says")
    factor = FULL_SCALE
    if file.subtype in FLOAT_SUBTYPES:
        factor = find_float_scale_factor(read_blocks())
        file.seek(0)
    return AudioBlocks(scale_blocks(factor), file.samplerate, file.channels, file.frames, file.subtype, factor)


def _is_placeholder(size: int) -> bool:
    """Placeholders lie near 2^31, 2^32 or the limit of 64 bits. Other sizes above 2 GiB are real."""
    return size >= MIN_PLACEHOLDER_SIZE and (size >= 1 << 62 or any(abs(size - 2**bits) < 1 << 17 for bits in (31, 32)))
