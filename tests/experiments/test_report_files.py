"""What `gvts recipe report` writes, in the programs that readers open it with."""

import base64
import csv
import io
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import add_noise, get_cli_error, read_results, run_cli_successfully, run_shell

import gvts
from gvts.kaldi.datadir import Condition, Utterance, write_data_dir
from gvts.kaldi.text import write_pairs

EDGE_CASES = r"[x] 50% #1 a_b & {c} ~^$ <|> \input{missing}" + " \N{GREEK SMALL LETTER ALPHA} ≤ é ą þ 語 Ж"
REPORT = "recipe", "report", "rows.yaml", "work", "work/report/test"


@pytest.fixture(autouse=True)
def work(held_out):
    utterances = [
        Utterance(f"u{n}{group}", "s", ["one", "two"], add_noise(utterance) / 2, Condition(f"u{n}", group, noise, "10"))
        for n, utterance in enumerate(held_out)
        for group, noise in zip("ABCD", ["-", "white"] * 2, strict=True)
    ]
    write_data_dir(Path("work/data/test"), utterances, 16000)
    for row, words in (("a", "one ten more"), ("b", "one")):
        Path(f"work/rows/{row}/decode_test").mkdir(parents=True)
        Path(f"work/rows/{row}/lm_weight").write_text("9")
        write_pairs(f"work/rows/{row}/decode_test/hyp.9", {utterance.key: words for utterance in utterances})
    rows = f"[{{name: a, features: f, published: {{A: 1}}}}, {{name: b, label: '{EDGE_CASES}', frozen: a}}]"
    Path("rows.yaml").write_text(f"title: '{EDGE_CASES}'\nlayout: aurora4\nrows: {rows}\n")


def read_report_file(name):
    return Path("work/report/test", name).read_text()


def test_tables_state_their_legend_and_command():
    run_cli_successfully(*REPORT, "--command=./run.sh an4")
    # Of the 2^8 ways to swap eight utterances, two differ as much.
    assert float(read_results()[EDGE_CASES]["p"]) == pytest.approx(2 / 2**8, abs=0.003)
    kinds = [row[1:] for row in csv.reader(io.StringIO(read_report_file("errors.csv")))]
    assert kinds[1:] == [["50.0", "50.0", "0.0", "100.0"], ["0.0", "0.0", "50.0", "50.0"]]
    for name in ("results.md", "results.tex", "report.html"):
        assert f"gvts {gvts.__version__}: ./run.sh an4" in read_report_file(
            name
        ) and "Ave2 = (A + B + C + D)/4" in read_report_file(name)


def test_page_holds_a_test_utterance_before_and_after():
    run_cli_successfully(*REPORT, "--example=u3B")
    sounds = re.findall(r"data:audio/wav;base64,([^\"]+)", read_report_file("report.html"))
    before, after = (soundfile.read(io.BytesIO(base64.b64decode(sound)))[0] for sound in sounds)
    np.testing.assert_array_equal(before, soundfile.read("work/data/audio/test/u3B.wav")[0])
    assert len(after) == len(before) and after[:1600].std() < 0.7 * before[:1600].std()
    assert "<dd>one two</dd>" in read_report_file("report.html") and "<dd>one ten more</dd>" in read_report_file(
        "report.html"
    )


def test_example_is_omitted_by_default_or_when_missing():
    assert "has no utterance nope" in get_cli_error(*REPORT, "--example=nope")
    run_cli_successfully(*REPORT)
    assert "<audio" not in read_report_file("report.html") and "one two" not in read_report_file("report.html")
    shutil.rmtree("work/data/audio")
    assert "plays no utterance" in run_cli_successfully(*REPORT, "--example=auto")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="it needs pdflatex")
def test_latex_compiles_and_fits():
    run_cli_successfully(*REPORT, "--command=line\n\\input{missing}")
    Path("paper.tex").write_text(
        r"\documentclass{article}\textwidth=16cm\begin{document}Text.\input{work/report/test/results}\end{document}"
    )
    assert "Overfull" not in run_shell("pdflatex -halt-on-error -interaction=nonstopmode paper").stdout
    assert Path("paper.pdf").exists()
