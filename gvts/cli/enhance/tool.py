"""The usage of gvts enhance."""

from gvts.cli.audio_jobs.modes import BATCH_MODES, Modes, select_mode
from gvts.cli.enhance import single
from gvts.cli.enhance.job import EnhanceJob, EnhanceOptions
from gvts.cli.tool import Tool
from gvts.kaldi.config import CommandLine
from gvts.resolution import AUDIO_OPTION_GROUPS

_MODES: Modes = BATCH_MODES | {
    "file": (single.enhance_file, {"plot", "overwrite", "full_scale", "num_threads"}),
    "raw": (single.enhance_raw_stream, {"sample_frequency", "channels"}),
}


def run(line: CommandLine) -> None:
    select_mode(line, _MODES)(EnhanceJob(line), *line.arguments)


TOOL = Tool(
    run,
    "<input> <output>",
    "noisy.wav clean.wav",
    (EnhanceOptions, *AUDIO_OPTION_GROUPS),
    "noisy.wav clean.flac       a file; - is standard input or output, as WAV\n"
    "noisy/ clean/              each audio file in a directory\n"
    "data/test data/test_clean  a Kaldi data directory, to a new one\n"
    "scp:wav.scp ark:-          a table, to a wave archive or to a new directory\n"
    "--live - -                 raw 16-bit samples, as they arrive",
)
