"""Recipes from end to end, through real Kaldi."""

import re
import shutil
from pathlib import Path

import kaldiio
import pytest
from standins import write_aurora2, write_aurora4
from support import ROOT, list_completed_steps, read_code_blocks, read_results, run_cli_successfully, run_shell

from gvts.audio.resampling import resample
from gvts.experiments.report.experiment import read_experiment
from gvts.experiments.report.wer import count_errors
from gvts.kaldi.datadir import read_conditions
from gvts.kaldi.text import read_transcripts, write_pairs
from gvts.model.shipped import DEFAULT_MODEL

RUN = ROOT / "run.sh"
SMALL = "--nj 1 --max-active 200 --leaves 150 --gaussians 600 --passes 5 --lm-weights '12 16'"


def test_demo_shows_the_gain_of_gvts_and_accepts_a_documented_estimator(demo):
    assert "warning" not in demo.with_suffix(".log").read_text()
    assert float(read_results(demo)["gVTS2"]["Ratio high"]) < 0.8
    assert "The demo favours gVTS2" in Path(demo, "report/test/results.md").read_text()
    assert "<audio" in Path(demo, "report/test/report.html").read_text()

    for name, section, language in (("my_noise.py", "Write the estimator", "python"), ("my.yaml", "Add a row", "yaml")):
        Path(name).write_text(read_code_blocks("research", section, language)[0])
    command = read_code_blocks("research", "Add a row", "sh")[0].strip().replace("./run.sh", str(RUN))
    run_shell(f"{command} --nj 1 --work {demo}")
    rows = read_results(demo)
    assert rows["gVTS2"]["Ratio"] == "1.00" and rows["mine"]["Ave1"] != rows["gVTS2"]["Ave1"]
    assert float(rows["mine"]["Ratio high"]) < float(rows["gMFCC"]["Ratio low"])


def test_sat_back_end_undoes_a_scaling_of_the_features(demo):
    Path("test").mkdir()
    size = f"--leaves 80 --gaussians 300 --passes 2 --start {demo}/shared/train_clean/monophones"
    run_shell(f"train_model.sh --sat true {size} {demo}/rows/MFCC/train_clean {demo}/lang model")
    run_shell(f"make_graph.sh {demo}/lang model graph")
    shutil.copytree("model", "first_pass")
    Path("first_pass/final.alimdl").replace("first_pass/final.mdl")

    conditions = read_conditions(demo / "data/test")
    features = kaldiio.load_scp(f"{demo}/rows/MFCC/test/feats.scp")
    distorted = {key: 0.6 * features[key] for key in features if conditions[key].noise == "-"}
    kaldiio.save_ark("test/feats.ark", distorted, scp="test/feats.scp")
    write_pairs("test/utt2spk", dict.fromkeys(distorted, "speaker"))
    run_shell("decode.sh test model graph adapted && decode.sh test first_pass graph unadapted")
    references = {key: words for key, words in read_transcripts(demo / "data/test/text").items() if key in distorted}
    adapted, unadapted = (
        sum(errors.total for errors in count_errors(references, read_transcripts(f"{name}/hyp.15")).values())
        for name in ("adapted", "unadapted")
    )
    assert adapted < 0.5 * unadapted


def test_aurora2_recipe_runs_on_a_small_corpus(corpora):
    write_aurora2(Path("my corpus"), corpora, strings=8)
    options = "--nj 1 --max-active 60 --partial true --work work --rows MFCC,gMFCC-0.075,default"
    run_shell(f"{RUN} aurora2 --corpus 'my corpus' {options}")
    rows = read_results()
    assert rows["MFCC (published)"]["A"] == "66.2"
    assert float(rows["MFCC"]["Clean"]) > 85 and float(rows[f"gvts {DEFAULT_MODEL}"]["0-20 dB"]) > float(
        rows["MFCC"]["0-20 dB"]
    )
    page = Path("work/report/test/report.html").read_text()
    assert page.count("<img") == 2 and "<audio" not in page and "by noise and SNR" in page


