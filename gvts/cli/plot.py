"""gvts plot: one figure."""

from dataclasses import dataclass
from pathlib import Path

from gvts.cli.recipe.report import CAPTIONS, ScoreOptions
from gvts.cli.tool import define_tool
from gvts.errors import require
from gvts.experiments.report.results import Scores
from gvts.files.outputs import write_file
from gvts.kaldi.config import CommandLine
from gvts.options import make_option
from gvts.progress import print_message


@dataclass(frozen=True)
class PlotOptions(ScoreOptions):
    data: str = make_option("", "bands, histograms, channel, phase: a Kaldi data directory of clean speech")
    model: str = make_option("", "bands, histograms, channel, phase: a model, in place of the shipped one")
    test_data: str = make_option("", "channel: a recipe's test set, whose sets C and A replace the simulated channel")
    utterances: int = make_option(24, "How many utterances to draw from, evenly spread", 1, 10000)
    experiment: str = make_option("", "alpha, snr: the experiment file")
    work: str = make_option("", "alpha, snr: the recipe's work directory")


@define_tool("<plot> <file>", PlotOptions, notes="\n".join(f"{name:12}{text}" for name, text in CAPTIONS.items()))
def run(line: CommandLine) -> None:
    """Example: --data=data/train --model=clean.gvts bands bands.png"""
    options = PlotOptions.from_values(line.user_options)
    plot_name, file = line.arguments
    require(plot_name in CAPTIONS, f"unknown plot '{plot_name}'; there are {', '.join(CAPTIONS)}")
    # matplotlib is an extra, so --help must work without it.
    from gvts.experiments.report.feature_plots import get_image_format, render_figure
    from gvts.experiments.report.figures import draw_error_figure, draw_method_figure

    kind = get_image_format(file)
    if plot_name in ("alpha", "snr"):
        require(options.experiment and options.work, f"{plot_name} needs --experiment and --work")
        figure = draw_error_figure(plot_name, Scores(options.experiment, options.work, options.rows, options.set))
    else:
        require(options.data, f"{plot_name} needs --data")
        test_data = Path(options.test_data) if options.test_data else None
        figure = draw_method_figure(plot_name, Path(options.data), options.model, test_data, options.utterances)
    if figure is None:
        print_message(f"No plot of WER against {plot_name}: these rows and data do not vary it")
        return
    write_file(Path(file), render_figure(figure, kind))
