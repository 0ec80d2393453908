"""gvts recipe download: fetch the open corpora."""

from pathlib import Path

from gvts.cli.tool import define_tool
from gvts.errors import require
from gvts.experiments.corpora.download import SOURCES, download
from gvts.kaldi.config import CommandLine
from gvts.progress import print_message


@define_tool("<directory> <corpus>...")
def run(line: CommandLine) -> None:
    """Example: corpora an4 fsdd berlin_noise

    It needs git.
    """
    directory, *names = line.arguments
    for name in names:
        require(name in SOURCES, f"unknown corpus '{name}'; there are {', '.join(SOURCES)}")
        print_message(f"{name} from {SOURCES[name].url}")
        download(SOURCES[name], Path(directory, name))
