"""The neural back end on a task whose answer is known. test_librispeech.py decodes with it."""

from pathlib import Path

import kaldiio
import numpy as np
import pytest
from scipy.special import logsumexp
from support import compute_gvts_features, get_cli_error, run_cli_successfully

from gvts.kaldi.text import write_pairs

pytest.importorskip("torch")
pytestmark = pytest.mark.pytorch

PRIORS = [0.7, 0.2, 0.1]


def write_task(name, seed, count):
    """Each frame's state shows four frames later, under an offset that CMN removes."""
    rng = np.random.default_rng(seed)
    states = {}
    features = {}
    for index in range(count):
        states[f"u{index}"] = drawn = rng.choice(3, 200 + index, p=PRIORS)
        features[f"u{index}"] = np.float32(np.eye(3)[np.roll(drawn, 4)] + rng.normal(size=3))
    kaldiio.save_ark(f"{name}.ark", features)
    write_pairs(f"{name}.ali", {key: " ".join(map(str, drawn)) for key, drawn in states.items()})
    return states


def test_tdnn_predicts_states_and_divides_by_priors():
    write_task("train", 0, 40)
    states = write_task("test", 1, 3)
    run_cli_successfully(
        "recipe",
        "train-tdnn",
        "--num-steps=100",
        "--width=32",
        "--num-states=4",
        "ark:train.ark",
        "ark:train.ali",
        "final.tdnn",
    )
    for key, likelihoods in compute_gvts_features(
        "recipe", "compute-likes", "--back-end=tdnn", "final.tdnn", "ark:test.ark"
    ).items():
        assert likelihoods.shape == (len(states[key]), 4)
        assert np.mean(likelihoods[:, :3].argmax(axis=1) == states[key]) > 0.9
        assert np.median(logsumexp(likelihoods[:, :3], axis=1, b=PRIORS)) == pytest.approx(0, abs=0.1)


def test_invalid_inputs_are_reported():
    write_task("train", 0, 3)
    assert "past --num-states" in get_cli_error(
        "recipe", "train-tdnn", "--num-states=2", "ark:train.ark", "ark:train.ali", "model"
    )
    Path("train.ali").write_text("u0 1 2 0\n")
    assert "only 0 of 3 utterances" in get_cli_error("recipe", "train-tdnn", "ark:train.ark", "ark:train.ali", "model")
    assert "not a model from" in get_cli_error(
        "recipe", "compute-likes", "--back-end=tdnn", "train.ali", "ark:train.ark", "ark:-"
    )
