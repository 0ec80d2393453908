"""What all kinds of input share: the options, the model, and writing one enhanced recording."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gvts.arrays import Array
from gvts.audio.blocks import AudioBlocks
from gvts.audio.reading import open_audio
from gvts.audio.writing import write_audio
from gvts.cli.entry_loop import EntryLoop, ThreadOptions
from gvts.cli.reading import ReadOptions, ScaleOptions
from gvts.features.settings import AudioSettings
from gvts.files.inputs import FileName, get_file_stamp
from gvts.files.outputs import Outputs
from gvts.kaldi.config import CommandLine
from gvts.kaldi.segments import Segment, get_channel_spans
from gvts.options import make_option, select_options
from gvts.progress import print_message
from gvts.resolution import AUDIO_OPTION_GROUPS, AudioMethodOptions, get_audio_front_end


@dataclass(frozen=True)
class EnhanceOptions(ThreadOptions, ScaleOptions, AudioSettings, AudioMethodOptions):
    model: str = make_option("", "A model from `gvts train`, in place of the shipped one")
    overwrite: bool = make_option(False, "Replace output files that exist")
    skip_bad: bool = make_option(False, "For many recordings: leave out the unreadable ones by name, and succeed")
    plot: str = make_option("", "For one file: draw the bands of its first 20 s, before and after, as PNG, PDF or SVG")
    segments: str = make_option("", "For a table: Kaldi segments file, if it holds whole recordings")
    channels: int = make_option(1, "For `--live - -`: their interleaved channels")


class EnhanceJob:
    def __init__(self, line: CommandLine) -> None:
        self.options = EnhanceOptions.from_values(line.user_options)
        self.read_options = ReadOptions.from_values(line.user_options)
        self.inputs: list[FileName] = [self.options.model, *line.config_files]
        self._user_options = select_options(line.user_options, *AUDIO_OPTION_GROUPS)
        # An unusable model or option fails here, and not at each file.
        self.settings = get_audio_front_end(
            self.options.model, self.options.sample_frequency, self._user_options
        ).settings

    def describe_settings(self) -> str:
        options = self.options
        model = self.settings.model_name, get_file_stamp(options.model)
        return str((*model, self.settings.method_options, self.settings.output, options.full_scale, options.segments))

    def create_loop(self, source: str) -> EntryLoop:
        return EntryLoop(source, self.read_options, self.options.count_workers(source))

    def open_audio(self, location: FileName) -> AudioBlocks:
        return open_audio(location, self.options.full_scale)

    def enhance(self, audio: AudioBlocks, segments: Sequence[Segment] = ()) -> AudioBlocks:
        front_end = get_audio_front_end(self.settings.model, audio.rate, self._user_options)
        if segments and not self.options.live:  # A live stream would not know the segments.
            spans = [get_channel_spans(segments, channel, audio) for channel in range(audio.channel_count)]
            stream = front_end.open_segmented_stream(spans, audio.frame_count)
        else:
            stream = front_end.open_stream(audio.channel_count)

        def enhance_blocks() -> Iterator[Array]:
            yield from (stream.process(block, is_last=False) for block in audio.blocks)
            yield stream.process(np.empty((0, audio.channel_count)), is_last=True)

        return audio._replace(blocks=enhance_blocks())

    def report_clipping(self, name: FileName, clipped_count: int) -> None:
        if clipped_count:
            print_message(f"warning: {name}: {clipped_count} samples were clipped; attenuate the input to avoid that")

    def write(self, enhanced: AudioBlocks, target: FileName, outputs: Outputs, overwrite: bool) -> None:
        self.report_clipping(target, write_audio(target, enhanced, outputs, overwrite=overwrite))
