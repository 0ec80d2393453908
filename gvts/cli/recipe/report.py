"""gvts recipe report: score a recipe's rows, and write its tables and its page."""

import shlex
from dataclasses import dataclass
from pathlib import Path

import gvts
from gvts.cli.recipe.rows import RowOptions
from gvts.cli.tool import define_tool
from gvts.errors import GvtsError, require
from gvts.experiments.report import render
from gvts.experiments.report.latex import render_latex
from gvts.experiments.report.results import Scores
from gvts.experiments.report.tables import build_error_type_table, build_noise_table, build_summary_table, recommend_row
from gvts.files.outputs import write_file
from gvts.files.permissions import make_directory_like
from gvts.kaldi.config import CommandLine
from gvts.options import format_flag, make_option
from gvts.progress import print_message

CAPTIONS = {
    "bands": "The mel bands of one utterance: clean, noisy and compensated.",
    "histograms": "One band of clean speech under the logarithm and under power laws.",
    "channel": "The channel that gVTS2 estimates, against the true one.",
    "phase": "The phase factor between speech and pink noise.",
    "alpha": "Errors against alpha, as a ratio to those of MFCC.",
    "snr": "WER against SNR.",
}


@dataclass(frozen=True)
class ScoreOptions(RowOptions):
    set: str = make_option("test", "The data directory to score")


@dataclass(frozen=True)
class ReportOptions(ScoreOptions):
    baseline: str = make_option("", "The row that others are compared with; by default the first")
    back_end: str = make_option("gmm", "That of the recipe's run")
    figures: bool = make_option(False, "Draw the figures again, in place of those in <report-dir>")
    cer: bool = make_option(False, "Score characters, not words, in one column")
    example: str = make_option("none", "The utterance whose audio and words the page embeds; `auto` picks a noisy one")
    command: str = make_option("", "The command to name as the source of the results; by default this one")


def _find_example(scores: Scores, key: str) -> render.Example | None:
    if key.lower() in ("", "none"):
        return None
    key = "" if key.lower() == "auto" else key
    from gvts.experiments.report.example import build_example  # It needs matplotlib.

    try:
        return build_example(scores, key)
    except GvtsError as error:
        if key:
            raise
        print_message(f"warning: the page plays no utterance: {error}")  # The audio may have been deleted.
        return None


def _build_report(line: CommandLine, options: ReportOptions, scores: Scores) -> render.Report:
    baselines = [row for row in scores.rows if options.baseline.lower() in ("", row.name.lower())]
    require(baselines, f"--baseline={options.baseline} is not among the rows")
    tables = [build_summary_table(scores, baselines[0]), build_error_type_table(scores)]
    if scores.layout.accuracy:
        tables += [build_noise_table(row.display_name, scores.results[row.name]) for row in scores.rows]
    note_path = scores.reference.data / "note"
    notes = scores.experiment.note, note_path.read_text().strip() if note_path.exists() else "", scores.omissions
    note = " ".join(filter(None, notes))
    flags = [f"{format_flag(name)}={value}" for name, value in line.user_options.items()]
    command = options.command or shlex.join(["gvts", "recipe", "report", *flags, *line.arguments])
    origin = f"Made by gvts {gvts.__version__}: {command}"
    title = f"{scores.experiment.title}: {options.set}"
    return render.Report(title, note, tables, origin, recommend_row(scores, baselines[0]))


def _write_figures(scores: Scores, work: Path, directory: Path) -> None:
    from gvts.experiments.report.feature_plots import render_figure  # These need matplotlib.
    from gvts.experiments.report.figures import draw_report_figures

    for name in CAPTIONS:
        (directory / f"{name}.png").unlink(missing_ok=True)
    for name, figure in draw_report_figures(scores, work).items():
        write_file(directory / f"{name}.png", render_figure(figure, "png"))


@define_tool("<experiment.yaml> <work-dir> [<report-dir>]", ReportOptions)
def run(line: CommandLine) -> None:
    """Example: --baseline=MFCC-Multi2 conf/an4.yaml work/an4 work/an4/report/test

    By default <report-dir> is the recipe's. Images from `gvts plot` that are in it are embedded in the page.
    """
    options = ReportOptions.from_values(line.user_options)
    experiment, work, *targets = line.arguments
    results = Path(work, "" if options.back_end == "gmm" else options.back_end)
    scores = Scores(experiment, str(results), options.rows, options.set, by_character=options.cer)
    report = _build_report(line, options, scores)
    example = _find_example(scores, options.example)
    directory = Path(targets[0]) if targets else results / "report" / options.set
    make_directory_like(directory, scores.reference.data)
    if options.figures:
        _write_figures(scores, results, directory)
    image_paths = {caption: directory / f"{name}.png" for name, caption in CAPTIONS.items()}
    images = {caption: path.read_bytes() for caption, path in image_paths.items() if path.exists()}
    write_file(directory / "results.md", render.render_markdown(report))
    write_file(directory / "results.tex", render_latex(report))
    write_file(directory / "results.csv", render.render_csv(report.tables[0]))
    write_file(directory / "errors.csv", render.render_csv(report.tables[1]))
    write_file(directory / "report.html", render.render_html(report, example, images))
    print(f"\n{report.title}\n{report.note}\n\n{render.render_text(report.tables[0])}")
    print(f"Markdown, CSV, LaTeX and report.html are in {directory}")
    if example:
        print(f"The page holds the audio and words of {example.key}; --example=none leaves them out")
    if report.recommendation:
        print(f"\n{report.recommendation}")
