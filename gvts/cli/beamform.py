"""gvts beamform: one channel from a microphone array. It reads and writes as `gvts enhance` does."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gvts.audio.blocks import AudioBlocks
from gvts.audio.reading import open_audio
from gvts.cli.audio_job import AudioJob, JobOptions
from gvts.cli.channel_files import stack_channels
from gvts.cli.enhance.batch import enhance_directory
from gvts.cli.enhance.tool import BATCH_MODES, Modes, select_mode
from gvts.cli.tool import Tool
from gvts.errors import SkippedError, require
from gvts.files.inputs import FileName
from gvts.files.outputs import Outputs
from gvts.kaldi.config import CommandLine
from gvts.kaldi.segments import Segment
from gvts.kaldi.tables import Entry, Loaded
from gvts.multichannel.stream import MAX_CHANNELS, ArrayStream
from gvts.options import make_option
from gvts.resolution import resolve_model_and_name


@dataclass(frozen=True)
class BeamformOptions(JobOptions):
    reference_channel: int = make_option(
        -1, "The channel whose timing and level are kept, while it works; -1 selects the best", -1, MAX_CHANNELS - 1
    )
    channel_suffixes: str = make_option(
        "", "For a directory with a file for each channel: how their stems end, as in .CH1,.CH2"
    )


class BeamformJob(AudioJob[BeamformOptions]):
    def __init__(self, line: CommandLine) -> None:
        super().__init__(line, BeamformOptions.from_values(line.user_options))
        self._model, _ = resolve_model_and_name(self.options.model)
        _ = self._model.get_network().session  # An unusable model fails here, and not at each file.
        self._suffixes = self.options.channel_suffixes.replace(",", " ").split()
        require(len(set(self._suffixes)) == len(self._suffixes), "--channel-suffixes repeats a suffix")
        require("/" not in self.options.channel_suffixes, "--channel-suffixes are parts of file names, without /")

    def open_stream(self, audio: AudioBlocks, segments: Sequence[Segment]) -> tuple[ArrayStream, int]:
        spans = [segment.get_span(audio.rate, audio.frame_count) for segment in segments]
        shape = audio.frame_count, audio.channel_count
        return ArrayStream(self._model, audio.rate, shape, self.options.reference_channel, spans), 1

    def list_directory(self, directory: Path, excluded: Path) -> list[Entry[AudioBlocks]]:
        """With --channel-suffixes, a recording has the name of its files without their suffixes."""
        entries = super().list_directory(directory, excluded)
        if not self._suffixes:
            return entries
        paths = [Path(name) for name, _ in entries]
        recordings = {
            path.with_name(path.stem.removesuffix(suffix) + path.suffix)
            for path in paths
            for suffix in self._suffixes
            if path.stem.endswith(suffix) and path.stem != suffix and not path.name.startswith(".")
        }
        other_paths = set(paths) - {file for path in recordings for file in self.list_sources(path)} - recordings
        return [
            *((str(path), partial(self.open_files, self.list_sources(path))) for path in sorted(recordings)),
            *((str(path), Loaded(SkippedError("it has none of --channel-suffixes"))) for path in sorted(other_paths)),
        ]

    def list_sources(self, location: FileName) -> list[FileName]:
        path = Path(location)
        return [path.with_name(path.stem + suffix + path.suffix) for suffix in self._suffixes] or [location]

    def open_files(self, names: Sequence[FileName]) -> AudioBlocks:
        return stack_channels(names, [open_audio(name, self.options.full_scale) for name in names])


def beamform_files(job: BeamformJob, *names: str) -> None:
    *sources, target = names
    audio = job.open_files(sources)
    with Outputs(inputs=[*sources, *job.inputs]) as outputs:
        job.write(job.enhance(audio), target, outputs, job.options.overwrite)


_MODES: Modes = BATCH_MODES | {
    "file": (beamform_files, {"overwrite", "full_scale", "num_threads"}),
    "directory": (enhance_directory, BATCH_MODES["directory"][1] | {"channel_suffixes"}),
}


def run(line: CommandLine) -> None:
    function = select_mode(line, _MODES)
    if len(line.arguments) > 2:
        require(function is beamform_files, "several inputs must be files, one for each channel")
        # A pattern such as *.CH?.wav with no output after it would name a channel's file as the output.
        require(not line.user_options.get("overwrite"), "--overwrite is for one input; delete the earlier output")
    function(BeamformJob(line), *line.arguments)


TOOL = Tool(
    run,
    "<input>... <output>",
    "array.wav clean.wav",
    (BeamformOptions,),
    "array.wav clean.wav                           a file with several channels\n"
    "a.CH1.wav a.CH2.wav clean.wav                 a file for each channel\n"
    "arrays/ clean/                                each audio file in a directory\n"
    "--channel-suffixes=.CH1,.CH2 arrays/ clean/   a directory with a file for each channel\n"
    "data/test data/test_clean                     a Kaldi data directory, to a new one\n"
    "scp:wav.scp ark:-                             a table, to a wave archive or to a new directory",
)
