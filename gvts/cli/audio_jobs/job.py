"""The options for all kinds of input, and processing and writing one recording."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from gvts.arrays import Array
from gvts.audio.blocks import AudioBlocks
from gvts.audio.directories import list_audio_entries
from gvts.audio.reading import open_audio
from gvts.audio.writing import write_audio
from gvts.cli.entry_loop import EntryLoop, ThreadOptions
from gvts.cli.reading import ReadOptions, ScaleOptions
from gvts.enhancers.base import ChunkProcessor
from gvts.files.inputs import FileName, get_file_stamp
from gvts.files.outputs import Outputs
from gvts.kaldi.config import CommandLine
from gvts.kaldi.segments import Segment
from gvts.kaldi.tables import Entry
from gvts.options import make_option
from gvts.progress import print_message
from gvts.version import VERSION


@dataclass(frozen=True)
class JobOptions(ThreadOptions, ScaleOptions):
    model: str = make_option("", "A model from `gvts train`, in place of the shipped one")
    overwrite: bool = make_option(False, "Replace output files that exist")
    skip_bad: bool = make_option(False, "For many recordings: leave out the unreadable ones by name, and succeed")
    segments: str = make_option("", "For a table: Kaldi segments file, if it holds whole recordings")


class AudioJob[Options: JobOptions](ABC):
    def __init__(self, line: CommandLine, options: Options) -> None:
        self.options = options
        self.read_options = ReadOptions.from_values(line.user_options)
        self.inputs: list[FileName] = [options.model, *line.config_files]

    @abstractmethod
    def open_stream(self, audio: AudioBlocks, segments: Sequence[Segment]) -> tuple[ChunkProcessor, int]:
        """The stream for this recording, and the number of channels that it returns."""

    def describe_settings(self) -> str:
        options = replace(self.options, overwrite=False, skip_bad=False, num_threads=0)  # These change no output.
        return str((VERSION, get_file_stamp(options.model), options))

    def create_loop(self, source: str) -> EntryLoop:
        return EntryLoop(source, self.read_options, self.options.count_workers(source))

    def list_directory(self, directory: Path, excluded: Path) -> list[Entry[AudioBlocks]]:
        return list_audio_entries(directory, self.open_audio, excluded)

    def list_sources(self, location: FileName) -> list[FileName]:
        return [location]

    def open_audio(self, location: FileName) -> AudioBlocks:
        return open_audio(location, self.options.full_scale)

    def process(self, name: FileName, audio: AudioBlocks, segments: Sequence[Segment] = ()) -> AudioBlocks:
        stream, channel_count = self.open_stream(audio, segments)

        def process_blocks() -> Iterator[Array]:
            yield from (stream.process(block, is_last=False) for block in audio.blocks)
            yield stream.process(np.empty((0, audio.channel_count)), is_last=True)
            for message in self.list_warnings(stream):
                print_message(f"warning: {name}: {message}")

        return audio._replace(blocks=process_blocks(), channel_count=channel_count)

    def list_warnings(self, stream: Any) -> list[str]:
        """Of a stream that has ended."""
        return []

    def report_clipping(self, name: FileName, clipped_count: int) -> None:
        if clipped_count:
            print_message(f"warning: {name}: {clipped_count} samples were clipped; attenuate the input to avoid that")

    def write(self, enhanced: AudioBlocks, target: FileName, outputs: Outputs, overwrite: bool) -> None:
        self.report_clipping(target, write_audio(target, enhanced, outputs, overwrite=overwrite))
