"""`gvts enhance`, and `gvts.enhance`: what is removed, and all that must be kept."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy import signal
from support import (
    ROOT,
    add_noise,
    assert_tables_close,
    compute_kaldi_features,
    draw_white_noise,
    get_cli_error,
    run_cli_successfully,
    write_wav_scp,
)

import gvts
from gvts.model.network import Network


def compute_snr(clean, observed):
    return 10 * np.log10(np.sum(np.square(clean, dtype=float)) / np.sum(np.square(observed - 1.0 * clean)))


@pytest.fixture
def noisy(samples):
    soundfile.write("noisy.wav", noisy := add_noise(samples), 16000)
    return noisy


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_waveform_snr_improves(rate, live, held_out):
    """Any shift in time or level would fail this."""
    gains = []
    for samples in held_out:
        clean, noisy = (signal.resample_poly(1.0 * x, rate, 16000) for x in (samples, add_noise(samples, 0)))
        gains.append(
            compute_snr(clean, gvts.enhance(noisy, rate, live=live, full_scale=32768)) - compute_snr(clean, noisy)
        )
    assert np.mean(gains) > 3


def test_clean_speech_is_preserved(held_out):
    """By the network. Dereverberation changes the phase too, so it has its own tests."""
    assert np.median([compute_snr(x, gvts.enhance(x, 16000, dereverberate=False)) for x in held_out]) > 25


@pytest.mark.parametrize("rate", [11025, 16000, 48000])
def test_zero_reduction_is_the_identity(rate):
    for length in (0, 1, 159, 160, 401, 5000, 600000):
        samples = np.random.default_rng(length).integers(-32768, 32768, length, np.int16)
        np.testing.assert_array_equal(gvts.enhance(samples, rate, max_reduction=0), samples)


@pytest.mark.parametrize(("limit", "fast"), [(6, 3), (18, 9), (40, 31)])
def test_limit_is_shared_by_fast_gains_and_a_steady_filter(limit, fast, monkeypatch):
    """A stand-in removes all above 2 kHz, or everything. The steady filter follows only the first."""
    noise = np.random.default_rng(0).normal(0, 1000, 48000)

    def measure_reduction(first_band):
        gains = np.where(np.arange(48) < first_band, 0, -30).astype(np.float32)
        monkeypatch.setattr(Network, "compute_gains", lambda _, log_bands: (0 * log_bands + gains, []))
        hertz, (before, after) = signal.welch(
            np.array([noise, gvts.enhance(noise, 16000, "base-4", strength=1, max_reduction=limit, full_scale=32768)]),
            16000,
        )
        return [10 * np.log10(before[part].sum() / after[part].sum()) for part in (hertz < 600, hertz > 5000)]

    np.testing.assert_allclose(measure_reduction(26), [0, limit], atol=0.3)
    np.testing.assert_allclose(measure_reduction(0), [fast, fast], atol=0.3)


@pytest.mark.parametrize("live", [False, True])
def test_speech_after_long_noise_keeps_its_level(live, held_out):
    changes = []
    for samples in held_out[:4]:
        delayed = np.r_[np.resize(draw_white_noise(samples, 15), 320000), add_noise(samples, 15)]
        changes.append(
            20 * np.log10(gvts.enhance(delayed, 16000, live=live, full_scale=32768)[320000:].std() / samples.std())
        )
    assert abs(np.mean(changes)) < 1.5


@pytest.mark.parametrize(
    ("scale", "kind"), [(1 / 32768, np.float32), (1, np.float64), (65536, np.int32), (1e-3, float)]
)
def test_arrays_keep_their_scale_and_type(scale, kind, noisy):
    actual = gvts.enhance((noisy * float(scale)).astype(kind), 16000, full_scale=32768 * scale)
    assert actual.dtype == kind and compute_snr(gvts.enhance(noisy, 16000), actual / scale) > 30


@pytest.mark.parametrize(("name", "subtype"), [("a.wav", "PCM_24"), ("a.WAV", "FLOAT"), ("a.flac", "PCM_16")])
def test_file_keeps_its_encoding_and_channels(name, subtype, noisy):
    soundfile.write(name, np.c_[noisy, 0 * noisy, noisy[::-1]] / 32768, 22050, subtype)
    run_cli_successfully("enhance", name, target := f"clean-{name}")
    actual, rate = soundfile.read(target)
    assert (rate, soundfile.info(target).subtype, actual.shape) == (22050, subtype, (len(noisy), 3))
    np.testing.assert_allclose(actual[:, 0] * 32768, gvts.enhance(noisy, 22050), atol=1)
    assert not actual[:, 1].any()


def test_long_file_uses_constant_memory(noisy):
    peaks = []
    for minutes in (2, 8):
        soundfile.write("long.flac", long := np.resize(noisy, minutes * 960000), 16000)
        tracemalloc.start()
        run_cli_successfully("enhance", "--overwrite", "long.flac", "clean.wav")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
    np.testing.assert_allclose(soundfile.read("clean.wav", dtype="int16")[0], gvts.enhance(long, 16000), atol=1)
    Path("cut.wav").write_bytes(Path("clean.wav").read_bytes()[:100000])
    assert "truncated" in get_cli_error("enhance", "cut.wav", "out.wav") and not Path("out.wav").exists()


def test_clipping_is_named(samples):
    loud = np.clip(add_noise(samples) * 300.0, -32768, 32767).astype(np.int16)
    soundfile.write("loud.wav", loud, 16000)
    assert "samples were clipped" in run_cli_successfully("enhance", "loud.wav", "out.wav")
    with pytest.warns(UserWarning, match="clipped"):
        gvts.enhance(loud, 16000)


def test_kaldi_reads_a_pipe_an_archive_and_a_data_directory(noisy):
    run_cli_successfully("enhance", "--plot=bands.png", "noisy.wav", "clean.wav")
    assert Path("bands.png").read_bytes().startswith(b"\x89PNG")
    Path("data").mkdir()
    lists = {
        "wav.scp": "../r cat noisy.wav |",
        "segments": "s ../r 0.2 1.2",
        "text": "s YES",
        "feats.scp": "s old.ark:2",
    }
    for name, line in lists.items():
        Path("data", name).write_text(line + "\n")
    run_cli_successfully("enhance", "data", "new")
    assert sorted(path.name for path in Path("new").iterdir()) == ["audio", "segments", "text", "wav.scp"]

    features = "compute-mfcc-feats --dither=0"
    expected = compute_kaldi_features(f"{features} 'scp:echo ../r clean.wav |'")
    Path("piped.scp").write_text("../r gvts enhance - - <noisy.wav |\n")
    for table in ("scp:piped.scp", "'ark:gvts enhance scp:data/wav.scp ark:- |'"):
        assert_tables_close(compute_kaldi_features(f"{features} {table}"), expected)

    # The data directory's segment is enhanced separately, so only its frame count is the same.
    assert compute_kaldi_features(f"{features} scp:new/wav.scp")["../r"].shape == expected["../r"].shape

    run_cli_successfully("enhance", "--segments=data/segments", "scp:data/wav.scp", "cut")
    np.testing.assert_array_equal(soundfile.read("cut/s.wav", dtype="int16")[0], gvts.enhance(noisy[3200:19200], 16000))


def test_directory_keeps_its_file_names(noisy):
    write_wav_scp({"one": noisy}, directory="in/deep")
    Path("in/bad.wav").write_text("not audio")
    assert "bad.wav" in get_cli_error("enhance", "in", "out")
    np.testing.assert_array_equal(soundfile.read("out/deep/one.wav", dtype="int16")[0], gvts.enhance(noisy, 16000))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("noisy.wav noisy.wav", "both an input and an output"),
        ("noisy.wav link.wav", "both an input and an output"),
        ("--plot=noisy.wav noisy.wav out.wav", "must end in one of png"),
        (". .", "both an input and an output"),
        ("scp:list .", "is not empty"),
        ("scp:list scp:list", "could name the input"),
        ("--overwrite scp:list ark:noisy.wav", "both an input and an output"),
        ("noisy.wav out.txt", "must end in .wav"),
        ("noisy.wav ark:out", "so the input must be one"),
        ("absent.wav out.wav", "cannot read absent.wav"),
        ("--sample-frequency=8000 noisy.wav out.wav", "is not for this kind of input"),
        (f"--model={ROOT}/tests/data/format2.gvts noisy.wav out.wav", "has no network"),
    ],
)
def test_invalid_usage_changes_no_file(words, cause, noisy):
    Path("link.wav").symlink_to("noisy.wav")
    Path("list").write_text("u noisy.wav\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in get_cli_error("enhance", *words.split())
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
