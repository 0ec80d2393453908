"""gvts plot: one figure."""

import sys
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from gvts.arrays import Array
from gvts.audio.resampling import resample
from gvts.cli.recipe.report import CAPTIONS, ScoreOptions
from gvts.cli.tool import Tool
from gvts.errors import GvtsError, require
from gvts.experiments.report.results import Scores
from gvts.files.outputs import write_file
from gvts.kaldi.config import CommandLine
from gvts.kaldi.datadir import read_utterances
from gvts.options import make_option
from gvts.resolution import resolve_feature_settings

_MIN_SECONDS = 0.1


@dataclass(frozen=True)
class PlotOptions(ScoreOptions):
    data: str = make_option("", "bands, histograms, channel, phase: a Kaldi data directory of clean speech")
    model: str = make_option("", "bands, histograms, channel, phase: a model, in place of the shipped one")
    utterances: int = make_option(24, "How many utterances to draw from, evenly spread", 1, 10000)
    experiment: str = make_option("", "alpha, snr: the experiment file")
    work: str = make_option("", "alpha, snr: the recipe's work directory")


def _read_speech(data: Path, count: int, rate: int) -> list[Array]:
    stride = sum(1 for _ in read_utterances(data)) // count or 1
    speech = []
    for key, load in islice(read_utterances(data), 0, count * stride, stride):
        try:
            audio = load()
        except GvtsError as error:
            print(f"warning: skipped {key}: {error}", file=sys.stderr)
            continue
        samples = audio.samples[:, 0]
        if len(samples) >= _MIN_SECONDS * audio.rate:
            speech.append(samples if audio.rate == rate else resample(samples, audio.rate, rate))
    require(speech, f"{data} holds no speech")
    return speech


def run(line: CommandLine) -> None:
    options = PlotOptions.from_values(line.user_options)
    plot_name, file = line.arguments
    require(plot_name in CAPTIONS, f"unknown plot '{plot_name}'; there are {', '.join(CAPTIONS)}")
    # matplotlib is an extra, so --help must work without it.
    from gvts.experiments.report.feature_plots import get_image_format, render_figure
    from gvts.experiments.report.method_plots import FeaturePlotter

    kind = get_image_format(file)
    if plot_name in ("alpha", "snr"):
        from gvts.experiments.report.error_plots import plot_against_alpha, plot_against_snr

        require(options.experiment and options.work, f"{plot_name} needs --experiment and --work")
        scores = Scores(options.experiment, options.work, options.rows, options.set)
        if plot_name == "alpha":
            figure = plot_against_alpha(scores.rows, scores.results, scores.layout.headline)
        else:
            figure = plot_against_snr({row.display_name: scores.results[row.name] for row in scores.rows})
    else:
        require(options.data, f"{plot_name} needs --data")
        method = {} if options.model or plot_name == "bands" else {"method": "gvts2"}
        settings = resolve_feature_settings(options.model, {"output": "fbank", "use_energy": False, **method})
        speech = _read_speech(Path(options.data), options.utterances, round(settings.output.sample_frequency))
        figure = getattr(FeaturePlotter(speech, settings), f"plot_{plot_name}")()
    if figure is None:
        print(f"No plot of WER against {plot_name}: these rows and data do not vary it", file=sys.stderr)
        return
    write_file(Path(file), render_figure(figure, kind))


TOOL = Tool(
    run,
    "<plot> <file>",
    "--data=data/train --model=clean.gvts bands bands.png",
    (PlotOptions,),
    "\n".join(f"{name:12}{caption}" for name, caption in CAPTIONS.items()),
)
