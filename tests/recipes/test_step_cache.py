"""Which steps a recipe redoes, with stub commands in place of Kaldi and gvts."""

import shutil
from pathlib import Path

import pytest
from support import ROOT, list_completed_steps, run_shell, write_script

# Two rows of two steps each. A row's features are its input in upper case, and its model is their checksum.
RECIPE = f"""
set -euo pipefail
source {ROOT}/local/lib/steps.sh
work=$1 check_only=${{2:-false}}
make_features() {{ tr a-z A-Z <"$1.input" >"$work/$1/features/output"; }}
train_model() {{
  cksum <"$work/$1/features/output" >"$work/$1/model/output"
  [[ ! -f kill_$1 ]] || kill -KILL 0
}}
for row in a b; do
  run_step $check_only "$work/$row/features" "$(compute_digest $row.input)" make_features $row $(<$row.options)
done
for row in a b; do
  run_step $check_only "$work/$row/model" "$(compute_digest "$work/$row/features")" train_model $row
done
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
    assert len(run_recipe("whole/work")) == 4
    Path("kill_b").touch()
    assert run_shell("./recipe.sh work", check=False, start_new_session=True).returncode
    Path("kill_b").unlink()
    assert run_recipe() == {"b/model"}
    assert read_outputs("work") == read_outputs("whole/work") and not run_recipe("work true")


def test_changed_input_redoes_its_row():
    run_recipe()
    Path("b.input").write_text("changed")
    assert "out of date; start from an earlier --stage" in run_shell("./recipe.sh work true", check=False).stderr
    assert run_recipe() == {"b/features", "b/model"}


def test_step_with_the_same_result_does_not_redo_the_next():
    run_recipe()
    Path("a.options").write_text("--nj=3 --cmd=queue.pl")
    assert not run_recipe()
    Path("a.options").write_text("--option")
    Path("b.input").write_text("B")
    assert run_recipe() == {"a/features", "b/features"}


def test_any_file_of_the_package_changes_its_digest():
    for name in ("gvts", "local"):
        shutil.copytree(ROOT / name, name, ignore=shutil.ignore_patterns("__pycache__"))
    digests = set()
    for file in ("__pycache__/api.pyc", "multichannel/mvdr.py", "model/shipped_models/new.gvts"):
        Path("gvts", file).parent.mkdir(exist_ok=True)
        digests.add(run_shell("source local/lib/steps.sh; compute_package_digest").stdout)
        Path("gvts", file).write_text("edited")
    digests.add(run_shell("source local/lib/steps.sh; compute_package_digest").stdout)
    assert len(digests) == 3


@pytest.mark.parametrize("script", sorted(set(ROOT.glob("local/*.sh")) - {ROOT / "local/gvts-common.sh"}), ids=str)
def test_every_program_has_help(script):
    assert f"{script.name} " in run_shell(f"env -i PATH=/usr/bin:/bin {script} --help").stdout.split("Usage:")[1]


def test_sourced_files_set_no_variable():
    variables = "compgen -v | grep '^[a-z]'"
    before, after = run_shell(
        f"{variables}; echo -; source {ROOT}/local/lib/recipe.sh; {variables}; true"
    ).stdout.split("-")
    assert before.split() == after.split()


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
    messages = run_shell(f"source {ROOT}/local/lib/step_cache.sh; {one_timeout}; show_progress step").stdout
    assert messages.startswith("  making step (") and state in messages and messages.count("\n") == 1
