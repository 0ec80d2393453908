"""gvts recipe list-rows: an experiment file as lines that a shell script can read."""

from dataclasses import dataclass
from pathlib import Path

from gvts.cli.tool import Tool
from gvts.experiments.report.experiment import read_experiment
from gvts.kaldi.config import CommandLine
from gvts.options import Options, make_option


@dataclass(frozen=True)
class RowOptions(Options):
    rows: str = make_option("", "Rows to take, with commas, `paper` or `all`; by default those not marked optional")


def run(line: CommandLine) -> None:
    experiment = read_experiment(Path(line.arguments[0]))
    selected = experiment.select(RowOptions.from_values(line.user_options).rows)
    for row in experiment.add_acoustic_model_rows(selected):
        trainer = "" if row.model is None else f"{row.trainer} {row.model}".strip()
        role = "tested" if row in selected else "model-only"
        print(row.name, row.train, row.features, trainer, row.audio, row.frozen, role, sep="\t")


NOTES = (
    "Prints name, training set, feature command, model command, audio command, the row whose acoustic model it\n"
    "uses, and `tested` or `model-only` (needed for its acoustic model alone), with tabs between them."
)
TOOL = Tool(run, "<experiment.yaml>", "--rows=MFCC,gVTS conf/an4.yaml", (RowOptions,), NOTES)
