"""Long pauses count in no estimate of the VTS methods: against the same speech without them."""

from pathlib import Path

import numpy as np
import pytest
from support import (
    add_noise,
    add_reverberation,
    compute_gvts_features,
    concatenate_at_equal_rms,
    draw_white_noise,
    write_wav_scp,
)

import gvts
from gvts.experiments.corpora import noises
from gvts.experiments.corpora.mixing import create_rng, draw_noise_at_snr
from gvts.features.settings import BandSettings
from gvts.features.speech_activity import select_speech_frames

RATE = 16000
each_method = pytest.mark.parametrize("method", ["gvts2", "hmm"])


def add_pauses(samples, seconds, snr_db=25):
    paused = np.pad(1.0 * samples, seconds * RATE)
    return (paused + np.random.default_rng(0).normal(0, draw_white_noise(samples, snr_db).std(), len(paused))) / 32768


def compute_relative_change(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("method", ["gvts1", "gvts2", "hmm"])
def test_utterance_with_no_long_pause_keeps_the_papers_features(method, held_out):
    for samples in (*held_out, *map(add_noise, held_out)):
        expected = gvts.compensate(samples, RATE, method=method, detect_pauses=False)
        np.testing.assert_array_equal(gvts.compensate(samples, RATE, method=method), expected)


@each_method
@pytest.mark.parametrize("options", [{}, {"output": "fbank", "keep_level": False}], ids=str)
def test_length_of_the_pauses_does_not_change_the_speech(method, options, held_out):
    model = "gmm16k-1"
    for samples in held_out[:4]:
        paused = add_pauses(samples, 7)
        expected = gvts.compensate(paused[6 * RATE : -6 * RATE], RATE, model, method=method, **options)[100:-100]
        actual = gvts.compensate(paused, RATE, model, method=method, **options)[700:-700]
        assert compute_relative_change(actual, expected) < 0.1


@each_method
def test_chunk_with_no_speech_takes_the_nearest_channel(method, samples):
    before, speech, after = gvts.estimate(add_pauses(samples / 10, 25), RATE, method=method).channel
    np.testing.assert_allclose([before, after], [speech, speech], atol=1e-4)
    assert speech.mean() < gvts.estimate(samples, RATE, method=method).channel.mean() - 3


@each_method
def test_noise_is_not_raised_to_the_level_of_speech(method):
    noise = np.random.default_rng(0).normal(0, 0.001, 4 * RATE)
    options = {"method": method, "output": "fbank", "keep_level": False}
    assert gvts.compensate(noise, RATE, "gmm16k-1", **options).mean() < gvts.compute_fbank(noise, RATE).mean()


def test_audio_of_the_speech_does_not_depend_on_the_pauses(held_out):
    for samples in held_out[:4]:
        paused = add_pauses(samples, 6, snr_db=15)
        expected = gvts.enhance(paused[5 * RATE : -5 * RATE], RATE, method="gvts2")[RATE:-RATE]
        actual = gvts.enhance(paused, RATE, method="gvts2")[6 * RATE : -6 * RATE]
        assert compute_relative_change(actual, expected) < 0.1


def test_recording_with_no_speech_does_not_change_its_speakers_channel(held_out):
    speech = {f"u{index}": samples for index, samples in enumerate(held_out[:3])}
    empty = {"silence": np.zeros(10 * RATE), "hiss": np.random.default_rng(0).normal(0, 0.001, 10 * RATE)}
    features = []
    for recordings in (speech, speech | empty):
        Path("spk2utt").write_text(f"speaker {' '.join(recordings)}\n")
        audio = write_wav_scp(recordings)
        features.append(compute_gvts_features("compensate", "--method=gvts2", "--spk2utt=ark:spk2utt", audio)["u0"])
    np.testing.assert_array_equal(*features)


def test_speech_in_a_hall_is_no_pause(held_out):
    reverberant = add_reverberation(concatenate_at_equal_rms(held_out), rt60=1.5)
    mask = select_speech_frames(gvts.compute_fbank(reverberant, RATE, full_scale=32768), BandSettings())
    assert mask.mean() > 0.95


def test_quiet_talker_is_no_pause(held_out):
    loud, quiet = (samples * (rms / samples.std()) for samples, rms in zip(held_out, (3000, 170), strict=False))
    samples = np.r_[loud, np.zeros(3 * RATE), quiet]
    samples += np.random.default_rng(0).normal(0, 10, len(samples))
    mask = select_speech_frames(gvts.compute_fbank(samples, RATE, full_scale=32768), BandSettings())
    assert mask[-len(quiet) // 160 :].mean() > 0.9 and not mask[len(loud) // 160 + 150]


@pytest.mark.real_speech
def test_pauses_are_found_in_recorded_noise(speech, corpora):
    recordings = list(noises.load_berlin_noises(corpora / "berlin_noise", RATE).values())
    found_fractions, kept_fractions = [], []
    for index, utterance in enumerate(speech["dev"][:50]):
        paused = np.pad(1.0 * utterance.samples, 3 * RATE)
        noisy = paused + draw_noise_at_snr(paused, recordings[index % 5], 10, RATE, create_rng(index))
        mask = select_speech_frames(gvts.compute_fbank(noisy, RATE, full_scale=32768), BandSettings())
        found_fractions.append(1 - mask[np.r_[:250, -250:0]].mean())
        kept_fractions.append(mask[320:-320].mean())
    assert np.mean(found_fractions) > 0.85 and np.mean(kept_fractions) > 0.95
