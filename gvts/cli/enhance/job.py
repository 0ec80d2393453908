"""The options of gvts enhance, and its stream for one recording."""

from collections.abc import Sequence
from dataclasses import dataclass

from gvts.audio.blocks import AudioBlocks
from gvts.cli.audio_jobs.job import AudioJob, JobOptions
from gvts.enhancers.base import ChunkProcessor
from gvts.features.settings import AudioSettings
from gvts.kaldi.config import CommandLine
from gvts.kaldi.segments import Segment, get_channel_spans
from gvts.options import make_option, select_options
from gvts.resolution import AUDIO_OPTION_GROUPS, AudioMethodOptions, get_audio_front_end


@dataclass(frozen=True)
class EnhanceOptions(JobOptions, AudioSettings, AudioMethodOptions):
    plot: str = make_option("", "For one file: draw the bands of its first 20 s, before and after, as PNG, PDF or SVG")
    channels: int = make_option(1, "For `--live - -`: their interleaved channels")


class EnhanceJob(AudioJob[EnhanceOptions]):
    def __init__(self, line: CommandLine) -> None:
        super().__init__(line, options := EnhanceOptions.from_values(line.user_options))
        self._user_options = select_options(line.user_options, *AUDIO_OPTION_GROUPS)
        # An unusable model or option fails here, and not at each file.
        model = get_audio_front_end(options.model, options.sample_frequency, self._user_options).settings.model
        self._model = model if options.model else None  # The shipped one may depend on each recording's rate.

    def describe_settings(self) -> str:
        return f"{super().describe_settings()} {sorted(self._user_options.items())}"

    def open_stream(self, audio: AudioBlocks, segments: Sequence[Segment]) -> tuple[ChunkProcessor, int]:
        front_end = get_audio_front_end(self._model, audio.rate, self._user_options)
        if not segments or self.options.live:  # A live stream would not know the segments.
            return front_end.open_stream(audio.channel_count), audio.channel_count
        spans = [get_channel_spans(segments, channel, audio) for channel in range(audio.channel_count)]
        return front_end.open_segmented_stream(spans, audio.frame_count), audio.channel_count