def test_aurora4_recipe_runs_the_rows_that_a_partial_8_khz_copy_allows(speech):
    parts = speech["train"][:: len(speech["train"]) // 220], speech["dev"][::50], speech["test"][::30]
    write_aurora4(
        Path(), *([u._replace(samples=resample(u.samples, 16000, 8000)) for u in part] for part in parts), 8000
    )
    shutil.rmtree("aurora4/train_multinoise")
    options = f"--corpus aurora4 --wsj0 wsj0 --sample-rate 8000 --partial true --work work --lm tcb05cnp {SMALL}"
    process = run_shell(f"{RUN} aurora4 {options} --rows MFCC-Multi1,MFCC-Multi2,gVTS2-0.05-3 --lda-mllt true")
    rows = read_results()
    assert rows["gVTS2-0.05-3 (published)"]["Ave1"] == "24.9"
    assert float(rows["gVTS2-0.05-3"]["A"]) < min(50, float(rows["gVTS2-0.05-3"]["D"]))
    assert Path("work/rows/MFCC-Multi2/model/final.mat").exists() and "MFCC-Multi1" not in rows
    for text in (process.stderr, Path("work/report/test/results.md").read_text()):
        assert "lacks train_multi1, so these rows are left out: MFCC-Multi1." in text

    shutil.rmtree("work/data/dev_subset")
    directories = f"{ROOT}/conf/aurora4.yaml gVTS2-0.05-3 work test"
    assert (
        "no development set"
        in run_shell(f"decode_row.sh --dev-set dev_subset --lm-weights '12 16' --max-active 20 {directories}").stderr
    )
    assert Path("work/rows/gVTS2-0.05-3/decode_test/hyp.15").exists()


@pytest.fixture
def own(demo):
    """The command for a user's data, which is some of the demo's as a Windows editor saves it."""
    for name, source, stride in (("train", "train_clean", 3), ("test", "test", 16)):
        Path(name).mkdir()
        for file in ("wav.scp", "text", "utt2spk"):
            lines = Path(demo, "data", source, file).read_text().splitlines()[::stride]
            Path(name, file).write_text("\n".join(lines), "utf-8-sig", newline="\r\n")
    back_end = "--lm-weights 15 --leaves 80 --gaussians 300 --passes 4"
    return f"{RUN} own --train train --test test --lang {demo}/lang --nj 1 {back_end}"


def test_own_recipe_runs_the_default_rows_and_redoes_stale_steps(own):
    Path("test").chmod(0o700)
    run_shell(f"{own} --work work")
    assert not Path("work").stat().st_mode & 0o077 and "<audio" not in Path("work/report/test/report.html").read_text()
    rates = {name: float(row["WER"]) for name, row in read_results().items()}
    assert len(rates) == 6 and f"gvts {DEFAULT_MODEL}" in rates and max(rates.values()) < 10  # The speech is clean.

    # test_step_cache.py has the rules. These are the inputs that the real steps declare.
    Path("rows.yaml").write_text("title: t\nrows:\n- {name: MFCC, features: gvts compute-mfcc --dither=1}\n")
    line = f"{own} --experiment rows.yaml --work work --stop-stage 4"
    assert list_completed_steps(run_shell(line).stdout) == {"rows/MFCC/train_clean", "rows/MFCC/test"}
    Path("rows.yaml").write_text(Path("rows.yaml").read_text().replace("dither=1", "dither=2"))
    steps = {f"rows/MFCC/{step}" for step in ("train_clean", "test", "model", "graph", "decode_test")}
    assert list_completed_steps(run_shell(line).stdout) == steps

    first, second = (entry.split()[1] for entry in Path("test/wav.scp").read_text().splitlines()[:2])
    Path("test/wav.scp").write_text(Path("test/wav.scp").read_text().replace(first, "first.wav"))
    Path("first.wav").write_text("not audio")
    assert "--skip-bad true" in run_shell(line, check=False).stderr
    assert "1 utterances had no output" in run_shell(f"{line} --skip-bad true --stop-stage 5").stdout
    shutil.copy(second, "first.wav")
    steps = list_completed_steps(run_shell(f"{line} --skip-bad true").stdout)
    assert steps == {"rows/MFCC/test", "rows/MFCC/decode_test"}
    assert "out of date" in run_shell(f"{line} --skip-bad true --stage 4 --passes 5", check=False).stderr


def test_commands_of_a_dry_run_give_the_recipes_table(own):
    tilted = "{name: tilted, features: gvts compute-mfcc --preemphasis-coefficient=0, frozen: plain}"
    Path("my rows.yaml").write_text(f"title: t\nrows: [{{name: plain, features: gvts compute-mfcc}}, {tilted}]")
    line = f"{own} --experiment 'my rows.yaml' --dev test --lm-weights '1 60' --leaves 0 --passes 2 --work work"
    line += " --rows tilted"
    Path("commands.sh").write_text(run_shell(f"{line} --dry-run true").stdout)
    assert not Path("work").exists()
    output = run_shell("env PATH=/usr/bin:/bin bash -e commands.sh").stdout
    replayed = Path("work").rename("replayed")
    assert Path("commands.sh").read_text().splitlines() == re.findall(r".*# Stage \d", run_shell(line).stdout)
    expected = Path("work/report/test/results.md").read_text()
    assert (replayed / "report/test/results.md").read_text() == expected and float(read_results()["tilted"]["WER"]) > 0

    step = next(command for command in output.splitlines() if command.endswith("tilted/decode_test"))
    shutil.rmtree("work/rows/tilted/decode_test")
    run_shell(f"env PATH=/usr/bin:/bin {step}")
    assert [path.read_text() for path in Path("work/rows/tilted/decode_test").glob("hyp.*")] == [
        path.read_text() for path in replayed.glob("rows/tilted/decode_test/hyp.*")
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("demo --work 'a b'", "has a space"),
        ("demo --work mine", "neither empty nor a recipe's"),
        ("demo --work w --rows nope", "no row 'nope'"),
        ("demo --lm-weights default", "--lm-weights takes numbers"),
        ("demo --njobs 2", "unknown option --njobs"),
        ("aurora2 --work w", "--corpus must name a directory"),
        ("aurora2 --work w --corpus mine", "train/clean is missing"),
        ("demo --back-end dnn", "takes gmm, sat or tdnn"),
        ("demo --tdnn-steps 5", "need --back-end tdnn"),
        ("demo --stage two", "--stage takes a number"),
        ("demo --lda-mllt yes", "--lda-mllt takes true or false"),
        ("timit", "no recipe 'timit'"),
    ],
)
def test_invalid_options_fail_before_any_stage(options, cause):
    Path("mine/data").mkdir(parents=True)
    process = run_shell(f"{RUN} {options}", check=False)
    assert process.returncode and cause in process.stderr and Path("mine/data").exists()


@pytest.mark.parametrize("path", sorted(ROOT.glob("conf/*.yaml")), ids=lambda path: path.name)
def test_vts_is_frozen_if_gvts_is(path):
    rows = [row for row in read_experiment(path).rows if "--method=gvts1" in row.features and row.model is not None]
    vts, gvts = (
        {bool(row.frozen) for row in rows if ("--alpha=0 " in row.model) == is_log} for is_log in (True, False)
    )
    assert not vts or vts == gvts


def test_monophones_of_a_subset_align_all_utterances(demo):
    features = demo / "rows/MFCC/train_clean"
    run_shell(
        f"train_model.sh --mono-utterances 40 --leaves 0 --passes 4 --keep-alignments true {features} {demo}/lang model"
    )
    assert read_transcripts("model/alignments").keys() == read_transcripts(features / "feats.scp").keys()
    assert "Done 38 files" in Path("model/log/stats.mono.4.1.log").read_text()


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
