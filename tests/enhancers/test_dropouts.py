"""Padding, fades, mutes and lost packets, against the same audio without them."""

import numpy as np
import pytest
from support import add_noise, compute_distance, draw_white_noise

import gvts
from gvts.enhancers.vts.dropouts import conceal_dropouts
from gvts.experiments.corpora import benchmark, noises
from gvts.features.band_frames import analyse_audio, split_into_chunks
from gvts.features.settings import GmfccSettings

pytestmark = pytest.mark.filterwarnings("error")
each_method = pytest.mark.parametrize("method", ["hmm", "gvts1", "gvts2"])
RAMP = np.linspace(0, 1, 8000)


def draw_hiss(count, deviation):
    return np.rint(np.random.default_rng(0).normal(0, deviation, count))


# Each gives the edited audio, and the frames by which the speech now starts later.
EDITS = {
    "dithered silence": lambda x: (np.r_[draw_hiss(4160, 0.5), x], 26),
    "faint hiss at both ends": lambda x: (np.r_[draw_hiss(8000, 2), x, draw_hiss(16000, 2)], 50),
    "fade in": lambda x: (np.r_[RAMP * x[:8000], x[8000:]], 0),
    "fade out": lambda x: (np.r_[x[:-8000], RAMP[::-1] * x[-8000:]], 0),
    "mute": lambda x: (np.r_[x[:4800], draw_hiss(9600, 0.5), x[4800:]], 60),
}


@each_method
@pytest.mark.parametrize("edit", EDITS)
def test_dropouts_change_neither_noise_estimate_nor_speech(edit, method, held_out, model):
    errors = []
    changes = []
    for samples in held_out:
        paused = np.pad(samples, 4800)
        noise = draw_white_noise(paused, 10)
        edited, delay = EDITS[edit](paused + noise)
        actual = gvts.estimate(edited, 16000, model, method=method, full_scale=32768).noise
        errors.append(abs(np.median(actual - gvts.compute_fbank(noise, 16000, full_scale=32768).mean(axis=0))))
        before, after = (
            gvts.compensate(x, 16000, model, method=method, full_scale=32768) for x in (paused + noise, edited)
        )
        changes.append(compute_distance(after[delay:][50 : len(before) - 50], before[50:-50]) / before.std())
    assert max(errors) < 0.5 and np.mean(changes) < 0.2


@each_method
def test_lost_packets_are_concealed(method, held_out, model):
    """In the frames of the lost packets, against the same method on the intact audio."""

    def compute_feature_distance(extract):
        total = 0
        for samples in held_out:
            lossy = samples.copy()
            lossy[: len(samples) // 320 * 320].reshape(-1, 320)[7:-7:20] = 0
            errors = (extract(lossy) - extract(samples))[14:-14:40]
            total += np.abs(errors).mean()
        return total

    plain = compute_feature_distance(lambda samples: gvts.compute_fbank(samples, 16000))
    assert (
        compute_feature_distance(lambda samples: gvts.compensate(samples, 16000, model, method=method, output="fbank"))
        < 0.4 * plain
    )


def test_dropouts_are_concealed_in_each_chunk(held_out, model):
    noisy = add_noise(np.resize(np.concatenate(held_out), 16000 * 50))
    plain, padded = (
        gvts.estimate(x, 16000, model, full_scale=32768).noise for x in (noisy, np.r_[noisy, draw_hiss(80000, 1)])
    )
    np.testing.assert_allclose(padded.mean(axis=1), plain.mean(axis=1), atol=0.2)


def test_ordinary_audio_is_unchanged(speech):
    settings = GmfccSettings()
    utterances = benchmark.make_evaluation_sets(speech["dev"], noises.generate_noises(16000, 5), 16000, fraction=0.2)
    analysed = [analyse_audio(utterance.samples, 16000, settings, "") for utterance in utterances]
    is_changed = [
        conceal_dropouts(frames, split_into_chunks(len(frames.valid_mask), settings)) is not frames
        for frames in analysed
    ]
    assert np.mean(is_changed) < 0.01
