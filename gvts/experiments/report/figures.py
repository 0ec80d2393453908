"""The figures of a report by name, from data directories or from scores."""

from collections import defaultdict
from itertools import islice
from pathlib import Path

from matplotlib.figure import Figure

from gvts.arrays import Array
from gvts.audio.resampling import resample
from gvts.errors import GvtsError, require
from gvts.experiments.report.error_plots import plot_against_alpha, plot_against_snr
from gvts.experiments.report.method_plots import FeaturePlotter
from gvts.experiments.report.results import Scores
from gvts.kaldi.datadir import read_conditions, read_utterances
from gvts.progress import print_message
from gvts.resolution import resolve_feature_settings

_MIN_SECONDS = 0.1
_CHANNEL_PAIR_COUNT = 3


def _read_speech(data: Path, count: int, rate: int) -> list[Array]:
    stride = sum(1 for _ in read_utterances(data)) // count or 1
    speech = []
    for key, load in islice(read_utterances(data), 0, count * stride, stride):
        try:
            audio = load()
        except GvtsError as error:
            print_message(f"warning: skipped {key}: {error}")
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

    pairs = [(keys["A"][source], keys["C"][source]) for source in sources[:: len(sources) // _CHANNEL_PAIR_COUNT + 1]]
    return {key: (read_samples(clean_key), read_samples(key)) for clean_key, key in pairs}


def draw_method_figure(name: str, data: Path, model: str, test_data: Path | None, utterance_count: int = 24) -> Figure:
    """`data` is clean speech. The channel is that of sets C and A of `test_data`, if it has them."""
    method = {} if model or name == "bands" else {"method": "gvts2"}
    settings = resolve_feature_settings(model, {"output": "fbank", "use_energy": False, **method})
    rate = round(settings.output.sample_frequency)
    plotter = FeaturePlotter(_read_speech(data, utterance_count, rate), settings)
    if name == "channel" and test_data and (pairs := _read_channel_pairs(test_data, rate)):
        return plotter.plot_recorded_channel(pairs)
    return getattr(plotter, f"plot_{name}")()


def draw_error_figure(name: str, scores: Scores) -> Figure | None:
    """None if the rows and the data do not vary alpha or the SNR, whichever `name` is."""
    if name == "alpha":
        return plot_against_alpha(scores.rows, scores.results, scores.layout.headline)
    return plot_against_snr({row.display_name: scores.results[row.name] for row in scores.rows})


def draw_report_figures(scores: Scores, work: Path) -> dict[str, Figure]:
    """The paper's figures take the last row's model of clean speech, if a row has one."""
    figures = {name: figure for name in ("alpha", "snr") if (figure := draw_error_figure(name, scores))}
    if models := [work / "rows" / row.name / "clean/clean.gvts" for row in scores.rows if row.model is not None]:
        for name in ("histograms", "channel", "phase"):
            figures[name] = draw_method_figure(name, work / "data/train_clean", str(models[-1]), scores.reference.data)
    return figures
