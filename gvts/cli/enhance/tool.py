"""The usage of gvts enhance, and the choice between its kinds of input."""

import os
from pathlib import Path

from gvts.cli.enhance import batch, single
from gvts.cli.enhance.job import EnhanceJob, EnhanceOptions
from gvts.cli.tool import Tool
from gvts.errors import require
from gvts.kaldi.config import CommandLine
from gvts.kaldi.tables import is_specifier
from gvts.options import format_flag
from gvts.resolution import AUDIO_OPTION_GROUPS

# For each kind of input: its function, and the options that apply only to some kinds.
_MODES = {
    "file": (single.enhance_file, {"plot", "overwrite", "full_scale", "num_threads"}),
    "raw": (single.enhance_raw_stream, {"sample_frequency", "channels"}),
    "table": (batch.enhance_table, {"segments", "skip_bad", "overwrite", "full_scale", "num_threads"}),
    "directory": (batch.enhance_directory, {"overwrite", "skip_bad", "full_scale", "num_threads"}),
    "data directory": (batch.enhance_data_directory, {"skip_bad", "full_scale", "num_threads"}),
}


def _find_mode(source: str, is_live: bool) -> str:
    if is_specifier(source):
        return "table"
    if os.path.isdir(source):
        return "data directory" if Path(source, "wav.scp").exists() else "directory"
    return "raw" if source == "-" and is_live else "file"


def run(line: CommandLine) -> None:
    source, target = line.arguments
    mode = _find_mode(source, EnhanceOptions.from_values(line.user_options).live)
    require(
        mode == "table" or not is_specifier(target),
        f"{target} is a table, so the input must be one, such as scp:wav.scp",
    )
    function, applicable = _MODES[mode]
    for name in line.user_options.keys() & {name for _, names in _MODES.values() for name in names}:
        require(name in applicable, f"{format_flag(name)} is not for this kind of input; see --help")
    function(EnhanceJob(line), source, target)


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
