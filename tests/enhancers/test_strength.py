"""`--strength` scales the network's log gain, through every interface, and a model records its default."""

import numpy as np
import pytest
import soundfile
from support import (
    add_noise,
    compute_gvts_features,
    compute_kaldi_features,
    get_cli_error,
    run_cli_successfully,
    run_shell,
    write_wav_scp,
)

import gvts
from gvts.model.network import Network


@pytest.fixture
def noisy(samples):
    return add_noise(samples)


@pytest.mark.parametrize("live", [False, True])
def test_strength_of_zero_changes_nothing(live, noisy):
    actual = gvts.compensate(noisy, 16000, output="mfcc", strength=0, live=live)
    np.testing.assert_allclose(actual, gvts.compute_mfcc(noisy, 16000), atol=2e-3)
    np.testing.assert_array_equal(gvts.enhance(noisy, 16000, strength=0, live=live), noisy)


@pytest.mark.parametrize("strength", [0.3, 1])
def test_strength_multiplies_the_log_gain(strength, noisy, monkeypatch):
    monkeypatch.setattr(Network, "compute_gains", lambda _, log_bands: (np.full_like(log_bands, -8), []))
    actual = gvts.compensate(noisy, 16000, "base-4", output="fbank", strength=strength) - gvts.compute_fbank(
        noisy, 16000
    )
    np.testing.assert_allclose(actual, -8 * strength, atol=1e-3)
    enhanced = gvts.enhance(noisy / 32768, 16000, "base-4", strength=strength, max_reduction=np.inf)
    # The difference removes the DC offset, which bypasses the gain.
    assert 2 * np.log(np.diff(enhanced).std() * 32768 / np.diff(1.0 * noisy).std()) == pytest.approx(
        -8 * strength, abs=0.05
    )


@pytest.mark.parametrize(("name", "source", "live"), [("base-4", "base-3", False), ("live-3", "live-2", True)])
def test_derived_models_are_the_earlier_weights_with_recorded_settings(name, source, live, noisy):
    model = gvts.CleanModel.load(name)
    assert model.network.graph is gvts.CleanModel.load(source).network.graph
    model.save("saved.gvts")
    for reference in (name, "saved.gvts"):
        expected = gvts.compensate(noisy, 16000, source, live=live, strength=0.7)
        np.testing.assert_array_equal(gvts.compensate(noisy, 16000, reference, live=live), expected)
        expected = gvts.enhance(noisy, 16000, source, live=live, strength=0.7, max_reduction=22)
        np.testing.assert_array_equal(gvts.enhance(noisy, 16000, reference, live=live), expected)
    expected = gvts.enhance(noisy, 16000, name, live=live, strength=1, max_reduction=18)
    np.testing.assert_array_equal(gvts.enhance(noisy, 16000, source, live=live), expected)


def test_every_interface_takes_the_strength(noisy):
    audio = write_wav_scp({"u": noisy}, directory="data")
    expected = gvts.compensate(noisy, 16000, output="mfcc", strength=0.4, seed="u")
    np.testing.assert_array_equal(
        compute_gvts_features("compensate", "--output=mfcc", "--strength=0.4", audio)["u"], expected
    )
    assert "strength 0.4" in run_shell("make_gmfcc.sh --output mfcc --strength 0.4 --compress false data").stdout
    np.testing.assert_array_equal(compute_kaldi_features("copy-feats scp:data/feats.scp")["u"], expected)
    run_cli_successfully("enhance", "--strength=0.4", "data/u.wav", "clean.wav")
    np.testing.assert_array_equal(
        soundfile.read("clean.wav", dtype="int16")[0], gvts.enhance(noisy, 16000, strength=0.4)
    )
    for output, function, tolerance in (("audio", gvts.enhance, 1), ("gmfcc", gvts.compensate, 2e-3)):
        stream = gvts.Stream(16000, output=output, strength=0.4)
        actual = np.concatenate([stream.accept(noisy), stream.finish()])
        np.testing.assert_allclose(actual, function(noisy, 16000, live=True, strength=0.4), atol=tolerance)


def test_invalid_strength_is_refused(wav_scp):
    assert "between 0 and 1" in get_cli_error("compensate", "--strength=70", wav_scp, "ark:out.ark")
    assert "is for --method=network" in get_cli_error(
        "compensate", "--method=gvts2", "--strength=1", wav_scp, "ark:out.ark"
    )
