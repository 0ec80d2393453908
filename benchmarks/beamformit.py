"""BeamformIt, alone or after nara_wpe, from a table of array recordings to a table of audio.

Usage: beamformit.py [--wpe] <wav-rspecifier> <wav-wspecifier>
$BEAMFORMIT names the program, and $BEAMFORMIT_CONFIG its settings, such as Kaldi's egs/chime4/s5_1ch/conf/chime4.cfg.
"""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from nara_wpe.utils import istft, stft
from nara_wpe.wpe import wpe_v8

from gvts.arrays import Array
from gvts.audio.blocks import Audio
from gvts.audio.reading import load_audio
from gvts.audio.scale import round_to_int16
from gvts.audio.wav import encode_wav
from gvts.cli.entry_loop import EntryLoop
from gvts.cli.reading import ReadOptions, read_audio_entries
from gvts.cli.tool import Tool
from gvts.files.outputs import Outputs
from gvts.kaldi.config import CommandLine
from gvts.kaldi.tables import TableWriter
from gvts.options import Options, make_option


@dataclass(frozen=True)
class PeerOptions(Options):
    wpe: bool = make_option(False, "Run WPE first, with 10 taps, a delay of 3 and 3 iterations")


def run_wpe(
    samples: Array, taps: int = 10, delay: int = 3, iterations: int = 3, size: int = 512, shift: int = 128
) -> Array:
    """The samples have shape (samples, channels)."""
    spectra = stft(samples.T.astype(float), size, shift).transpose(2, 0, 1)
    dereverberated = wpe_v8(spectra, taps, delay, iterations).transpose(1, 2, 0)
    return istft(dereverberated, size, shift).T[: len(samples)]


def run_beamformit(samples: Array, rate: int) -> Array:
    with tempfile.TemporaryDirectory() as directory:
        names = [f"{channel}.wav" for channel in range(samples.shape[1])]
        for name, channel in zip(names, round_to_int16(samples).T, strict=True):
            Path(directory, name).write_bytes(encode_wav(channel, rate))
        Path(directory, "channels").write_text(f"output {' '.join(names)}\n")
        program = os.environ["BEAMFORMIT"], "--config_file", os.environ["BEAMFORMIT_CONFIG"]
        files = "-s", "output", "-c", f"{directory}/channels", "--source_dir", directory, "--result_dir", directory
        subprocess.run([*program, *files], check=True, stdout=subprocess.DEVNULL)
        return load_audio(Path(directory, "output.wav")).samples


def run(line: CommandLine) -> None:
    source, target = line.arguments
    has_wpe = PeerOptions.from_values(line.user_options).wpe

    def beamform_utterance(_: str, audio: Audio) -> Audio:
        return audio._replace(samples=run_beamformit(run_wpe(audio.samples) if has_wpe else audio.samples, audio.rate))

    with Outputs() as outputs:
        writer = TableWriter(target, outputs)
        entries = read_audio_entries(source, ReadOptions())
        for key, audio in EntryLoop(source, ReadOptions()).map(beamform_utterance, entries):
            writer.write_audio(key, audio)


if __name__ == "__main__":
    Tool(run, "<wav-rspecifier> <wav-wspecifier>", "", (PeerOptions,)).main("beamformit.py", "a peer", sys.argv[1:])
