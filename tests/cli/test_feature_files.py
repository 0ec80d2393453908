"""The feature tools on files and directories, and with .npy output."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import compute_gvts_features, get_cli_error, run_cli_successfully

import gvts


@pytest.fixture(autouse=True)
def audio_directory(samples):
    Path("audio/speaker 1").mkdir(parents=True)
    for name in ("a.wav", "speaker 1/b.flac"):
        soundfile.write(f"audio/{name}", samples, 16000)


@pytest.mark.parametrize(("tool", "function"), [("compute-gmfcc", gvts.compute_gmfcc), ("compensate", gvts.compensate)])
def test_file_and_directory_give_the_features_of_the_library(tool, function, samples):
    run_cli_successfully(tool, "audio/a.wav", "a.npy")
    np.testing.assert_array_equal(np.load("a.npy"), function(samples, 16000, seed="a"))
    run_cli_successfully(tool, "audio", "feats")
    np.testing.assert_array_equal(np.load("feats/speaker 1/b.npy"), function(samples, 16000, seed="speaker 1/b"))
    assert list(compute_gvts_features(tool, "audio")) == ["a", "speaker_1/b"]


def test_data_directory_is_read_by_its_segments():
    Path("audio/wav.scp").write_text("r audio/a.wav\n")
    Path("audio/segments").write_text("../s r 0 1\n")
    run_cli_successfully("compute-mfcc", "audio", "feats/")
    assert np.load("feats/..%2Fs.npy").shape == (98, 13)


def test_ambiguous_or_destructive_outputs_are_refused():
    run_cli_successfully("compute-mfcc", "audio/a.wav", "a.npy")
    assert "give --overwrite" in get_cli_error("compute-fbank", "audio/a.wav", "a.npy")
    assert np.load("a.npy").shape[1] == 13
    assert "holds one utterance" in get_cli_error("compute-mfcc", "audio", "all.npy") and not Path("all.npy").exists()
    assert "not a table specifier" in get_cli_error("compute-mfcc", "audio", "feats.ark")
    shutil.copy("audio/a.wav", "audio/a.flac")
    assert "2 files would have the id a" in get_cli_error("compute-mfcc", "audio", "feats")
