"""Which steps a recipe redoes, with stub commands in place of Kaldi and gvts."""

import shutil
import sys
from pathlib import Path

import pytest
from support import ROOT, list_completed_steps, run_shell, write_script

# Two rows of two steps each. A row's features are its input in upper case, and its model is their checksum.
RECIPE = f"""
source {ROOT}/local/stages.sh
work=$1 stage=${{2:-1}}
make_features() {{ tr a-z A-Z <"$1.input" >"$work/$1/features/output"; }}
train_model() {{
  cksum <"$work/$1/features/output" >"$work/$1/model/output"
  [[ ! -f kill_$1 ]] || kill -KILL 0
}}
run_features() {{ run_step "$work/$1/features" "$(compute_digest "$1.input")" make_features "$1" $(<"$1.options"); }}
run_training() {{ run_step "$work/$1/model" "$(compute_digest "$work/$1/features")" train_model "$1"; }}
for row in a b; do run_stage 2 features run_features $row; done
for row in a b; do run_stage 3 training run_training $row; done
"""


@pytest.fixture(autouse=True)
def recipe():
    write_script("recipe.sh", RECIPE)
    for row in "ab":
        Path(f"{row}.input").write_text(row)
        Path(f"{row}.options").touch()


def run_recipe(arguments="work"):
    return list_completed_steps(run_shell(f"./recipe.sh {arguments}").stdout)


def read_outputs(work):
    return {path.relative_to(work): path.read_text() for path in Path(work).glob("*/*/output")}


def test_killed_run_resumes_at_the_interrupted_step():
    assert len(run_recipe("whole")) == 4
    Path("kill_b").touch()
    assert run_shell("./recipe.sh work", check=False, start_new_session=True).returncode
    Path("kill_b").unlink()
    assert run_recipe() == {"b/model"}
    assert read_outputs("work") == read_outputs("whole") and not run_recipe("work 3")


def test_changed_input_redoes_its_row():
    run_recipe()
    Path("b.input").write_text("changed")
    assert "out of date; start from --stage 2" in run_shell("./recipe.sh work 4", check=False).stderr
    assert run_recipe() == {"b/features", "b/model"}


def test_step_with_the_same_result_does_not_redo_the_next():
    run_recipe()
    Path("a.options").write_text("--option")
    Path("b.input").write_text("B")
    assert run_recipe() == {"a/features", "b/features"}


def test_help_and_comments_are_no_part_of_a_steps_record():
    shutil.copytree(ROOT / "gvts", "gvts", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(ROOT / "local", "local")

    def compute_digest_after_edit(file, old, new):
        assert old in Path(file).read_text()
        Path(file).write_text(Path(file).read_text().replace(old, new))
        return run_shell(
            f"{sys.executable} local/code_digest.py 'gvts/cli/main.py gvts/cli/train.py local/train_model.sh'"
        ).stdout

    unchanged = {
        compute_digest_after_edit("gvts/features/settings.py", '"Window"', '"Shape of the window"'),
        compute_digest_after_edit("gvts/cli/main.py", "MFCCs, as Kaldi computes them", "MFCC features"),
        compute_digest_after_edit("gvts/cli/train.py", "The model records", "It records"),
        compute_digest_after_edit("gvts/progress.py", "that remains", "left"),
        compute_digest_after_edit("local/train_model.sh", "# Usage:", "# Use:"),
    }
    changed = {
        compute_digest_after_edit("gvts/features/settings.py", "option(0.97", "option(0.95"),
        compute_digest_after_edit("local/train_model.sh", "--beam=8", "--beam=9"),
        compute_digest_after_edit("gvts/audio/ffmpeg.py", "= 0.1 ", "= 0.2 "),  # Imported lazily, at some depth
    }
    assert len(unchanged) == 1 and len(unchanged | changed) == 4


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
    messages = run_shell(f"source {ROOT}/local/step_cache.sh; {one_timeout}; show_progress step").stdout
    assert messages.startswith("  making step (") and state in messages and messages.count("\n") == 1
