"""The shipped network, and its gains under any settings: against Kaldi's features and known noise and rooms."""

import pickle
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from scipy import fft, signal
from support import (
    add_noise,
    add_reverberation,
    assert_tables_close,
    compute_distance,
    compute_gvts_features,
    compute_kaldi_features,
    concatenate_at_equal_rms,
    draw_white_noise,
    read_ark,
    run_shell,
    write_wav_scp,
)

import gvts
from gvts.audio.scale import round_to_int16
from gvts.features.bands import get_band_analyser
from gvts.features.mel import compute_band_edges
from gvts.features.settings import FbankSettings
from gvts.model.clean_model import load_shipped_model
from gvts.model.network import Network

HIRES = "--use-energy=false --num-mel-bins=40 --num-ceps=40 --low-freq=20 --high-freq=-400"


def compute_enhanced_bands(samples, rate=16000, **options):
    return gvts.compensate(samples, rate, output="fbank", full_scale=32768, **options)


def compute_distance_ratio(held_out, degrade, rate=16000, **options):
    """The enhanced distance from the clean bands, over the plain distance."""
    plain = enhanced = 0
    for samples in held_out:
        clean, degraded = (signal.resample_poly(1.0 * x, rate, 16000) for x in (samples, degrade(samples)))
        target = gvts.compute_fbank(clean, rate, full_scale=32768, **options)
        plain += compute_distance(gvts.compute_fbank(degraded, rate, full_scale=32768, **options), target)
        enhanced += compute_distance(compute_enhanced_bands(degraded, rate, **options), target)
    return enhanced / plain


@pytest.mark.parametrize(
    ("tool", "options"),
    [
        ("mfcc", ""),
        ("mfcc", HIRES),
        ("mfcc", "--frame-length=32 --frame-shift=8 --snip-edges=false --raw-energy=false --htk-compat=true"),
        ("fbank", "--num-mel-bins=80 --use-energy=true"),
        ("fbank", "--use-power=false --round-to-power-of-two=false --vtln-warp=1.1"),
        ("plp", ""),
    ],
)
def test_with_a_gain_of_one_the_features_are_kaldis(tool, options, wav_scp, monkeypatch):
    monkeypatch.setattr(Network, "compute_gains", lambda _, log_bands: (0 * log_bands, []))
    actual = compute_gvts_features("compensate", f"--output={tool}", "--dither=0", *options.split(), "base-4", wav_scp)
    assert_tables_close(actual, compute_kaldi_features(f"compute-{tool}-feats --dither=0 {options} {wav_scp}"), 0.01)


@pytest.mark.parametrize(
    "options",
    [{}, {"use_power": False}, {"spectrum": "lp-ml"}, {"frame_shift": 7.0, "frame_length": 40.0, "snip_edges": False}],
    ids=str,
)
def test_gains_match_an_equivalent_filter(options, monkeypatch):
    """A known filter and a known envelope, on white noise."""
    noise = np.random.default_rng(0).normal(0, 1000, 32000)
    settings = FbankSettings(**options)
    network = load_shipped_model().network
    taps = [1, 0.6]
    envelope = np.exp(np.sin(np.arange(32000) / 1500))
    response = np.abs(signal.freqz(taps, 1, compute_band_edges(network.analysis)[1:-1], fs=16000)[1])
    log_gains = 2 * np.log(np.outer(envelope[200:-199:160], response), dtype=np.float32)
    monkeypatch.setattr(Network, "compute_gains", lambda *_: (log_gains, []))
    actual = compute_enhanced_bands(noise, strength=1, dereverberate=False, use_energy=True, **options)
    power, energy = get_band_analyser(settings).analyse_utterance(signal.lfilter(taps, 1, noise) * envelope)
    assert np.abs(actual[:, 1:] - np.log(power))[3:-3].mean() < 0.1
    assert np.abs(actual[:, 0] - np.log(energy))[3:-3].mean() < 0.1


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 22050, 44100, 48000])
def test_noise_is_removed_at_any_rate(rate, held_out):
    assert compute_distance_ratio(held_out, add_noise, rate, num_mel_bins=40, high_freq=min(rate / 2, 8000) - 400) < 0.7


