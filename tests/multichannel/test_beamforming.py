"""The beamformer on arrays, against known delays and known rooms."""

import numpy as np
import pytest
import soundfile
from scipy import signal
from support import add_noise, draw_white_noise, run_examples

import gvts
from gvts.experiments.corpora.array_sets import SCENES, mix_scene
from gvts.multichannel.masks import estimate_mask
from gvts.multichannel.stft import compute_stft, invert_stft

DELAYS = np.array([0, 3, 7, 12])


@pytest.fixture
def clean(samples):
    return samples / 32768


def record_array(clean, delays=DELAYS, snr_db=5):
    """A plane wave, with independent noise in each channel."""
    noise = draw_white_noise(clean, snr_db).std() * np.random.default_rng(0).standard_normal((len(clean), len(delays)))
    return np.stack([np.roll(clean, delay) for delay in delays], axis=1) + noise


def compute_snr(output, clean):
    """In dB. Any change of timing or level counts as noise."""
    return 10 * np.log10(clean.var() / (output - clean).var())


def test_stft_is_inverted(clean):
    spectra = compute_stft(np.float32(clean[None]), 256)
    np.testing.assert_allclose(invert_stft(spectra[:, 0], 256, len(clean)), clean, atol=1e-5)


@pytest.mark.parametrize(("reference", "rate"), [(0, 16000), (3, 16000), (1, 8000), (2, 44100)])
def test_noise_falls_and_the_reference_keeps_its_timing_and_level(clean, reference, rate):
    """Delay-and-sum with the true delays would gain 6 dB."""
    clean = signal.resample_poly(clean, rate, 16000)
    array = record_array(clean) * [1, 0.5, 2, 0.7]
    target = np.roll(clean, DELAYS[reference]) * [1, 0.5, 2, 0.7][reference]
    output = gvts.beamform(array, rate, reference_channel=reference)
    assert compute_snr(output, target) > compute_snr(array[:, reference], target) + 3


def test_point_noise_is_nulled(clean):
    noise = draw_white_noise(clean, 0)
    array = record_array(clean, snr_db=40) + np.stack([np.roll(noise, -delay) for delay in DELAYS], axis=1)
    assert compute_snr(gvts.beamform(array, 16000, reference_channel=0), clean) > compute_snr(array[:, 0], clean) + 8


def test_moving_talker_is_followed(held_out):
    halves = [np.resize(samples, 8 * 16000) / 32768 for samples in held_out[:2]]
    array = np.vstack([record_array(halves[0]), record_array(halves[1], -DELAYS)])
    outputs = np.split(gvts.beamform(array, 16000, reference_channel=0), 2)
    for output, noisy, clean in zip(outputs, np.split(array[:, 0], 2), halves, strict=True):
        assert compute_snr(output, clean) > compute_snr(noisy, clean) + 3


def test_least_noisy_channel_is_the_reference(clean):
    array = record_array(clean)
    array[:, 2] = record_array(clean, snr_db=15)[:, 2]
    assert compute_snr(gvts.beamform(array, 16000), np.roll(clean, DELAYS[2])) > 10


def test_mask_of_a_live_network_is_not_late(samples):
    noisy = np.float32(add_noise(np.pad(samples, 8000), 5))
    whole, live = (
        estimate_mask(noisy, 16000, gvts.CleanModel.load(name).network, 256, len(noisy) // 256).mean(axis=0)
        for name in ("base-5", "live-4")
    )
    lag = 5 - np.correlate(whole - whole.mean(), (live - live.mean())[5:-5]).argmax()
    assert abs(lag) <= 1  # The network's own lag is 2.5 of these frames.


def test_identical_channels_keep_their_speech(clean):
    assert compute_snr(gvts.beamform(np.stack([clean] * 3, axis=1), 16000), clean) > 10


@pytest.mark.parametrize("sample_count", [0, 1, 500, 48000])
def test_silence_stays_silent(sample_count):
    output = gvts.beamform(np.zeros((sample_count, 4), np.int16), 16000)
    assert output.shape == (sample_count,) and output.dtype == np.int16 and not output.any()


def test_speech_between_digital_silence_gains(clean):
    array, clean = np.pad(record_array(clean), ((128000, 128000), (0, 0))), np.pad(clean, 128000)
    assert compute_snr(gvts.beamform(array, 16000, reference_channel=0), clean) > compute_snr(array[:, 0], clean) + 3


@pytest.mark.parametrize("channel_count", [2, 8, 16])
def test_one_second_gains(clean, channel_count):
    start = np.convolve(clean**2, np.ones(16000), "valid").argmax()
    clean = clean[start : start + 16000]
    array = record_array(clean, np.arange(channel_count))
    assert compute_snr(gvts.beamform(array, 16000, reference_channel=0), clean) > compute_snr(array[:, 0], clean)


@pytest.mark.parametrize(
    ("shape", "options", "cause"),
    [
        ((16000,), {}, "at least two channels"),
        ((16000, 1), {}, "has one channel"),
        ((4, 16000), {}, "16000 channels are past the limit"),
        ((16000, 2), {"reference_channel": 2}, "expected -1 to 1"),
        ((16000, 2), {"model": "gmm16k-1"}, "has no network"),
    ],
)
def test_invalid_input_is_refused(shape, options, cause):
    with pytest.raises(gvts.GvtsError, match=cause):
        gvts.beamform(np.zeros(shape), 16000, **options)


@pytest.mark.parametrize("name", SCENES)
def test_benchmark_scene_has_its_channels_and_is_dereverberated(name, samples):
    rng = np.random.default_rng(0)
    responses = 0.05 * rng.standard_normal((3, 8, 8000)) * np.exp(-np.arange(8000) / 1200)
    responses[..., 20] = 1
    array = mix_scene(1.0 * samples, SCENES[name], responses, rng.standard_normal(80000), 15, name)
    assert array.shape == (len(samples), int(name[0]))
    output = gvts.beamform(array, 16000, full_scale=32768)
    assert compute_snr(output * samples.std() / output.std(), samples) > compute_snr(array[:, 1], samples) + 2


def test_documented_example_runs(clean):
    soundfile.write("array.wav", record_array(clean), 16000)
    assert run_examples("In Python", "arrays")["clean"].shape == clean.shape
