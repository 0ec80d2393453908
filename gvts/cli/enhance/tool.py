"""The usage of gvts enhance, and the choice between its kinds of input."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gvts.cli.enhance import batch, single
from gvts.cli.enhance.job import EnhanceJob, EnhanceOptions
from gvts.cli.tool import Tool
from gvts.errors import require
from gvts.kaldi.config import CommandLine
from gvts.kaldi.tables import is_specifier
from gvts.options import format_flag
from gvts.resolution import AUDIO_OPTION_GROUPS

# For each kind of input: its function, and the options that apply only to some kinds.
type Modes = dict[str, tuple[Callable[[Any, str, str], None], set[str]]]
BATCH_MODES: Modes = {
    "table": (batch.enhance_table, {"segments", "skip_bad", "overwrite", "full_scale", "num_threads"}),
    "directory": (batch.enhance_directory, {"overwrite", "skip_bad", "full_scale", "num_threads"}),
    "data directory": (batch.enhance_data_directory, {"skip_bad", "full_scale", "num_threads"}),
}
_MODES: Modes = BATCH_MODES | {
    "file": (single.enhance_file, {"plot", "overwrite", "full_scale", "num_threads"}),
    "raw": (single.enhance_raw_stream, {"sample_frequency", "channels"}),
}


def select_mode(line: CommandLine, modes: Modes) -> Callable[[Any, str, str], None]:
    source, target = line.arguments[0], line.arguments[-1]
    if is_specifier(source):
        mode = "table"
    elif os.path.isdir(source):
        mode = "data directory" if Path(source, "wav.scp").exists() else "directory"
    else:
        mode = "raw" if source == "-" and line.user_options.get("live") else "file"
    is_usable = mode == "table" or not is_specifier(target)
    require(is_usable, f"{target} is a table, so the input must be one, such as scp:wav.scp")
    function, applicable = modes[mode]
    for name in line.user_options.keys() & {name for _, names in modes.values() for name in names}:
        require(name in applicable, f"{format_flag(name)} is not for this kind of input; see --help")
    return function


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
