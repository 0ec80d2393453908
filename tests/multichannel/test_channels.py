"""No fault in a minority of the channels costs more than leaving those channels out."""

import os
import warnings
from pathlib import Path

import numpy as np
import pytest
from array_faults import FAULTS
from scipy import signal
from support import add_reverberation, compute_distance, concatenate_at_equal_rms

import gvts
from gvts.experiments.corpora.mixing import create_rng

RATE = 16000


def beamform(array, **options):
    """Return the output and the warnings."""
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as records:
        return gvts.beamform(array, RATE, full_scale=32768, **options), [str(record.message) for record in records]


def simulate_array(speech, channel_count, rng):
    images = np.stack([add_reverberation(speech, 0.25, seed) for seed in range(channel_count)], axis=1)
    return images + rng.normal(0, images.std() / 10, images.shape)


def check_fault(array, clean, fault, rng):
    array = array.copy()
    faulty = rng.choice(array.shape[1], rng.integers(1, (array.shape[1] + 1) // 2), replace=False)
    expected, _ = beamform(np.delete(array, faulty, axis=1))
    for channel in faulty:
        array[:, channel] = FAULTS[fault](array[:, channel], rng) + rng.normal(0, 1, len(array))
    actual, _ = beamform(array)
    actual_bands, expected_bands, target = (
        gvts.compute_fbank(x, RATE, full_scale=32768) for x in (actual, expected, clean)
    )
    assert compute_distance(actual_bands, target) < 1.05 * compute_distance(expected_bands, target)
    assert abs(20 * np.log10(actual.std() / expected.std())) < 3


@pytest.mark.parametrize("channel_count", [3, 4, 7])
@pytest.mark.parametrize("fault", FAULTS)
def test_fault_costs_no_more_than_the_channel(fault, channel_count, held_out):
    rng = create_rng(fault, channel_count)
    clean = 1.0 * concatenate_at_equal_rms([held_out[index] for index in rng.choice(len(held_out), 2)])
    check_fault(simulate_array(clean, channel_count, rng), clean, fault, rng)


@pytest.mark.skipif(not os.environ.get("GVTS_ARRAY_CLIPS"), reason="GVTS_ARRAY_CLIPS is not set")
@pytest.mark.parametrize("clip", ["an101", "an103", "an105"])
@pytest.mark.parametrize("fault", FAULTS)
def test_fault_in_a_real_array_costs_no_more_than_the_channel(fault, clip):
    paths = (Path(os.environ["GVTS_ARRAY_CLIPS"], f"{clip}-mtms-{name}.adc") for name in ("arr4A", "senn4"))
    array, close = (np.fromfile(path, ">i2", offset=20).astype(float) for path in paths)
    check_fault(array.reshape(-1, 15)[:, 3:13:2], close, fault, create_rng(fault, clip))


@pytest.fixture
def recording(held_out):
    return 1.0 * np.resize(concatenate_at_equal_rms(held_out), 30 * RATE)


def test_each_excluded_channel_is_named_once(recording):
    array = simulate_array(recording, 5, create_rng())
    assert not beamform(array)[1]
    array[:, 1] = 0
    array[20 * RATE :, 3] = 0
    assert beamform(array, reference_channel=1)[1] == [
        "--reference-channel=1 differs from the other channels, and was left out of 100% of the recording",
        "channel 3 differs from the other channels, and was left out of 50% of the recording",
    ]


@pytest.mark.parametrize(("channel_count", "faulty_count"), [(2, 1), (4, 2)])
@pytest.mark.parametrize("fault", ["dead", "failure part-way", "dead, with a click", "playback of a beep"])
def test_speech_is_kept_when_the_working_channels_are_no_majority(fault, channel_count, faulty_count, recording):
    array = simulate_array(recording[: 8 * RATE], channel_count, create_rng())
    array[:, :faulty_count] = FAULTS[fault](array[:, 0], create_rng(1))[:, None]
    output, messages = beamform(array)
    assert len(messages) == faulty_count
    np.testing.assert_allclose(output[-2 * RATE :].std(), array[-2 * RATE :, -1].std(), rtol=0.5)


def test_working_microphone_may_have_another_response(recording):
    array = simulate_array(recording[: 8 * RATE], 4, create_rng())
    array[:, 1] = signal.lfilter([1, -0.8], 1, array[:, 1])
    assert not beamform(array)[1]


def test_dead_majority_does_not_outvote_the_speech(recording):
    array = simulate_array(recording[: 8 * RATE], 5, create_rng())
    array[:, :3] = create_rng().normal(0, 1, (len(array), 3))
    np.testing.assert_array_equal(beamform(array)[0], beamform(array[:, 3:])[0])


def test_playback_of_other_speech_is_left_out(recording):
    array = simulate_array(recording[: 8 * RATE], 4, create_rng())
    np.testing.assert_array_equal(beamform(np.c_[recording[-8 * RATE :], array])[0], beamform(array)[0])


@pytest.mark.parametrize("turn_seconds", [3, 15, 27, 0])
def test_sides_of_a_call_are_refused(turn_seconds, recording):
    """With 0, both talk all the time."""
    is_first = np.arange(len(recording)) // (turn_seconds * RATE) % 2 == 0 if turn_seconds else None
    sides = (recording * is_first, recording * ~is_first) if turn_seconds else (recording, np.roll(recording, 5 * RATE))
    call = np.column_stack(sides) + create_rng().normal(0, 3, (len(recording), 2))
    with pytest.raises(gvts.GvtsError, match="not an array; gvts enhance"):
        beamform(call)
