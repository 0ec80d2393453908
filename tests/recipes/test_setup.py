"""Finding a Python interpreter for the virtual environment."""

import sys
from pathlib import Path

import pytest
from support import ROOT, get_cli_error, run_shell, write_script

from gvts.model import onnx_runtime

SETUP = f"set -euo pipefail; source {ROOT}/local/lib/setup.sh"
VERSION = (ROOT / ".python-version").read_text().strip()


def test_interpreter_is_asked_for_its_version():
    write_script("bin/python3.14", "echo 'pyenv: python3.14: command not found' >&2; exit 127")
    assert (
        run_shell(f"{SETUP}; find_interpreter {VERSION} bin/python3.14 {sys.executable}").stdout
        == f"{sys.executable}\n"
    )
    assert run_shell(f"{SETUP}; find_interpreter 3.1 {sys.executable}", check=False).returncode


def test_venv_of_another_python_is_created_again():
    Path("venv").mkdir()
    for name in ("python", "pip"):
        write_script(f"venv/bin/{name}", "exit 1")
    create_venv = f"{SETUP}; PYTHON={sys.executable} create_venv {VERSION} venv"
    assert f"Python {VERSION}." in run_shell(f"{create_venv}; touch venv/marker; venv/bin/python --version").stdout
    run_shell(f"{create_venv}; test -f venv/marker")


@pytest.mark.parametrize("arguments", [["compensate", "scp,p:wav.scp", "ark:out.ark"], ["enhance", ".", "clean"]])
def test_missing_onnx_runtime_is_explained(arguments, wav_scp, model_file, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    onnx_runtime.import_runtime.cache_clear()
    model = [model_file] if arguments[0] == "compensate" else [f"--model={model_file}"]
    message = get_cli_error(arguments[0], *model, *arguments[1:])
    assert "no build for 3.15" in message and "install gvts on Python 3.14" in message
