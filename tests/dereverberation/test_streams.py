"""Dereverberation of one channel, against known rooms and on audio that it must leave alone."""

import tracemalloc

import numpy as np
import pytest
from scipy import signal
from support import add_reverberation, compute_distance, concatenate_at_equal_rms

import gvts
from gvts.dereverberation.streams import LiveDereverberator, OfflineDereverberator
from gvts.training.simulation.rng import SimulationRng
from gvts.training.simulation.voices import synthesise_singing

RATE = 16000
each_stream = pytest.mark.parametrize("stream_type", [OfflineDereverberator, LiveDereverberator])


@pytest.fixture(scope="module")
def dry(held_out):
    """Long enough for three pieces."""
    return np.float32(np.resize(concatenate_at_equal_rms(held_out), 40 * RATE))


def dereverberate(stream_type, samples, rate=RATE):
    return stream_type(rate).process(np.float32(samples), is_last=True)


def compute_level_change(output, samples):
    return 20 * np.log10(output.std() / samples.std())


def add_echoes(samples):
    return signal.lfilter([1], np.r_[1, np.zeros(1999), -0.5], samples)


@each_stream
@pytest.mark.parametrize("rate", [8000, 16000, 44100, 48000])
def test_echoes_are_removed_at_any_rate(stream_type, rate, dry):
    clean, echoing = (signal.resample_poly(x, rate, RATE) for x in (dry[: 15 * RATE], add_echoes(dry[: 15 * RATE])))
    residual = dereverberate(stream_type, echoing, rate) - clean
    assert compute_level_change(residual[5 * rate :], (echoing - clean)[5 * rate :]) < -3


@each_stream
def test_every_part_of_a_long_recording_comes_closer_to_dry_speech(stream_type, dry):
    """The parts include the seams, at 15 and 30 s."""
    wet = add_reverberation(dry)
    versions = (gvts.compute_fbank(x, RATE, full_scale=32768) for x in (dereverberate(stream_type, wet), wet, dry))
    for output, plain, clean in zip(*(np.split(bands[300:3900], 9) for bands in versions), strict=True):
        assert compute_distance(output, clean) < compute_distance(plain, clean)


@each_stream
def test_output_does_not_depend_on_the_chunks(stream_type, dry):
    wet = np.float32(add_reverberation(dry))
    stream = stream_type(RATE)
    chunks = np.split(wet, np.sort(np.random.default_rng(0).integers(0, len(wet), 1000)))
    outputs = [stream.process(chunk, is_last=False) for chunk in chunks]
    actual = np.concatenate([*outputs, stream.process(wet[:0], is_last=True)])
    np.testing.assert_allclose(actual, dereverberate(stream_type, wet), atol=0.01)
    if stream_type is LiveDereverberator:  # It adds no latency.
        assert list(map(len, outputs)) == list(map(len, chunks))


@each_stream
@pytest.mark.parametrize("sample_count", [0, 1, 384, 30 * RATE])
def test_silence_stays_silent(stream_type, sample_count):
    np.testing.assert_array_equal(dereverberate(stream_type, np.zeros(sample_count)), np.zeros(sample_count))


@each_stream
@pytest.mark.parametrize("seconds", [1, 4, 15])
def test_dry_speech_is_kept(stream_type, seconds, dry):
    clean = dry[RATE // 2 :][: seconds * RATE]
    output = dereverberate(stream_type, clean)
    assert abs(compute_level_change(output, clean)) < 1 and compute_level_change(output - clean, clean) < -14


@each_stream
def test_digital_silence_around_speech_does_not_change_it(stream_type, samples):
    output = dereverberate(stream_type, np.pad(samples, 5 * RATE))
    assert not output[: 4 * RATE].any() and not output[-4 * RATE :].any()
    assert compute_level_change(output[5 * RATE : -5 * RATE] - samples, samples) < -14


@each_stream
@pytest.mark.parametrize("sound", ["tone", "beeps", "hum", "singing"])
def test_predictable_sounds_keep_their_level(stream_type, sound, dry):
    """Linear prediction alone would remove 25 dB of the tone."""
    time = np.arange(6 * RATE) / RATE
    samples = {
        "tone": lambda: np.sin(2 * np.pi * 440 * time),
        "beeps": lambda: np.sin(2 * np.pi * 1000 * time) * (time % 1 < 0.5),
        "hum": lambda: signal.sawtooth(2 * np.pi * 100 * time),
        "singing": lambda: synthesise_singing(dry[: 6 * RATE], SimulationRng(0)),
    }[sound]()
    samples = 3000 * samples / samples.std() + np.random.default_rng(0).normal(0, 10, len(samples))
    assert abs(compute_level_change(dereverberate(stream_type, samples), samples)) < 1.5


@each_stream
def test_talkers_who_take_turns_are_not_harmed(stream_type, dry):
    """They have different responses, and one is 20 dB quieter."""
    turns = np.split(dry[: 18 * RATE], 6)
    clean = np.concatenate([turn / 10 ** (index % 2) for index, turn in enumerate(turns)])
    wet = [add_reverberation(turn, seed=index % 2) for index, turn in enumerate(np.split(clean, 6))]
    outputs = np.split(dereverberate(stream_type, np.concatenate(wet)), 6)
    for output, plain, target in zip(outputs, wet, np.split(clean, 6), strict=True):
        output_bands, plain_bands, bands = (
            gvts.compute_fbank(x, RATE, full_scale=32768) for x in (output, plain, target)
        )
        assert compute_distance(output_bands[80:], bands[80:]) < 1.05 * compute_distance(plain_bands[80:], bands[80:])
        assert abs(compute_level_change(output, plain)) < 3


@each_stream
def test_state_does_not_grow(stream_type, dry):
    stream = stream_type(RATE)
    tracemalloc.start()
    sizes = [(stream.process(dry[: 15 * RATE], is_last=False), tracemalloc.get_traced_memory()[0])[1] for _ in range(6)]
    tracemalloc.stop()
    assert sizes[-1] < 1.1 * sizes[2]
