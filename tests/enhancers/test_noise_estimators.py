"""The interface for noise estimates, and the two that are shipped."""

from pathlib import Path

import kaldiio
import numpy as np
import pytest
import soundfile
from support import (
    add_noise,
    assert_tables_close,
    compute_distance,
    compute_gvts_features,
    concatenate_at_equal_rms,
    draw_white_noise,
    get_cli_error,
    write_wav_scp,
)

import gvts
from gvts.audio.scale import round_to_int16


@pytest.fixture
def changing_noise(held_out):
    """Speech, and noise that alternates between two levels 15 dB apart."""
    speech = np.resize(concatenate_at_equal_rms(held_out), 16 * 16000)
    return speech, draw_white_noise(speech, 20) * np.repeat([1, 5.6, 5.6, 1], 4 * 16000)


def test_tracking_follows_changing_noise(changing_noise):
    speech, noise = changing_noise
    true_noise = gvts.compute_fbank(noise, 16000, full_scale=32768)
    log_bands = gvts.compute_fbank(speech + noise, 16000, full_scale=32768)
    clean = gvts.compute_fbank(speech, 16000)
    edge_error, tracking_error = (
        np.abs(estimate(log_bands) - true_noise).mean() for estimate in (gvts.estimate_edge_noise, gvts.track_noise)
    )
    assert tracking_error < 0.5 * edge_error
    edges, tracking = (
        compute_distance(
            gvts.compensate(
                speech + noise, 16000, method="gvts1", output="fbank", noise_estimator=name, full_scale=32768
            ),
            clean,
        )
        for name in ("edges", "tracking")
    )
    assert tracking < 0.9 * edges


@pytest.mark.parametrize("estimator", ["edges", "tracking"])
def test_written_noise_and_channel_can_be_read_back(estimator, changing_noise):
    audio = write_wav_scp({"long": round_to_int16(np.tile(sum(changing_noise), 2))})
    method = "compensate", "--method=gvts2"
    expected = compute_gvts_features(*method, f"--noise-estimator={estimator}", "--write-noise=ark:n.ark", audio)
    assert_tables_close(compute_gvts_features(*method, "--read-noise=ark:n.ark", audio), expected, 0.01)
    kaldiio.save_ark("unit.ark", {"long": np.ones(23, np.float32)})
    expected = compute_gvts_features("compensate", "--method=gvts1", audio)
    assert_tables_close(compute_gvts_features(*method, "--read-channel=ark:unit.ark", audio), expected)


@pytest.mark.parametrize("output", ["mfcc", "gmfcc"])
def test_own_channel_table_gives_the_same_features(output, samples):
    """The file's name gives an id with a space. With the table, the noise is removed under the final channel."""
    soundfile.write("loud take.wav", round_to_int16(6.0 * add_noise(samples, 20)), 16000)
    command = "compensate", "--method=gvts2", "--channel-iterations=30", f"--output={output}", "loud take.wav"
    expected = compute_gvts_features(*command, "--write-channel=ark:c.ark")
    assert_tables_close(compute_gvts_features(*command, "--read-channel=ark:c.ark"), expected, 0.05)


def test_function_array_and_file_are_equivalent(samples):
    noisy = add_noise(samples)
    default = gvts.compensate(noisy, 16000, method="gvts2")
    np.testing.assert_allclose(
        gvts.compensate(noisy, 16000, method="gvts2", noise=gvts.estimate_edge_noise), default, atol=0.01
    )
    Path("flat.py").write_text("def estimate_noise(log_bands):\n    return [9.0] * 23\n")
    from_file = gvts.compensate(noisy, 16000, method="gvts2", noise_estimator="flat.py")
    np.testing.assert_array_equal(from_file, gvts.compensate(noisy, 16000, method="gvts2", noise=np.full(23, 9)))
    assert compute_distance(from_file, default) > 0.1


def test_unusable_noise_is_refused(samples, wav_scp):
    for options, cause in (
        ({"method": "gvts1", "noise": samples}, "expected 1 or"),
        ({"method": "gvts1", "noise": np.full(23, 1e6)}, "natural logs of power"),
        ({"method": "gvts1", "channel": np.zeros(23)}, "cannot use a given channel"),
        ({"noise": np.zeros(23)}, "cannot use a given noise"),
        ({"method": "gvts1", "noise_estimator": "edge"}, "is not edges, tracking"),
    ):
        with pytest.raises(gvts.GvtsError, match=cause):
            gvts.compensate(samples, 16000, **options)
    kaldiio.save_ark("n.ark", {"u0": np.ones((1, 23), np.float32)})
    assert "utterance u1 is not in --read-noise" in get_cli_error(
        "compensate", "--method=gvts1", "--read-noise=ark:n.ark", wav_scp, "ark:out"
    )
