"""gvts recipe list-rows, show-row and check-rows: an experiment file for the shell scripts."""

from dataclasses import dataclass
from pathlib import Path

from gvts.cli.tool import define_tool
from gvts.errors import require
from gvts.experiments.report.experiment import read_experiment
from gvts.kaldi.config import CommandLine
from gvts.kaldi.text import read_transcripts
from gvts.options import Options, make_option
from gvts.progress import print_message


@dataclass(frozen=True)
class RowOptions(Options):
    rows: str = make_option("", "Rows to take, with commas, `paper` or `all`; by default those not marked optional")


@dataclass(frozen=True)
class ListOptions(RowOptions):
    trained: bool = make_option(False, "In their place, list the rows that train their acoustic models")


@dataclass(frozen=True)
class ShowOptions(Options):
    root: str = make_option(".", "The directory for which {root} stands")


@dataclass(frozen=True)
class CheckOptions(RowOptions):
    set: str = make_option("test", "The data directory to score")
    dev_set: str = make_option("", "The one on which the LM weight is chosen, if any")
    back_end: str = make_option("gmm", "The kind of acoustic model")


@define_tool("<experiment.yaml>", ListOptions)
def list_rows(line: CommandLine) -> None:
    """Example: --rows=paper conf/aurora4.yaml"""
    options = ListOptions.from_values(line.user_options)
    experiment = read_experiment(Path(line.arguments[0]))
    rows = experiment.select(options.rows)
    for row in experiment.find_trained_rows(rows) if options.trained else rows:
        print(row.name)


@define_tool("<experiment.yaml> <row>", ShowOptions)
def show_row(line: CommandLine) -> None:
    """Example: conf/an4.yaml gVTS2

    Prints the training set, the commands for features, model and audio, and the row whose acoustic model it uses.
    The ASCII unit separator, \\037, stands between them.
    """
    path, name = line.arguments
    rows = {row.name: row for row in read_experiment(Path(path)).rows}
    require(name in rows, f"no row '{name}'; there are {', '.join(rows)}")
    row = rows[name]
    trainer = "" if row.model is None else f"{row.trainer} {row.model}".strip()
    fields = "\x1f".join([f"train_{row.train}", row.features, trainer, row.audio, row.frozen])
    print(fields.replace("{root}", ShowOptions.from_values(line.user_options).root))


@define_tool("<experiment.yaml> <work-dir>", CheckOptions)
def check_rows(line: CommandLine) -> None:
    """Example: conf/an4.yaml work/an4"""
    options = CheckOptions.from_values(line.user_options)
    experiment, data = read_experiment(Path(line.arguments[0])), Path(line.arguments[1], "data")
    rows, omissions = experiment.select_available(options.rows, data)
    if omissions:
        print_message(f"warning: {omissions}")
    for row in rows:
        if row.train == "simulated":
            require(options.back_end == "tdnn", f"{row.name} has 'train: simulated', which needs --back-end tdnn")
            require(row.frozen or not row.audio, f"{row.name}: 'train: simulated' cannot go with 'audio'")
    sizes = {path.parent.name: len(read_transcripts(path)) for path in data.glob("*/text")}
    require(options.set in sizes, f"--test-set: this corpus has no set '{options.set}'")
    decoded_count = sum(sizes.get(name, 0) for name in {options.set, options.dev_set})
    model_count = len(experiment.find_trained_rows(rows))
    print(f"Rows: {len(rows)}, each decoding {decoded_count} utterances.", end=" ")
    print(f"Acoustic models: {model_count}, each on about {sizes['train_clean']} utterances.")
