"""Reading a recording from a file, a pipe or an archive. `full_scale` applies to files that store floats."""

import tempfile
from pathlib import Path
from typing import IO

from gvts.audio.blocks import Audio, AudioBlocks
from gvts.audio.wav import decode_pcm16, is_wav, read_to_end, read_wav_data, read_wav_header
from gvts.errors import GvtsError, NotAudioError, prefix_errors
from gvts.files.inputs import FileName, get_stream_path, open_input

_HEADERLESS_SUFFIXES = ".raw", ".pcm", ".ul", ".al", ".sb", ".sw", ".ub", ".uw", ".s16", ".f32", ".sln", ".g722"


def load_audio(location: FileName, full_scale: float = 1.0) -> Audio:
    """Load the whole recording of a wav.scp line."""
    with open_input(location) as stream, prefix_errors(location):
        in_archive = stream.seekable() and stream.tell() > 0
        return _collect_samples(_read_stream(stream, full_scale, in_archive, in_blocks=False))


def open_audio(location: FileName, full_scale: float = 1.0) -> AudioBlocks:
    """Like `load_audio`, but a file of any length is read block by block."""
    with open_input(location) as stream, prefix_errors(location):
        audio = _read_stream(stream, full_scale, in_archive=stream.seekable() and stream.tell() > 0, in_blocks=True)
    return AudioBlocks.from_audio(audio) if isinstance(audio, Audio) else audio


def read_audio(archive: IO[bytes], full_scale: float = 1.0) -> Audio:
    """Read the next recording of a wave archive."""
    return _collect_samples(_read_stream(archive, full_scale, in_archive=True, in_blocks=False))


def _collect_samples(audio: Audio | AudioBlocks) -> Audio:
    return audio if isinstance(audio, Audio) else audio.to_audio()


def _read_stream(stream: IO[bytes], full_scale: float, in_archive: bool, in_blocks: bool) -> Audio | AudioBlocks:
    source = get_stream_path(stream)
    prefix = stream.read(12)
    if not prefix:
        raise NotAudioError("there is no audio: the file or the command's output is empty")
    if not is_wav(prefix) and source and source.suffix.lower() in _HEADERLESS_SUFFIXES:
        raise GvtsError("headerless audio states no rate; convert it: sox -r 16000 -e signed -b 16 IN.raw OUT.wav")
    header = read_wav_header(stream, prefix) if is_wav(prefix) else None
    if stream.seekable() and not in_archive and (in_blocks or not header or not header.is_pcm16()):
        return _decode(stream, full_scale, source)
    data = read_wav_data(stream, header, in_archive=in_archive) if header else read_to_end(stream)
    if header and header.is_pcm16():
        return Audio(decode_pcm16(data, header.channel_count), header.rate, source)
    # Given bytes in memory, soundfile prints a traceback whenever a damaged header makes it seek out of range.
    with tempfile.TemporaryFile() as file:
        file.writelines([header.content if header else prefix, data])
        file.flush()
        return _decode(file, full_scale, source)


def _decode(file: IO[bytes], full_scale: float, source: Path | None) -> AudioBlocks:
    from gvts.audio.decoding import decode_file  # 16-bit WAV does without the import of soundfile.

    return decode_file(file, full_scale)._replace(source=source)
