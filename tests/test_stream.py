"""Live use: any chunks, a bounded look-ahead, and the same result through each interface."""

import copy
import os
import select
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from support import (
    add_noise,
    compute_distance,
    compute_gvts_features,
    concatenate_at_equal_rms,
    draw_white_noise,
    get_cli_error,
    write_wav_scp,
)

import gvts
from gvts.model.clean_model import load_shipped_model
from gvts.model.network import Network


def run_stream(samples, sizes, rate=16000, **options):
    stream = gvts.Stream(rate, **options)
    cuts = np.cumsum(sizes)
    return np.concatenate([*map(stream.accept, np.split(samples, cuts[cuts < len(samples)])), stream.finish()])


@pytest.mark.parametrize(
    ("rate", "options"),
    [
        (16000, {"output": "mfcc"}),
        (16000, {"output": "audio"}),
        (16000, {"output": "fbank", "snip_edges": False, "frame_shift": 7.0, "frame_length": 40.0}),
        (16000, {"output": "gmfcc", "frame_shift": 30.0, "frame_length": 20.0, "snip_edges": False}),
        (8000, {"output": "plp"}),
        (22050, {"output": "audio"}),
    ],
    ids=str,
)
def test_output_does_not_depend_on_chunk_sizes(rate, options, samples):
    rng = np.random.default_rng(rate)
    for length in (len(samples), *rng.integers(1000, 3000, 3)):
        noisy = add_noise(samples)[-length:] / 32768
        if options["output"] == "audio":
            whole = gvts.enhance(noisy, rate, live=True)
            tolerance = 0.1 / 32768
        else:
            whole = gvts.compensate(noisy, rate, live=True, **options)
            tolerance = 2e-3
        for sizes in (np.ones(min(length, 3000), int), rng.integers(0, 700, 200), rng.geometric(1e-4, 9)):
            np.testing.assert_allclose(run_stream(noisy, sizes, rate, **options), whole, atol=tolerance)


@pytest.mark.parametrize("options", [{}, {"snip_edges": False, "frame_length": 50.0}, {"frame_shift": 40.0}], ids=str)
def test_with_a_gain_of_one_a_stream_gives_the_plain_features(options, samples, monkeypatch):
    monkeypatch.setattr(Network, "compute_gains", lambda _, log_bands, memory: (0 * log_bands, memory))
    for length in (900, 1234, 16000):
        actual = run_stream(samples[:length], [100] * 200, output="mfcc", seed="id", dereverberate=False, **options)
        np.testing.assert_allclose(actual, gvts.compute_mfcc(samples[:length], 16000, seed="id", **options), atol=2e-3)


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_latency_is_at_most_80_ms(rate, samples):
    """What has come out cannot depend on what has not gone in."""
    audio = gvts.Stream(rate, output="audio")
    frames = gvts.Stream(rate, output="mfcc")
    input_count = output_count = frame_count = 0
    for chunk in np.array_split(samples[:12000], 1500):
        input_count += len(chunk)
        output_count += len(audio.accept(chunk))
        frame_count += len(frames.accept(chunk))
        assert input_count - output_count <= 0.08 * rate and input_count - frame_count * (rate // 100) <= 0.08 * rate


def test_stream_tracks_changing_noise_in_constant_memory(held_out):
    speech = np.resize(concatenate_at_equal_rms(held_out), 320000)
    stream = gvts.Stream(16000, output="fbank")
    clean = gvts.compute_fbank(speech, 16000)
    sizes = []
    frame_count = 0
    tracemalloc.start()
    for index in range(12):
        noise = (
            draw_white_noise(speech, 10)
            if index % 2
            else np.convolve(draw_white_noise(speech, 5), np.ones(4) / 2, "same")
        )
        actual = np.vstack([stream.accept(chunk / 32768) for chunk in np.split(speech + noise, 40)])
        actual, frame_count = (
            actual[2000 * index - frame_count :],
            frame_count + len(actual),
        )  # The first belong to the round before.
        plain = gvts.compute_fbank(speech + noise, 16000, full_scale=32768)
        assert compute_distance(actual[200:1900], clean[200:1900]) < 0.8 * compute_distance(
            plain[200:1900], clean[200:1900]
        )
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] < sizes[1] + 100000


def test_command_gives_what_a_stream_would(samples):
    noisy = add_noise(samples)
    actual = compute_gvts_features("compensate", "--live", "--output=mfcc", write_wav_scp({"u": noisy}))["u"]
    np.testing.assert_allclose(actual, run_stream(noisy, [320] * 200, output="mfcc", seed="u"), atol=2e-3)


def test_pipe_produces_output_before_end_of_input(samples):
    noisy = add_noise(samples)[:16000]
    line = [sys.executable, "-m", "gvts", "enhance", "--live", "-", "-"]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(noisy.tobytes()[:4001])
        assert select.select([process.stdout], [], [], 120)[0]
        early = os.read(process.stdout.fileno(), 4000)
        rest = process.communicate(noisy.tobytes()[4001:])[0]
    assert early and not process.returncode
    np.testing.assert_allclose(np.frombuffer(early + rest, "<i2"), gvts.enhance(noisy, 16000, live=True), atol=1)


@pytest.mark.parametrize("output", ["audio", "gmfcc", "mfcc", "fbank", "plp"])
@pytest.mark.parametrize("length", [0, 1, 399])
def test_stream_may_end_at_once(output, length, samples):
    assert len(run_stream(samples[:length], [1], output=output)) == (length if output == "audio" else 0)


def test_invalid_usage_is_refused(samples, wav_scp):
    finished = gvts.Stream(16000)
    finished.finish()
    for cause, misuse in {
        "is finished": lambda: finished.accept(samples),
        "needs whole utterances": lambda: gvts.Stream(16000, load_shipped_model()),
        "--gmn needs the whole utterance": lambda: gvts.Stream(16000, gmn=True),
        "is not resampled": lambda: gvts.Stream(48000, allow_downsample=True),
        "NaN": lambda: gvts.Stream(16000).accept(np.full(1, np.nan)),
    }.items():
        with pytest.raises(gvts.GvtsError, match=cause):
            misuse()
    assert "--live is for --method=network" in get_cli_error(
        "compensate", "--live", "--method=gvts1", wav_scp, "ark:out"
    )


@pytest.mark.parametrize("output", ["mfcc", "audio"])
def test_deep_copy_has_its_own_state(output, held_out):
    stream = gvts.Stream(16000, output=output)
    stream.accept(held_out[0])
    duplicate = copy.deepcopy(stream)
    np.testing.assert_array_equal(stream.accept(held_out[1]), duplicate.accept(held_out[1]))


@pytest.mark.parametrize(
    ("full_scale", "dtype", "options"),
    [(1, np.float32, {}), (2**31, np.int32, {"full_scale": 2**31}), (32768, float, {"full_scale": 32768})],
)
def test_stream_gives_the_same_output_at_the_same_time_on_any_scale(full_scale, dtype, options, samples):
    """It opens with loud white noise, which a guess at the scale would take for dither."""
    noisy = np.r_[np.random.default_rng(0).normal(0, 3600, 4000).astype(np.int16), add_noise(samples)[:8000]]
    factor = full_scale / 32768
    for output, unit, tolerance in (("mfcc", 1, 2e-3), ("audio", factor, 1)):
        stream = gvts.Stream(16000, output=output, **options)
        reference = gvts.Stream(16000, output=output)
        for chunk in np.array_split(noisy, 36):
            actual = stream.accept((chunk * factor).astype(dtype)) / unit
            expected = reference.accept(chunk)
            np.testing.assert_allclose(actual, expected, atol=tolerance)