def test_reverberation_is_removed(held_out):
    assert compute_distance_ratio(held_out, add_reverberation) < 0.8


@pytest.mark.parametrize("rate", [8000, 22050, 48000])
def test_network_input_matches_resampled_audio(rate, samples, monkeypatch):
    inputs = []
    audio = signal.resample_poly(10.0 * add_noise(samples[:8000]), rate, 16000)
    monkeypatch.setattr(Network, "compute_gains", lambda _, log_bands: (inputs.append(log_bands) or 0 * log_bands, []))
    compute_enhanced_bands(audio, rate)
    compute_enhanced_bands(signal.resample(audio, 8000), 16000)
    errors = inputs[0][2:20] - inputs[1][2:20]
    # Above 4 kHz, audio at 8 kHz has only dither, which matches on average.
    assert np.abs(errors[:, 1:34]).mean() < 0.1 and np.abs(errors[:, 38:].mean()) < 0.15


def test_output_does_not_choose_the_method(samples):
    noisy = add_noise(samples)
    shape = {"cepstral_lifter": 0, "use_energy": False}
    expected = fft.dct(compute_enhanced_bands(noisy), norm="ortho")[:, :13]
    np.testing.assert_allclose(gvts.compensate(noisy, 16000, output="mfcc", **shape), expected, atol=1e-3)
    np.testing.assert_allclose(gvts.compensate(noisy, 16000, alpha=0, gmn=False, **shape), expected, atol=1e-3)


@pytest.mark.real_speech
def test_clean_speech_is_preserved(held_out):
    """By the network. Dereverberation has its own tests."""
    changes = [
        np.abs(compute_enhanced_bands(samples, dereverberate=False) - gvts.compute_fbank(samples, 16000)).mean()
        for samples in held_out
    ]
    assert np.median(changes) < 0.1  # 1 is 4.3 dB.


def test_level_is_kept(held_out):
    for samples in held_out:
        clean = gvts.compute_mfcc(samples, 16000)[:, 0]
        is_speech = clean > np.percentile(clean, 70)
        quiet, loud = (
            gvts.compensate(gain * add_noise(samples), 16000, output="mfcc", full_scale=32768)[:, 0]
            for gain in (1.0, 4.0)
        )
        assert abs(np.median((quiet - clean)[is_speech])) < 0.5
        assert np.median(loud - quiet) == pytest.approx(np.log(16), abs=0.1)


@pytest.mark.parametrize("model", ["base-3", "live-2", "fast-1"])
def test_quiet_talker_is_kept_beside_a_loud_one(model, held_out):
    losses_db = []
    for loud, quiet in pairwise(samples * (300 / samples.std()) for samples in held_out):
        clean = np.concatenate([loud * 10 ** (18 / 20), quiet])
        enhanced = gvts.enhance(
            clean + np.random.default_rng(0).normal(0, 17, len(clean)), 16000, model, full_scale=32768
        )
        losses_db.append(20 * np.log10(quiet.std() / enhanced[len(loud) :].std()))
    assert np.mean(losses_db) < 2


def test_kaldis_vad_finds_the_speech_again(held_out):
    def detect_speech(*words):
        compute_gvts_features(*words)
        run_shell("compute-vad --vad-energy-threshold=5.5 ark:ours.ark ark:vad.ark")
        return np.concatenate(list(read_ark("vad.ark").values()))

    clean = write_wav_scp({f"u{n}": np.pad(x, 4000, "reflect") for n, x in enumerate(held_out)}, directory="clean")
    noisy = {f"u{n}": round_to_int16(add_noise(np.pad(x, 4000, "reflect"))) for n, x in enumerate(held_out)}
    noisy = write_wav_scp(noisy, directory="noisy")
    truth = detect_speech("compute-mfcc", clean)
    plain = detect_speech("compute-mfcc", noisy)
    enhanced = detect_speech("compensate", "--output=mfcc", noisy)
    assert np.mean(enhanced != truth) < 0.6 * np.mean(plain != truth)


