"""Decoding a seekable file by its content, never by its name: PCM by libsndfile, and the rest by FFmpeg."""

import os
import re
import tempfile
from collections.abc import Iterator
from typing import IO

import soundfile

from gvts.arrays import Array
from gvts.audio import integrity
from gvts.audio.blocks import BLOCK_FRAMES, FLOAT_SUBTYPES, AudioBlocks
from gvts.audio.integrity import TRUNCATED_MESSAGE
from gvts.audio.scale import FULL_SCALE, get_scale_factor
from gvts.audio.wav import check_wav_end, is_placeholder, is_wav, read_wav_header
from gvts.errors import GvtsError, require

# libsndfile reads FLAC, Ogg and MP3 too, but ignores their timestamps and some of their damage.
_COMPRESSED_PREFIXES = b"fLaC", b"OggS", b"ID3", b"\xff"
# libsndfile reads a truncated file without an error, but its log compares the header with the file.
_SIZE_MISMATCH = re.compile(r"(?:data|SSND|Data Size|riff|Riff size)\s*: (\d+) \(should be (\d+)\)")
_SPHERE_FRAME_COUNT = re.compile(rb"NIST_1A.*sample_count -i (\d{1,18})", re.DOTALL)
# As FFmpeg writes them to a pipe: RF64 with a data size of 0, and CAF with one of -1
_UNSTATED_LENGTH = re.compile(rb"RF64.{4}WAVEds64.{12}\0{8}|caff.*?data\xff{8}", re.DOTALL)
_W64_SIZES = re.compile(r"(data|Block Align) +: (-?\d+)")
_W64_CHUNK_HEADER_BYTES = 24
# By signature. Each gives the byte ranges that the decoder should see, or none for the whole file.
_RANGE_FINDERS = {
    b"OggS": integrity.find_ogg_pages,
    b"caff": integrity.find_piped_header_and_samples,
    b"riff": integrity.find_piped_header_and_samples,
}


def decode_file(file: IO[bytes], full_scale: float = 1.0) -> AudioBlocks:
    """`full_scale` applies if the file stores floats. The result has a descriptor of its own, so `file` may close."""
    file.seek(0)
    header = file.read(1024)
    is_shorten = header.startswith(b"NIST_1A") and b"shorten" in header
    require(not is_shorten, "shorten-coded SPHERE cannot be read directly; in wav.scp write: sph2pipe -f wav FILE |")
    if (find_ranges := _RANGE_FINDERS.get(header[:4])) and (ranges := find_ranges(file)):
        return _decode_ranges(file, ranges, full_scale)
    has_true_length = is_wav(header) and _check_wav_length(file, header[:12])
    if not has_true_length:
        integrity.check_single_file(file)
    integrity.check_stated_size(file, header)
    file.seek(0, os.SEEK_END)
    file.read()  # This empties Python's buffer, as both decoders move the shared offset.
    ignores_length = (is_wav(header) and not has_true_length) or bool(_UNSTATED_LENGTH.match(header))
    audio = None if ignores_length or header.startswith(_COMPRESSED_PREFIXES) else _decode_with_libsndfile(file, header)
    if not audio:
        from gvts.audio.ffmpeg import decode_with_ffmpeg  # It is slow to import.

        audio = decode_with_ffmpeg(file, ignores_length)
    if audio.subtype not in FLOAT_SUBTYPES:
        return audio._replace(blocks=(block * FULL_SCALE for block in audio.blocks))
    scaled_blocks = (block * get_scale_factor(block, full_scale, "--full-scale") for block in audio.blocks)
    return audio._replace(blocks=scaled_blocks, full_scale=full_scale)


def _decode_ranges(file: IO[bytes], ranges: list[range], full_scale: float) -> AudioBlocks:
    with tempfile.TemporaryFile() as copy:
        for span in ranges:
            file.seek(span.start)
            copy.writelines(file.read(min(BLOCK_FRAMES, span.stop - start)) for start in span[::BLOCK_FRAMES])
        return decode_file(copy, full_scale)


def _check_wav_length(file: IO[bytes], prefix: bytes) -> bool:
    """Return False if the samples run to the end of the file, as the size is a placeholder or wrapped at 4 GiB."""
    file.seek(len(prefix))
    header = read_wav_header(file, prefix)
    file_size = os.fstat(file.fileno()).st_size
    has_wrapped = file_size > 2**32 and int.from_bytes(prefix[4:8], "little") == (file_size - 8) % 2**32
    is_short = file.seek(header.data_bytes, os.SEEK_CUR) > file_size
    if header.has_placeholder() or has_wrapped or (is_short and header.has_rescaled_placeholder()):
        return False
    require(not is_short, TRUNCATED_MESSAGE)
    check_wav_end(file)
    return True


def _decode_with_libsndfile(file: IO[bytes], header: bytes) -> AudioBlocks | None:
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    try:
        sound = soundfile.SoundFile(os.dup(file.fileno()))
    except soundfile.LibsndfileError:
        return None
    if sound.subtype.startswith("MPEG"):
        return None
    for stated_size, size in _SIZE_MISMATCH.findall(sound.extra_info):
        require(int(size) >= int(stated_size) or is_placeholder(int(stated_size)), TRUNCATED_MESSAGE)
    total_count = _read_stated_frame_count(sound, header) or sound.frames
    require(sound.frames >= total_count, TRUNCATED_MESSAGE)

    def read_blocks() -> Iterator[Array]:
        with sound:
            for start in range(0, total_count, BLOCK_FRAMES):
                frame_count = min(BLOCK_FRAMES, total_count - start)
                try:
                    block = sound.read(frame_count, "float32", always_2d=True)
                except soundfile.LibsndfileError as error:
                    raise GvtsError(f"truncated or damaged: {error.error_string}") from None
                require(len(block) == frame_count, TRUNCATED_MESSAGE)
                yield block

    return AudioBlocks(read_blocks(), sound.samplerate, sound.channels, total_count, sound.subtype)


def _read_stated_frame_count(sound: soundfile.SoundFile, header: bytes) -> int | None:
    """For the formats that libsndfile reads to the end of the file, so that a trailing tag would become samples."""
    if match := _SPHERE_FRAME_COUNT.match(header):
        return int(match[1])
    sizes = dict(_W64_SIZES.findall(sound.extra_info))
    if sound.format == "W64" and sound.subtype.startswith(("PCM", *FLOAT_SUBTYPES)):
        stated_count = (int(sizes["data"]) - _W64_CHUNK_HEADER_BYTES) // max(int(sizes["Block Align"]), 1)
        return min(max(stated_count, 0), sound.frames)
    return None
