"""`--dereverberate` is the first step of every method, through every interface."""

import numpy as np
import pytest
import soundfile
from support import (
    add_reverberation,
    compute_gvts_features,
    compute_kaldi_features,
    get_cli_error,
    run_cli_successfully,
    run_shell,
    write_wav_scp,
)

import gvts
from gvts.audio.scale import round_to_int16


@pytest.fixture
def wet(samples):
    return round_to_int16(add_reverberation(samples))


@pytest.mark.parametrize("method", ["gvts1", "gvts2", "hmm", "network", "none"])
def test_it_comes_before_the_enhancer_and_is_the_networks_default(method, wet):
    options = {"method": method, "output": "mfcc"}
    dry = gvts.enhance(wet / 32768, 16000, method="none")
    actual = gvts.compensate(wet, 16000, dereverberate=True, **options)
    np.testing.assert_allclose(actual, gvts.compensate(dry, 16000, dereverberate=False, **options), atol=1e-3)
    without = gvts.compensate(wet, 16000, dereverberate=False, **options)
    assert np.abs(actual - without).mean() > 0.1
    np.testing.assert_array_equal(
        gvts.compensate(wet, 16000, **options), actual if method in ("network", "none") else without
    )


def test_with_no_enhancer_the_rest_is_plain(wet):
    options = {"method": "none", "dereverberate": False}
    np.testing.assert_array_equal(gvts.enhance(wet, 16000, **options), wet)
    for live in (False, True):
        actual = gvts.compensate(wet, 16000, output="mfcc", live=live, **options)
        np.testing.assert_allclose(actual, gvts.compute_mfcc(wet, 16000), atol=1e-3)


@pytest.mark.parametrize("output", ["mfcc", "audio"])
def test_stream_needs_no_network(output, wet, monkeypatch):
    monkeypatch.delattr("gvts.model.network.Network.session")
    stream = gvts.Stream(16000, output=output, method="none")
    actual = np.concatenate([*map(stream.accept, np.array_split(wet, 50)), stream.finish()])
    dry = gvts.enhance(wet / 32768, 16000, method="none", live=True)
    expected = round_to_int16(32768 * dry) if output == "audio" else gvts.compute_mfcc(dry, 16000)
    np.testing.assert_allclose(actual, expected, atol=1 if output == "audio" else 0.01)


def test_commands_and_the_drop_in_take_it(wet):
    audio = write_wav_scp({"u": wet}, directory="data")
    expected = gvts.compensate(wet, 16000, method="gvts2", dereverberate=True, seed="u")
    assert (
        "with dereverberation"
        in run_shell("make_gmfcc.sh --method gvts2 --dereverberate true --compress false data").stdout
    )
    np.testing.assert_array_equal(compute_kaldi_features("copy-feats scp:data/feats.scp")["u"], expected)
    np.testing.assert_array_equal(
        compute_gvts_features("compensate", "--method=gvts2", "--dereverberate", audio)["u"], expected
    )
    run_cli_successfully("enhance", "--method=gvts2", "--dereverberate", "data/u.wav", "dry.wav")
    expected = gvts.enhance(wet, 16000, method="gvts2", dereverberate=True)
    np.testing.assert_array_equal(soundfile.read("dry.wav", dtype="int16")[0], expected)


@pytest.mark.parametrize(("name", "earlier_name", "live"), [("base-5", "base-4", False), ("live-4", "live-3", True)])
def test_model_records_it(name, earlier_name, live, wet):
    model, earlier = gvts.CleanModel.load(name), gvts.CleanModel.load(earlier_name)
    assert model.network.graph is earlier.network.graph and (model.version, earlier.version) == (5, 4)
    model.save("saved.gvts")
    expected = gvts.enhance(wet, 16000, earlier, live=live, dereverberate=True)
    assert not np.array_equal(gvts.enhance(wet, 16000, earlier, live=live), expected)
    for reference in (None, "saved.gvts"):
        np.testing.assert_array_equal(gvts.enhance(wet, 16000, reference, live=live), expected)


def test_options_with_no_effect_are_refused(wav_scp):
    assert "needs audio" in get_cli_error("compensate", "--dereverberate", "--input=fbank", "ark:x", "ark:out.ark")
    assert "not for --method=none" in get_cli_error(
        "enhance", "--method=none", "--max-reduction=3", "u0.wav", "out.wav"
    )
