"""The options of gvts beamform, and its stream for one recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gvts.audio.blocks import AudioBlocks
from gvts.audio.reading import open_audio
from gvts.cli.audio_jobs.job import AudioJob, JobOptions
from gvts.cli.beamform.stacking import stack_channels
from gvts.errors import SkippedError, require
from gvts.files.inputs import FileName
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
    channel_suffixes: str = make_option("", "For a directory: how the stem of each channel's file ends, as .CH1,.CH2")
    channels_file: str = make_option("", "BeamformIt's list of lines 'output input1 input2 ...', for two directories")
    output_name: str = make_option("%s", "For --channels-file: each output's path without .wav; %s is the first field")
    part: int = make_option(1, "For --channels-file: the part of its lines to process", 1, 100000)
    part_count: int = make_option(1, "For --channels-file: how many parts there are", 1, 100000)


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

    def list_warnings(self, stream: ArrayStream) -> list[str]:
        return stream.list_warnings()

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
