"""The choice between the kinds of input."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gvts.cli.audio_jobs import batch
from gvts.errors import require
from gvts.kaldi.config import CommandLine
from gvts.kaldi.tables import is_specifier
from gvts.options import format_flag

# For each kind of input: its function, and the options that apply only to some kinds.
type Modes = dict[str, tuple[Callable[[Any, str, str], None], set[str]]]
BATCH_MODES: Modes = {
    "table": (batch.process_table, {"segments", "skip_bad", "overwrite", "full_scale", "num_threads"}),
    "directory": (batch.process_directory, {"overwrite", "skip_bad", "full_scale", "num_threads"}),
    "data directory": (batch.process_data_directory, {"skip_bad", "full_scale", "num_threads"}),
}


def select_mode(line: CommandLine, modes: Modes) -> Callable[[Any, str, str], None]:
    source, target = line.arguments[0], line.arguments[-1]
    if line.user_options.get("channels_file"):
        mode = "channels file"
    elif is_specifier(source):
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
