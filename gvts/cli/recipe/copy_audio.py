"""gvts recipe copy-audio: any audio to a wave archive, through a file-to-file command if one is given."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gvts.audio.blocks import Audio
from gvts.audio.reading import load_audio
from gvts.audio.resampling import resample
from gvts.audio.wav import encode_wav
from gvts.cli.entry_loop import EntryLoop
from gvts.cli.reading import ReadOptions, Recording, read_audio_entries, select_channel
from gvts.cli.tool import define_tool
from gvts.errors import require
from gvts.features.validation import validate_samples
from gvts.files.outputs import Outputs
from gvts.kaldi.config import CommandLine
from gvts.kaldi.tables import TableWriter
from gvts.options import Options, make_option


@dataclass(frozen=True)
class FilterOptions(Options):
    through: str = make_option("", "A command for each utterance, in which {in} and {out} stand for WAV files")
    all_channels: bool = make_option(False, "Keep every channel, for a beamformer")


def write_audio(line: CommandLine, change: Callable[[Recording], Recording]) -> None:
    source, target = line.arguments
    options = ReadOptions.from_values(line.user_options)
    keeps_channels = FilterOptions.from_values(line.user_options).all_channels

    def change_utterance(key: str, audio: Audio) -> Audio:
        recording = Recording(*audio) if keeps_channels else select_channel(key, audio, options)
        validate_samples(recording.samples)
        changed = change(recording)
        return Audio(changed.samples, changed.rate, recording.source)

    with Outputs(inputs=line.config_files) as outputs:
        writer = TableWriter(target, outputs)
        for key, audio in EntryLoop(source, options).map(change_utterance, read_audio_entries(source, options)):
            writer.write_audio(key, audio)


def _run_filter_command(command: str, recording: Recording) -> Recording:
    """The result comes back at the rate that went in, as many denoisers write at a rate of their own."""
    with tempfile.TemporaryDirectory() as directory:
        source, target = Path(directory, "in.wav"), Path(directory, "out.wav")
        source.write_bytes(encode_wav(recording.samples, recording.rate))
        words = [word.replace("{in}", str(source)).replace("{out}", str(target)) for word in command.split()]
        status = subprocess.run(words, stdin=subprocess.DEVNULL, stdout=sys.__stderr__).returncode
        require(not status, f"command failed with status {status}: {command}")
        samples, rate, _ = load_audio(target)
    validate_samples(samples)
    samples = samples[:, 0]
    return Recording(samples if rate == recording.rate else resample(samples, rate, recording.rate), recording.rate)


@define_tool("<wav-rspecifier> <wav-wspecifier>", FilterOptions, ReadOptions)
def run(line: CommandLine) -> None:
    """Example: '--through=sox {in} {out} highpass 200' scp:wav.scp ark:wav.ark

    It writes 16-bit samples, by default of one channel. Audio that would clip is attenuated.
    """
    command = FilterOptions.from_values(line.user_options).through.strip()
    write_audio(line, lambda recording: _run_filter_command(command, recording) if command else recording)
