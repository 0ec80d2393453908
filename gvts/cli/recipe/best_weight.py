"""gvts recipe best-weight: choose the LM weight on a development set."""

from pathlib import Path

from gvts.cli.tool import define_tool
from gvts.errors import require
from gvts.experiments.report.experiment import read_experiment
from gvts.experiments.report.layouts import LAYOUTS
from gvts.experiments.report.results import Reference, Result
from gvts.kaldi.config import CommandLine
from gvts.progress import print_message

_MIN_EDGE_GAIN = 0.05  # Relative. A smaller gain at the edge is within the noise of a development set.


@define_tool("<experiment.yaml> <data-dir> <decode-dir>")
def run(line: CommandLine) -> None:
    """Example: conf/an4.yaml work/an4/data/dev work/an4/rows/MFCC/decode_dev"""
    experiment, data, decode = map(Path, line.arguments)
    reference = Reference(data, LAYOUTS[read_experiment(experiment).layout])
    rates = {path.name[4:]: Result(reference, path).headline[0] for path in sorted(decode.glob("hyp.*"))}
    require(rates, f"{decode} holds no hyp.<weight> files")
    best = min(rates, key=rates.__getitem__)
    inner = sorted(rates, key=float)[1:-1]
    if len(rates) > 1 and all(rates[weight] > (1 + _MIN_EDGE_GAIN) * rates[best] for weight in inner):
        print_message(f"warning: {decode}: the best LM weight, {best}, is at the edge; widen --lm-weights")
    print(best)
