"""Recipes from end to end, through real Kaldi."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from standins import write_aurora2, write_aurora4
from support import ROOT, list_completed_steps, read_code_blocks, read_results, run_cli_successfully, run_shell

from gvts.experiments.report.experiment import read_experiment
from gvts.model.shipped import DEFAULT_MODEL

RUN = ROOT / "run.sh"
SMALL = "--leaves 150 --gaussians 900 --passes 8"


def test_demo_shows_the_gain_of_gvts_and_accepts_a_documented_estimator():
    process = run_shell(f"{RUN} demo --work work")
    assert "warning" not in process.stderr
    assert (
        float(read_results()["gVTS2"]["Ratio high"]) < 0.8
        and "<audio" in Path("work/report/test/report.html").read_text()
    )

    for name, section, language in (("my_noise.py", "Write the estimator", "python"), ("my.yaml", "Add a row", "yaml")):
        Path(name).write_text(read_code_blocks("research", section, language)[0])
    command = read_code_blocks("research", "Add a row", "sh")[0].strip().replace("./run.sh", str(RUN))
    run_shell(f"{command} --work work")
    row = read_results()["mine"]
    assert float(row["Ratio low"]) < float(row["Ratio"]) < float(row["Ratio high"]) < 1


def test_aurora2_recipe_runs_on_a_small_corpus(corpora):
    write_aurora2(Path("my corpus"), corpora, strings=12 if corpora else 8)
    options = "--partial true --work work --rows MFCC,gMFCC-0.075,default"
    run_shell(f"{RUN} aurora2 --corpus 'my corpus' {options}")
    rows = read_results()
    assert rows["MFCC (published)"]["A"] == "66.2"
    assert float(rows["MFCC"]["Clean"]) > 85 and float(rows[f"gvts {DEFAULT_MODEL}"]["0-20 dB"]) > float(
        rows["MFCC"]["0-20 dB"]
    )
    page = Path("work/report/test/report.html").read_text()
    assert page.count("<img") == 2 and "<audio" not in page and "by noise and SNR" in page


def test_aurora4_recipe_runs_on_a_small_corpus(speech):
    write_aurora4(Path(), speech["train"][:: len(speech["train"]) // 220], speech["dev"][::50], speech["test"][::20])
    options = f"--partial true --work work --rows MFCC-Multi2,gVTS2-0.05-3 --lda-mllt true --lm tcb05cnp {SMALL}"
    run_shell(f"{RUN} aurora4 --corpus aurora4 --wsj0 wsj0 {options}")
    rows = read_results()
    assert rows["gVTS2-0.05-3 (published)"]["Ave1"] == "24.9"
    assert float(rows["gVTS2-0.05-3"]["A"]) < min(50, float(rows["gVTS2-0.05-3"]["D"]))
    assert Path("work/rows/MFCC-Multi2/model/final.mat").exists()


@pytest.fixture
def own():
    """The command for a user's data, which is some of the demo's as a Windows editor saves it."""
    run_shell(f"{RUN} demo --work demo --stop-stage 1")
    os.symlink("train_clean", "demo/data/train")
    for name, every in (("train", 3), ("test", 8)):
        Path(name).mkdir()
        for file in ("wav.scp", "text", "utt2spk"):
            lines = Path("demo/data", name, file).read_text().splitlines()[::every]
            Path(name, file).write_text("\n".join(lines), "utf-8-sig", newline="\r\n")
    return (
        f"{RUN} own --train train --test test --lang demo/lang --lm-weights 15 --leaves 80 --gaussians 300 --passes 4"
    )


def test_own_recipe_runs_the_default_rows(own):
    Path("test").chmod(0o700)
    run_shell(f"{own} --work work")
    assert not Path("work").stat().st_mode & 0o077 and "<audio" not in Path("work/report/test/report.html").read_text()
    rates = {name: float(row["WER"]) for name, row in read_results().items()}
    assert len(rates) == 6 and f"gvts {DEFAULT_MODEL}" in rates and max(rates.values()) < 10  # The speech is clean.


def test_own_recipe_resumes_and_redoes_stale_steps(own):
    Path("rows.yaml").write_text(
        "title: t\nrows:\n- {name: a, features: gvts compute-mfcc}\n- {name: b, features: gvts compute-gmfcc}\n"
    )
    line = f"{own} --experiment rows.yaml --work"
    run_shell(f"{line} whole")

    with subprocess.Popen(["bash", "-c", f"{line} work"], start_new_session=True, stdout=subprocess.DEVNULL) as recipe:
        while not Path("work/rows/b/model/log/align.mono.2.1.log").exists():
            assert recipe.poll() is None
            time.sleep(0.01)
        os.killpg(recipe.pid, signal.SIGKILL)
    resumed = list_completed_steps(run_shell(f"{line} work").stdout)
    assert "rows/b/model" in resumed and "rows/a/model" not in resumed
    assert read_results() == read_results("whole") and not list_completed_steps(
        run_shell(f"{line} work --stage 3").stdout
    )

    Path("rows.yaml").write_text(Path("rows.yaml").read_text().replace("gmfcc", "gmfcc --alpha=0.2"))
    assert "out of date; start from --stage 2" in run_shell(f"{line} work --stage 4", check=False).stderr
    assert list_completed_steps(run_shell(f"{line} work").stdout) == {
        f"rows/b/{step}" for step in ("train_clean", "test", "model", "graph", "decode_test")
    }

    first, second = (entry.split()[1] for entry in Path("test/wav.scp").read_text().splitlines()[:2])
    shutil.copy(second, first)
    assert list_completed_steps(run_shell(f"{line} work").stdout) == {
        f"rows/{row}/{step}" for row in "ab" for step in ("test", "decode_test")
    }

    Path(first).write_text("not audio")
    assert "--skip-bad true" in run_shell(f"{line} work", check=False).stderr
    assert "1 utterances had no output" in run_shell(f"{line} work --skip-bad true").stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("demo --work 'a b'", "has a space"),
        ("demo --work mine", "neither empty nor a recipe's"),
        ("demo --work w --rows nope", "no row 'nope'"),
        ("demo --njobs 2", "unknown option --njobs"),
        ("aurora2 --work w", "--corpus must name a directory"),
        ("aurora2 --work w --corpus mine", "train/clean is missing"),
        ("demo --back-end dnn", "takes gmm or tdnn"),
        ("demo --tdnn-steps 5", "need --back-end tdnn"),
        ("timit", "no recipe 'timit'"),
    ],
)
def test_invalid_options_fail_before_any_stage(options, cause):
    Path("mine/data").mkdir(parents=True)
    process = run_shell(f"{RUN} {options}", check=False)
    assert process.returncode and cause in process.stderr and Path("mine/data").exists()


@pytest.mark.parametrize(
    ("files", "state"),
    [
        ({"log/step.log": "tri, pass 2 of 8\nLOG (gmm-est) 3 of 4\n"}, ": tri, pass 2 of 8"),
        ({"scp.1": "a\nb\nc\n", "log/decode.1.log": "Log-like per frame for utterance a\n"}, ": 1 of 3 utterances"),
    ],
)
def test_long_step_reports_progress(files, state):
    Path("step/log").mkdir(parents=True)
    for name, text in files.items():
        Path("step", name).write_text(text)
    one_timeout = "read() { ((waits++)) || return 142; false; }"
    output_text = run_shell(f"source {ROOT}/local/step_cache.sh; {one_timeout}; show_progress step").stdout
    assert output_text.startswith("  making step (") and state in output_text and output_text.count("\n") == 1


def test_every_row_of_every_experiment_runs(wav_scp):
    rows = [row for path in ROOT.glob("conf/*.yaml") for row in read_experiment(path).rows]
    commands = {(row.features, row.model) for row in rows if row.features.startswith("gvts ")}
    assert len(commands) > 20
    for features, options in commands:
        model = [] if options is None else ["m.gvts"]
        if model:
            run_cli_successfully("train-gmm", "--num-gauss=4", *options.split(), wav_scp, *model)
        assert "Done 3 utterances, skipped 0" in run_cli_successfully(
            *features.split()[1:], *model, wav_scp, "ark:out.ark"
        )
