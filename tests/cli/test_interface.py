"""What the command and the library tell their users."""

import re
import shutil
from itertools import count
from pathlib import Path

import numpy as np
import pytest
import yaml
from support import ROOT, TOOL_NAMES, get_cli_error, run_cli_successfully

import gvts


def test_version_is_consistent(capsys):
    run_cli_successfully("--version")
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    assert capsys.readouterr().out == f"gvts {citation['version']}\n"
    assert re.search(r"## (.*)", (ROOT / "CHANGELOG.md").read_text())[1] == gvts.__version__
    assert citation["references"][0]["title"] in " ".join((ROOT / "README.md").read_text().split())


@pytest.mark.parametrize(
    ("model", "expected_lines"),
    [
        ([], ["Shipped as: base-5", "for whole utterances", "model gmm8k-1, alpha 0.05"]),
        (["live-1"], ["Shipped as: live-1", "4 frames behind"]),
        ([ROOT / "tests/data/format1.gvts"], ["Shipped as: none", "Format:     1", "0.05, with GMN", "hmm (the"]),
        ([ROOT / "tests/data/format2.gvts"], ["Format:     2", "refines"]),
    ],
)
def test_info_describes_the_model(model, expected_lines, capsys):
    run_cli_successfully("info", *model)
    messages = capsys.readouterr().out
    assert all(expected in messages for expected in expected_lines)


@pytest.mark.parametrize("tool", TOOL_NAMES)
def test_help_has_short_sections(tool, capsys):
    run_cli_successfully(*tool.split(), "--help")
    messages = capsys.readouterr().out
    groups = [re.findall(r"^  (--[\w-]+)=", part, re.MULTILINE) for part in messages.split("\n\n")]
    listed = [name for group in groups for name in group]
    assert len(listed) == len(set(listed)) and max(map(len, groups)) <= 16
    assert tool != "compensate" or listed[:3] == ["--config", "--method", "--output"]


def test_progress_has_a_total_and_the_time_left(wav_scp, monkeypatch):
    monkeypatch.setattr("time.monotonic", count(step=100).__next__)
    messages = run_cli_successfully("compute-mfcc", wav_scp, "ark:out.ark")
    assert re.search(r"1 of 3 utterances, 0:\d\d:\d\d left", messages) and "3 of 3 utterances, 0:00:00 left" in messages
    assert "\n2 utterances\n" in run_cli_successfully("compute-mfcc", "scp:cat wav.scp |", "ark:out.ark")


def test_audio_given_as_a_list_is_refused(wav_scp):
    messages = get_cli_error("compensate", "scp:u0.wav", "ark:out.ark")
    assert "is audio, not a list" in messages
    assert "Done 1 utterances" in run_cli_successfully("compensate", "u0.wav", "ark:out.ark")


def test_model_path_is_reloaded_after_a_change(samples):
    for version in (1, 2):
        shutil.copy(ROOT / f"tests/data/format{version}.gvts", "new")
        Path("new").replace("my.gvts")
        expected = gvts.compensate(samples, 16000, gvts.CleanModel.load("my.gvts"))
        for path in ("my.gvts", Path("my.gvts")):
            np.testing.assert_array_equal(gvts.compensate(samples, 16000, path), expected)
    for invalid, cause in (("gone.gvts", "cannot read gone.gvts"), (samples, "a CleanModel or a path")):
        with pytest.raises(gvts.GvtsError, match=cause):
            gvts.compensate(samples, 16000, invalid)
