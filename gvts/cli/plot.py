"""gvts plot: one figure."""

import sys
from collections import defaultdict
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
from gvts.kaldi.datadir import read_conditions, read_utterances
from gvts.options import make_option
from gvts.resolution import resolve_feature_settings

_MIN_SECONDS = 0.1
_CHANNEL_PAIR_COUNT = 3


@dataclass(frozen=True)
class PlotOptions(ScoreOptions):
    data: str = make_option("", "bands, histograms, channel, phase: a Kaldi data directory of clean speech")
    model: str = make_option("", "bands, histograms, channel, phase: a model, in place of the shipped one")
    test_data: str = make_option("", "channel: a recipe's test set, whose sets C and A replace the simulated channel")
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


def _read_channel_pairs(data: Path, rate: int) -> dict[str, tuple[Array, Array]]:
    """A few utterances of set C that have no noise, by id, each after its counterpart in set A."""
    keys: dict[str, dict[str, str]] = defaultdict(dict)
    for key, condition in read_conditions(data).items():
        if condition.snr in ("-", "clean"):
            keys[condition.group][condition.source] = key
    sources = sorted(keys["A"].keys() & keys["C"].keys())
    loaders = dict(read_utterances(data)) if sources else {}

    def read_samples(key: str) -> Array:
        audio = loaders[key]()
        return resample(audio.samples[:, 0], audio.rate, rate)

    return {
        keys["C"][source]: (read_samples(keys["A"][source]), read_samples(keys["C"][source]))
        for source in sources[:: len(sources) // _CHANNEL_PAIR_COUNT + 1]
    }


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
        rate = round(settings.output.sample_frequency)
        plotter = FeaturePlotter(_read_speech(Path(options.data), options.utterances, rate), settings)
        if plot_name == "channel" and options.test_data and (pairs := _read_channel_pairs(Path(options.test_data), rate)):
            figure = plotter.plot_recorded_channel(pairs)
        else:
            figure = getattr(plotter, f"plot_{plot_name}")()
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
