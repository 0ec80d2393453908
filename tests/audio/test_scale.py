"""The scale of samples comes from their type, their file's format or `full_scale`, never from their values."""

import numpy as np
import pytest
import soundfile
from support import add_noise, assert_tables_close, compute_gvts_features, get_cli_error, run_cli_successfully

import gvts

FUNCTIONS = [gvts.compute_mfcc, gvts.compute_lpcc, gvts.compensate]


@pytest.mark.parametrize("compute", FUNCTIONS)
@pytest.mark.parametrize(
    ("dtype", "factor", "full_scale"),
    [
        ("f4", 2**-15, None),
        ("f8", 2**-15, None),
        (">i2", 1, None),
        ("i4", 2**16, 2**31),
        ("i4", 2**8, 2**23),
        ("f4", 1, 2**15),
    ],
)
def test_every_scale_gives_the_features_of_int16(dtype, factor, full_scale, compute, samples):
    scaled = (samples * float(factor)).astype(dtype)
    np.testing.assert_array_equal(compute(scaled, 16000, full_scale=full_scale), compute(samples, 16000))


@pytest.mark.parametrize("compute", [*FUNCTIONS, gvts.enhance, lambda x, rate: gvts.Stream(rate).accept(x)])
def test_unstated_scale_is_refused(compute, samples):
    for ambiguous in (samples.astype(np.int32), samples.astype(float), np.r_[samples / 32768, 200]):
        with pytest.raises(gvts.GvtsError, match="full_scale="):
            compute(ambiguous, 16000)


def test_one_large_sample_changes_only_its_own_frames(samples):
    actual = gvts.compute_fbank(np.r_[samples / 32768, 15, np.zeros(400)], 16000)
    np.testing.assert_array_equal(actual[:100], gvts.compute_fbank(samples, 16000)[:100])


@pytest.mark.parametrize("full_scale", [0, -1, np.nan, "1"])
def test_invalid_full_scale_is_refused(full_scale, samples):
    with pytest.raises(gvts.GvtsError, match="positive number"):
        gvts.compute_mfcc(samples, 16000, full_scale=full_scale)


@pytest.mark.parametrize("prior", [None, gvts.Prior(1, 1, 1)])
def test_linear_prediction_does_not_depend_on_the_sample_type(prior, samples):
    frame = samples[:400] // 4  # It is quiet, so that a floor on the gain would show.
    expected, actual = (gvts.linear_prediction(x, 12, prior=prior) for x in (frame, frame / 32768))
    np.testing.assert_allclose(actual.coefficients, expected.coefficients, atol=1e-9)
    np.testing.assert_allclose(actual.gain * 32768, expected.gain)


def test_phase_variance_does_not_depend_on_the_sample_type(held_out, model):
    expected = gvts.phase_variance(held_out[0], held_out[1], model.settings)
    np.testing.assert_array_equal(
        gvts.phase_variance(held_out[0] / 32768, held_out[1] / 32768, model.settings), expected
    )


def test_float_file_on_the_16_bit_scale_needs_the_option(samples):
    soundfile.write("u.wav", noisy := add_noise(samples), 16000)
    expected = compute_gvts_features("compute-mfcc", "u.wav")
    assert_tables_close(compute_gvts_features("compute-mfcc", "--full-scale=32768", "u.wav"), expected)
    soundfile.write("u.wav", noisy.astype(float), 16000, "FLOAT")
    assert_tables_close(compute_gvts_features("compute-mfcc", "--full-scale=32768", "u.wav"), expected)
    for words in (["compute-mfcc", "u.wav", "ark:out"], ["enhance", "u.wav", "clean.wav"]):
        assert "--full-scale=32768" in get_cli_error(*words)
    run_cli_successfully("enhance", "--full-scale=32768", "u.wav", "clean.wav")
    np.testing.assert_allclose(soundfile.read("clean.wav")[0], gvts.enhance(noisy, 16000), atol=1)
