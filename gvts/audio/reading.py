"""Reading a recording from a file, a pipe or an archive."""

import os
import tempfile
from pathlib import Path
from typing import IO

from gvts.audio.blocks import Audio, AudioBlocks
from gvts.audio.wav import is_wav, read_to_end, read_wav
from gvts.errors import NotAudioError, prefix_errors, require
from gvts.files.inputs import FileName, open_input

_HEADERLESS_SUFFIXES = ".raw", ".pcm"
_MAX_BUFFERED_WAV_BYTES = 1 << 24


def load_audio(location: FileName) -> Audio:
    """Load the whole recording of a wav.scp line."""
    with open_input(location) as stream, prefix_errors(location):
        return _collect_samples(_read_location(location, stream, streams_large_wav=False))


def open_audio(location: FileName) -> AudioBlocks:
    """Like `load_audio`, but a file of any length is read block by block."""
    with open_input(location) as stream, prefix_errors(location):
        audio = _read_location(location, stream, streams_large_wav=True)
    return AudioBlocks.from_audio(audio) if isinstance(audio, Audio) else audio


def read_audio(archive: IO[bytes]) -> Audio:
    """Read the next recording of a wave archive."""
    return _collect_samples(_read_stream(archive, archive.read(12), in_archive=True))


def _collect_samples(audio: Audio | AudioBlocks) -> Audio:
    return audio if isinstance(audio, Audio) else audio.to_audio()


def _read_location(location: FileName, stream: IO[bytes], *, streams_large_wav: bool) -> Audio | AudioBlocks:
    is_file = stream.seekable()
    in_archive, prefix = is_file and stream.tell() > 0, stream.read(12)
    if not is_wav(prefix):
        require(
            Path(location).suffix.lower() not in _HEADERLESS_SUFFIXES,
            "headerless audio states no rate; convert it, as in: sox -r 16000 -e signed -b 16 IN.raw OUT.wav",
        )
    if is_file and prefix and not in_archive:
        is_large = streams_large_wav and os.fstat(stream.fileno()).st_size > _MAX_BUFFERED_WAV_BYTES
        if is_large or not is_wav(prefix):
            return _decode(stream)
    return _read_stream(stream, prefix, in_archive=in_archive)


def _read_stream(stream: IO[bytes], prefix: bytes, *, in_archive: bool) -> Audio | AudioBlocks:
    if not prefix:
        raise NotAudioError("there is no audio: the file or the command's output is empty")
    if is_wav(prefix):
        wav = read_wav(stream, in_archive=in_archive)
        if audio := wav.decode_pcm16():
            return audio
        content = wav.to_bytes()
    else:
        content = prefix + read_to_end(stream)
    # Given bytes in memory, soundfile prints a traceback whenever a damaged header makes it seek out of range.
    with tempfile.TemporaryFile() as file:
        file.write(content)
        file.flush()
        return _decode(file)


def _decode(file: IO[bytes]) -> AudioBlocks:
    from gvts.audio.decoding import decode_file  # 16-bit WAV does without the import of soundfile.

    return decode_file(file)
