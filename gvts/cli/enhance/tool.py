"""The usage of gvts enhance."""

from gvts.cli.audio_jobs.modes import BATCH_MODES, Modes, select_mode
from gvts.cli.enhance import single
from gvts.cli.enhance.job import EnhanceJob, EnhanceOptions
from gvts.cli.tool import define_tool
from gvts.kaldi.config import CommandLine
from gvts.resolution import AUDIO_OPTION_GROUPS

_MODES: Modes = BATCH_MODES | {
    "file": (single.enhance_file, {"plot", "overwrite", "full_scale", "num_threads"}),
    "raw": (single.enhance_raw_stream, {"sample_frequency", "channels"}),
}


@define_tool("<input> <output>", EnhanceOptions, *AUDIO_OPTION_GROUPS)
def run(line: CommandLine) -> None:
    """Example: noisy.wav clean.wav

    noisy.wav clean.flac       a file; - is standard input or output, as WAV
    noisy/ clean/              each audio file in a directory
    data/test data/test_clean  a Kaldi data directory, to a new one
    scp:wav.scp ark:-          a table, to a wave archive or to a new directory
    --live - -                 raw 16-bit samples, as they arrive
    """
    select_mode(line, _MODES)(EnhanceJob(line), *line.arguments)
