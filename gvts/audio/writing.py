"""Writing a recording block by block, in the sample encoding that it was read in."""

import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import numpy as np
import soundfile

from gvts.audio.blocks import BLOCK_FRAMES, FLOAT_SUBTYPES, AudioBlocks
from gvts.audio.scale import FULL_SCALE, round_and_clip
from gvts.errors import FatalError
from gvts.files.inputs import FileName
from gvts.files.outputs import Outputs, is_regular_output

MAX_WAV_BYTES = (1 << 32) - (1 << 17)  # Of samples, in a format with 32-bit sizes
_FORMAT_ALIASES = {"AIF": "AIFF", "SPH": "NIST", "OPUS": "OGG", "OGA": "OGG"}
_SAMPLE_BYTES = {"PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8}
_PRESERVED_SUBTYPES = "PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW", "OPUS"
_MAX_VORBIS_HZ = 200000  # Above this, its encoder crashes.
_WRITE_FRAMES = 1 << 13  # The Vorbis encoder copies each write to the stack, which a long one overflows.


def find_output_format(path: FileName) -> str | None:
    """libsndfile's name for the format that the suffix stands for, if it can write that."""
    suffix = Path(path).suffix[1:].upper()
    name = _FORMAT_ALIASES.get(suffix, suffix)
    return name if name in soundfile.available_formats() and name != "RAW" else None


def write_audio(name: FileName, audio: AudioBlocks, outputs: Outputs, *, overwrite: bool) -> int:
    """Write the format that the suffix names, or WAV to a pipe. Return the number of clipped samples."""
    is_file = is_regular_output(name)
    container, subtype = _choose_encoding(name if is_file else "pipe.wav", audio)
    stream = outputs.open(name, overwrite=overwrite)
    outputs.restrict_to(stream, audio.source)
    with ExitStack() as stack:
        # The header is completed last, which a pipe does not allow.
        file = stream if is_file else stack.enter_context(tempfile.TemporaryFile())
        try:
            clipped_count = _encode(file, audio, container, subtype)
            is_complete = not audio.frame_count or _count_written_frames(file) >= audio.frame_count
        except soundfile.LibsndfileError as error:
            raise FatalError(f"cannot write {name} as {container} at {audio.rate} Hz: {error.error_string}") from None
        if not is_complete:
            raise FatalError(f"cannot write {name}: the end is missing; the disk may be full")
        if not is_file:
            file.seek(0)
            shutil.copyfileobj(file, stream)
    return clipped_count


def _choose_encoding(name: FileName, audio: AudioBlocks) -> tuple[str, str]:
    if not (container := find_output_format(name)):
        raise FatalError(f"{name} must end in .wav, .flac or another format that libsndfile writes")
    if Path(name).suffix.lower() == ".opus":
        return container, "OPUS"
    is_preserved = soundfile.check_format(container, audio.subtype) and audio.subtype.startswith(_PRESERVED_SUBTYPES)
    subtype = audio.subtype if is_preserved else soundfile.default_subtype(container)
    if subtype == "VORBIS" and audio.rate > _MAX_VORBIS_HZ:
        raise FatalError(f"Vorbis cannot encode {audio.rate} Hz; write .flac")
    if audio.frame_count * audio.channel_count * _SAMPLE_BYTES.get(subtype, 1) <= MAX_WAV_BYTES:
        return container, subtype
    if container in ("AIFF", "AU"):
        raise FatalError(f"{name} would exceed 4 GiB; write .wav or .flac")
    return "RF64" if container == "WAV" else container, subtype


def _encode(file: IO[bytes], audio: AudioBlocks, container: str, subtype: str) -> int:
    clipped_count = 0
    descriptor = os.dup(file.fileno())
    with soundfile.SoundFile(descriptor, "w", audio.rate, audio.channel_count, subtype, None, container) as output:
        for block in audio.blocks:
            if subtype in FLOAT_SUBTYPES:
                samples = block * (audio.full_scale / FULL_SCALE)
                count = 0
            elif subtype in ("PCM_24", "PCM_32"):
                samples, count = round_and_clip(block * 65536, np.int32)
            else:
                samples, count = round_and_clip(block, np.int16)
            clipped_count += count
            for start in range(0, len(samples), _WRITE_FRAMES):
                output.write(samples[start : start + _WRITE_FRAMES])
    return clipped_count


def _count_written_frames(file: IO[bytes]) -> int:
    """Read the file back, because libsndfile reports no error that occurs while it flushes an encoder."""
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    with soundfile.SoundFile(os.dup(file.fileno())) as sound:
        return sum(iter(lambda: len(sound.read(BLOCK_FRAMES, "int16")), 0))
