"""Scoring, averages, intervals, experiment files and rendering."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from support import ROOT, get_cli_error, run_cli_successfully, run_shell

from gvts.experiments.report import render
from gvts.experiments.report.experiment import read_experiment
from gvts.experiments.report.layouts import LAYOUTS
from gvts.experiments.report.results import Reference, Result
from gvts.experiments.report.tables import Table, build_noise_table
from gvts.experiments.report.wer import compute_paired_p_value, compute_weighted_mean
from gvts.kaldi.text import read_transcripts, write_pairs


def score(layout, utterances):
    """From {id: (condition, reference, hypothesis or None)}."""
    for column, file in enumerate(("utt2condition", "text", "hyp")):
        write_pairs(file, {key: fields[column] for key, fields in utterances.items() if fields[column] is not None})
    return Result(Reference(Path(), LAYOUTS[layout]), Path("hyp"))


def get_measured_rates(result):
    return {name: rates[0] for name, rates in result.columns.items()}


@pytest.mark.parametrize(("hypothesis", "wer"), [("ab cd [unk]", 0), ("Ab cd", 50), ("AB CE", 50)])
def test_case_counts_only_if_the_recogniser_has_both(hypothesis, wer):
    assert score("plain", {"u": ("u A - -", "Ab Cd", hypothesis)}).headline[0] == wer


@pytest.mark.parametrize(
    ("reference", "hypothesis", "wer"),
    [
        ("at 3 [noise] now", "at [3] now <unk>", 0),
        ("at [3] now ok", "at [4] now ok", 25),
        ('Well, "we\u2019ll" go \u2014 now.', "well we'll go now", 0),
        ("we'll pay 3.5 now", "well pay 35 now", 50),
    ],
)
def test_reference_and_hypothesis_are_normalised_alike(reference, hypothesis, wer):
    assert score("plain", {"u": ("u A - -", reference, hypothesis)}).headline[0] == wer


def test_character_errors_ignore_spaces_and_punctuation():
    score("plain", {"u": ("u A - -", "ab, cd. <unk>", "a bxd。")})
    assert Result(Reference(Path(), LAYOUTS["plain"], by_character=True), Path("hyp")).headline[0] == 25


@pytest.mark.parametrize(
    ("corrected_count", "start"), [(1, "No front end clearly"), (4, "No front end clearly"), (20, "Use `b --go`")]
)
def test_recommendation_needs_an_interval_below_one_and_a_small_p(corrected_count, start, capsys):
    """Four corrected utterances give such an interval, but p = 0.125."""
    Path("e.yaml").write_text("title: t\nrows: [{name: a, features: a}, {name: b, features: b, usage: b --go}]")
    keys = [f"u{index:02}" for index in range(40)]
    for name in ("data/test", "rows/a/decode_test", "rows/b/decode_test"):
        Path(name).mkdir(parents=True)
    write_pairs("data/test/text", dict.fromkeys(keys, "yes"))
    write_pairs("data/test/utt2condition", {key: f"{key} A - -" for key in keys})
    for row, count in (("a", 0), ("b", corrected_count)):
        Path(f"rows/{row}/lm_weight").write_text("1")
        write_pairs(f"rows/{row}/decode_test/hyp.1", {key: "yes" if key in keys[:count] else "no" for key in keys})
    run_cli_successfully("recipe", "report", "e.yaml", ".", "report")
    assert (
        capsys.readouterr().out.splitlines()[-1].startswith(start) and start in Path("report/report.html").read_text()
    )


def test_wer_is_kaldis():
    rng = np.random.default_rng(0)

    def words(least):
        return " ".join(rng.choice(list("abcd"), rng.integers(least, 8)))

    result = score("plain", {f"u{n:03}": (f"u{n} A - -", words(1), words(0)) for n in range(200)})
    messages = run_shell("compute-wer --text ark:text ark:hyp").stdout
    assert f"%WER {result.headline[0]:.2f} " in messages
    word_count = sum(map(len, read_transcripts("text").values()))
    counts = (
        round(result.compute_contributions(kind).sum() * word_count / 100)
        for kind in ("insertions", "deletions", "substitutions")
    )
    assert "{} ins, {} del, {} sub".format(*counts) in messages


@pytest.mark.parametrize("lead", [0, 0.4, 3])
def test_paired_test_is_scipys(lead):
    first, second = np.random.default_rng(0).normal([[lead], [0]], size=(2, 12))
    exact = stats.permutation_test((first, second), lambda a, b: a.sum() - b.sum(), permutation_type="samples")
    assert (
        compute_paired_p_value(first, second) == pytest.approx(exact.pvalue, abs=0.015)
        and compute_paired_p_value(first, first) == 1
    )


def test_missing_hypothesis_stays_in_the_denominator_and_noise_marks_do_not():
    result = score(
        "plain", {"a": ("a A - -", "x <NOISE> [laughter]", "<UNK> [noise] x !SIL"), "b": ("b A - -", "x y z", None)}
    )
    assert result.headline[0] == 75 and result.undecoded == 1


def test_aurora4_averages_match_manual_values():
    hypotheses = {"A": "a b c d", "B": "a b c", "C": "a b", "D": ""}
    result = score("aurora4", {group: (f"s {group} - -", "a b c d", words) for group, words in hypotheses.items()})
    assert get_measured_rates(result) == pytest.approx(
        {"A": 0, "B": 25, "C": 50, "D": 100, "Ave1": 800 / 14, "Ave2": 43.75}
    )
    assert result.compute_contributions("deletions").sum() == pytest.approx(800 / 14)


def test_aurora4_averages_match_the_published_rows():
    rows = [row for row in read_experiment(ROOT / "conf/aurora4.yaml").rows if row.published]
    columns = LAYOUTS["aurora4"].columns([])
    assert len(rows) == 15
    for row in rows:
        for name in ("Ave1", "Ave2"):
            # Published to one decimal, from figures that were themselves rounded.
            assert compute_weighted_mean(row.published, columns[name]) == pytest.approx(
                row.published[name], abs=0.11
            ), row


def score_aurora2(errors_in_1000):
    return score(
        "aurora2",
        {
            f"{group}{noise}{snr}-{n}": (f"s{n} {group} N{noise} {snr}", "w " * 10, "w " * (10 - lost))
            for group, noises in (("A", 4), ("B", 4), ("C", 2))
            for noise in range(1, noises + 1)
            for snr in ("clean", "20", "15", "10", "5", "0", "-5")
            for n, lost in enumerate(np.clip(errors_in_1000(group, snr) - np.arange(0, 1000, 10), 0, 10))
        },
    )


def test_aurora2_average_leaves_out_clean_and_minus_5_db():
    result = score_aurora2(lambda group, snr: {"clean": 10, "-5": 900, "0": 500}.get(snr, 100 if group == "C" else 0))
    assert get_measured_rates(result) == pytest.approx({"Clean": 1, "A": 10, "B": 10, "C": 18, "0-20 dB": 11.6})
    assert build_noise_table("", result).rows[-1] == ["0-20 dB", *["90.0"] * 8, "82.0", "82.0", "88.4"]


def test_aurora2_average_matches_a_published_row():
    published = read_experiment(ROOT / "conf/aurora2.yaml").rows[0].published
    result = score_aurora2(lambda group, _: round(1000 - 10 * published[group]))
    accuracy = {name: 100 - rate for name, rate in get_measured_rates(result).items()}
    assert {group: accuracy[group] for group in "ABC"} == pytest.approx({"A": 66.2, "B": 71.4, "C": 64.9})
    assert accuracy["0-20 dB"] == pytest.approx(0.4 * 66.2 + 0.4 * 71.4 + 0.2 * 64.9)


def test_copies_of_an_utterance_do_not_narrow_the_interval():
    utterances = {f"{n}-{copy}": (f"{n} A - -", "w", "w" * (n % 2)) for n in range(400) for copy in range(5)}
    low, high = np.percentile(score("plain", utterances).headline[1:], [2.5, 97.5])
    assert (high - low) / 2 == pytest.approx(100 * 1.96 * np.sqrt(0.25 / 400), rel=0.1)


def test_users_words_stay_text():
    table = Table("<i>", ["Row", "=A"], [["=cmd|<script>", ("-1.5", "-2.0", "0.0")]])
    report = render.Report("<script>", "<script>", [table], "<script>")
    page = render.render_html(report, render.Example("<i>", {"<i>": b""}, b"", [("<i>", "<i>")]), {'"><script>': b""})
    assert "<script>" not in page and "<i>" not in page
    assert list(csv.reader(io.StringIO(render.render_csv(table)))) == [
        ["Row", "'=A", "'=A low", "'=A high"],
        ["'=cmd|<script>", "-1.5", "-2.0", "0.0"],
    ]
    assert r"| =cmd\|\<script\> | -1.5 [-2.0, 0.0] |" in render.render_markdown(report)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_experiment_accepts_any_encoding(encoding):
    original = ROOT / "conf/aurora4.yaml"
    Path("saved.yaml").write_text(original.read_text().replace("rows:", "Rows:"), encoding, newline="\r\n")
    assert read_experiment(Path("saved.yaml")) == read_experiment(original)


@pytest.mark.parametrize(("best", "warned"), [("8", True), ("10", False), ("12", True)])
def test_lm_weight_at_the_edge_of_the_grid_is_pointed_out(best, warned, capsys):
    score("plain", {"u": ("u A - -", "word", "word")})
    for weight in ("8", "10", "12"):
        write_pairs(f"hyp.{weight}", {"u": "word" if weight == best else "wrong"})
    assert ("at the edge" in run_cli_successfully("recipe", "best-weight", ROOT / "conf/own.yaml", ".", ".")) == warned
    assert capsys.readouterr().out == f"{best}\n"


def test_row_names_its_trainer(capsys):
    rows = "{name: a, features: f}, {name: b, features: f, model: -x}, {name: c, features: f, trainer: gvts train}"
    Path("rows.yaml").write_text(f"title: t\nrows: [{rows}]\n")
    for name in "abc":
        run_cli_successfully("recipe", "show-row", "rows.yaml", name)
    trainers = [line.split("\x1f")[2] for line in capsys.readouterr().out.splitlines()]
    assert trainers == ["", "gvts train-gmm -x", "gvts train"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("[{name: ../x, features: f}]", "row 1: 'name' may hold only"),
        ("[{name: a, feature: f}]", "unknown key 'feature'"),
        ("[{name: a}]", "'features' is missing"),
        ("[{name: a, features: f, features: g}]", "given twice"),
        ("[{name: a, features: f}, {name: A, features: g}]", "same name"),
        ("[{name: a, features: f}, {name: b, label: a, features: g}]", "same label"),
        ("[{name: a, features: [f]}]", "must be text"),
        ("[{name: a, features: f, trainer: ''}]", "'trainer' is empty"),
        ("[{name: a, frozen: b}]", "'frozen' must name a row that trains"),
        ("[{name: a, features: f}, {name: b, frozen: a, train: multi}]", "has no 'train'"),
        ("[{name: a, features: f, audio: 'sox {in}'}]", "both {in} and {out}"),
        ("[{name: a", "expected"),
    ],
)
def test_invalid_experiments_are_refused(rows, cause):
    Path("bad.yaml").write_text(f"title: t\nrows: {rows}\n")
    assert cause in get_cli_error("recipe", "list-rows", "bad.yaml")