EDITS = {
    "one frame later": (1, lambda x: np.r_[x[:160], x]),
    "padding": (100, lambda x: np.pad(x, 16000)),
    "a beep": (30, lambda x: np.r_[np.abs(x).max() * np.sin(0.4 * np.arange(4800)), x]),
    "long pauses": (600, lambda x: np.r_[np.resize(x[:4000], 96000), x, np.resize(x[:4000], 96000)]),
    "an offset": (0, lambda x: x + 3000),
}


@pytest.mark.real_speech
@pytest.mark.parametrize(("model", "tolerance"), [("base-2", 0.1), ("base-3", 0.15)])
@pytest.mark.parametrize("edit", EDITS)
def test_edits_do_not_change_speech_frames(edit, model, tolerance, held_out):
    """On gMFCCs, whose GMN must leave the pauses out. Among long pauses, base-3 leaves 4 dB more noise, base-2 2 dB."""
    delay, change = EDITS[edit]
    moved = []
    scales = []
    for samples in held_out:
        noisy = np.r_[draw_white_noise(samples, 10)[-4000:], add_noise(samples)]
        before = gvts.compensate(noisy, 16000, model, gmn=True, full_scale=32768)[30:-10]
        after = gvts.compensate(change(noisy), 16000, model, gmn=True, full_scale=32768)[delay + 30 :][: len(before)]
        moved.append(compute_distance(after, before) / before.std(axis=0).mean())
        scales.append(after.std(axis=0).mean() / before.std(axis=0).mean())
    assert np.mean(moved) < 0.3 and np.mean(scales) == pytest.approx(1, abs=tolerance)


def test_pure_noise_is_attenuated(held_out):
    for noise in (draw_white_noise(samples, 10) for samples in held_out):
        assert (
            np.percentile(compute_enhanced_bands(noise).mean(axis=1), 95)
            < gvts.compute_fbank(noise, 16000, full_scale=32768).mean() - 1
        )


def test_long_recording_is_cleaned_throughout(held_out):
    minute = np.resize(concatenate_at_equal_rms(held_out), 960000)
    noisy = np.concatenate([add_noise(minute, snr) for snr in (20, 5)])
    versions = (
        compute_enhanced_bands(noisy),
        gvts.compute_fbank(noisy, 16000),
        gvts.compute_fbank(np.tile(minute, 2), 16000),
    )
    for enhanced, plain, clean in zip(*(np.array_split(version, 12) for version in versions), strict=True):
        assert compute_distance(enhanced, clean) < 0.85 * compute_distance(plain, clean)


def test_chunk_boundaries_are_continuous(monkeypatch):
    """A stand-in whose gain is each frame's own level shows any frame out of place."""
    monkeypatch.setattr(Network, "compute_gains", lambda _, log_bands: (0 * log_bands - log_bands[:, -1:], []))
    noise = np.random.default_rng(0).normal(0, 100, 16000 * 70) * np.repeat(np.tile([1, 9, 3, 20], 1750), 160)
    assert np.ptp(compute_enhanced_bands(noise, strength=1, num_mel_bins=48)[:, -1]) < 1e-3


def test_frames_may_be_shorter_than_those_of_the_network(samples):
    assert compute_enhanced_bands(samples[8000:8200], frame_length=10, num_mel_bins=10).shape == (1, 10)


def test_loaded_model_can_be_pickled(samples):
    expected = gvts.compensate(samples, 16000)
    copy = pickle.loads(pickle.dumps(load_shipped_model()))
    np.testing.assert_array_equal(gvts.compensate(samples, 16000, copy), expected)


@pytest.mark.parametrize(("output", "config"), [("mfcc", HIRES), ("fbank", "--num-mel-bins=80")])
def test_drop_in_needs_no_model(output, config, samples):
    audio = write_wav_scp({"u": samples}, directory="data")
    Path("conf").mkdir()
    Path("conf/mfcc.conf").write_text("--num-ceps=7\n")
    Path(f"conf/{output}.conf").write_text(config.replace(" ", "\n"))
    run_shell(f"make_gmfcc.sh --output {output} --compress false data")
    actual = compute_kaldi_features("copy-feats scp:data/feats.scp")
    assert actual["u"].shape == compute_kaldi_features(f"compute-{output}-feats {config} {audio}")["u"].shape
    assert_tables_close(actual, compute_gvts_features("compensate", f"--output={output}", *config.split(), audio))
