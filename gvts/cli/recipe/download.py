"""gvts recipe download: fetch the open corpora."""

import sys
from pathlib import Path

from gvts.cli.tool import Tool
from gvts.errors import require
from gvts.experiments.corpora.download import SOURCES, download
from gvts.kaldi.config import CommandLine


def run(line: CommandLine) -> None:
    directory, *names = line.arguments
    for name in names:
        require(name in SOURCES, f"unknown corpus '{name}'; there are {', '.join(SOURCES)}")
        print(f"{name} from {SOURCES[name].url}", file=sys.stderr)
        download(SOURCES[name], Path(directory, name))


TOOL = Tool(run, "<directory> <corpus>...", "corpora an4 fsdd berlin_noise", notes="It needs git.")
