"""Kaldi's own programs are the truth for features, resampling and segments."""

import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly
from support import (
    assert_tables_close,
    compute_gvts_features,
    compute_kaldi_features,
    run_cli_successfully,
    run_shell,
    write_wav_scp,
)

SHARED = [
    "",
    "--snip-edges=false",
    "--window-type=hamming --preemphasis-coefficient=0",
    "--window-type=hanning --remove-dc-offset=false",
    "--window-type=rectangular --use-energy=true --raw-energy=false",
    "--window-type=blackman --blackman-coeff=0.4",
    "--window-type=sine --use-energy=true --energy-floor=1e5",
    "--round-to-power-of-two=false",
    "--frame-length=32 --frame-shift=7.5 --snip-edges=false",
    "--frame-length=16 --frame-shift=20",
    "--frame-length=16 --frame-shift=20 --snip-edges=false",
    "--num-mel-bins=30 --low-freq=100 --high-freq=-400",
    "--vtln-warp=0.9",
    "--vtln-warp=1.15 --vtln-low=200 --vtln-high=3000",
    "--htk-compat=true --use-energy=false",
    "--htk-compat --use-energy=true --subtract-mean",
]
CASES = [
    *((tool, options) for tool in ("fbank", "mfcc", "plp") for options in SHARED),
    ("fbank", "--use-power=false"),
    ("fbank", "--use-power=false --round-to-power-of-two=false"),
    ("mfcc", "--num-ceps=23 --cepstral-lifter=0 --use-energy=false"),
    ("plp", "--lpc-order=15 --num-ceps=9 --compress-factor=0.4 --cepstral-scale=10 --use-energy=false"),
]


def assert_parity(tool, options, rspecifier, tolerance=0.01):
    expected = compute_kaldi_features(f"compute-{tool}-feats --dither=0 {options} '{rspecifier}'")
    assert_tables_close(
        compute_gvts_features(f"compute-{tool}", "--dither=0", *options.split(), rspecifier), expected, tolerance
    )


@pytest.fixture
def narrowband(corpora, held_out):
    if corpora:
        files = sorted(corpora.glob("fsdd/recordings/*_0.wav"))[::7]
        return write_wav_scp({file.stem: soundfile.read(file, dtype="int16")[0] for file in files}, 8000, "8k")
    return write_wav_scp({"u": resample_poly(held_out[0] / 32768, 1, 2)}, 8000, "8k")


@pytest.mark.parametrize(("tool", "options"), CASES)
def test_features_match_at_both_rates(tool, options, wav_scp, narrowband):
    assert_parity(tool, options, wav_scp)
    assert_parity(tool, f"{options} --sample-frequency=8000", narrowband)


def test_linear_filter_banks_match(wav_scp):
    expected = compute_kaldi_features(f"compute-fbank-feats --dither=0 --use-log-fbank=false {wav_scp}")
    actual = compute_gvts_features("compute-fbank", "--dither=0", "--use-log-fbank=false", wav_scp)
    np.testing.assert_allclose(actual["u0"], expected["u0"], rtol=0.002)


@pytest.mark.parametrize("tool", ["mfcc", "fbank", "plp"])
def test_every_option_of_kaldi_exists_with_its_default(tool):
    def parse_defaults(line, pattern):
        return dict(re.findall(pattern, run_shell(f"{line} --help 2>&1").stdout, re.MULTILINE))

    reference = parse_defaults(f"compute-{tool}-feats", r'^  (--[\w-]+) .*default = "?([^"]*?)"?\)$')
    actual = parse_defaults(f"gvts compute-{tool}", r"^  (--[\w-]+)=(\S*)")
    del reference["--help"], reference["--config"]
    assert len(reference) > 25 and reference.items() <= actual.items()


@pytest.mark.parametrize("options", ["", "--snip-edges=false"])
def test_long_recordings_match_kaldi(options, training):
    assert_parity("mfcc", options, write_wav_scp({"long": np.concatenate(training[:40])}))


@pytest.mark.parametrize("length", [80, 150, 399, 400, 561])
def test_mirrored_edges_match_kaldi(length, samples):
    assert_parity("fbank", "--snip-edges=false", write_wav_scp({"u": samples[8000 : 8000 + length]}))


@pytest.mark.parametrize(("rate", "options"), [(44100, "--allow-downsample"), (8000, "--allow-upsample")])
def test_resampling_matches_kaldi(rate, options, samples):
    assert_parity("fbank", options, write_wav_scp({"u": samples}, rate))


def test_dither_has_kaldis_level():
    silence = write_wav_scp({"u": np.zeros(160000, np.int16)})
    expected = compute_kaldi_features(f"compute-fbank-feats --dither=2 {silence}")["u"]
    actual = compute_gvts_features("compute-fbank", "--dither=2", silence)["u"]
    np.testing.assert_allclose(actual.mean(axis=0), expected.mean(axis=0), atol=0.15)


def test_digital_silence_matches_kaldi(samples):
    padded = write_wav_scp({"u": np.pad(samples, 2000)})
    assert_parity("mfcc", "", padded)


def test_speaker_warps_match_kaldi(wav_scp):
    Path("utt2spk").write_text("u0 a\nu1 a\nu2 b\n")
    Path("warps").write_text("a 0.92\nb 1.1\n")
    assert_parity("mfcc", "--utt2spk=ark:utt2spk --vtln-map=ark:warps", wav_scp)


@pytest.mark.parametrize("options", ["", "--channel=1"])
def test_channel_selection_matches_kaldi(options, samples):
    assert_parity("mfcc", options, write_wav_scp({"u": np.column_stack([samples, samples[::-1]])}))


def test_segments_match_kaldi(wav_scp, held_out):
    past_the_end = len(held_out[1]) / 16000 + 0.2
    Path("segments").write_text(f"a u0 0.10004 0.9\nb u1 0.5 {past_the_end}\nc u0 0.33337 -1\nd u2 0 1.00497 0\n")
    expected = compute_kaldi_features(
        f"extract-segments {wav_scp} segments ark:- | compute-mfcc-feats --dither=0 ark:-"
    )
    assert_tables_close(
        compute_gvts_features("compute-mfcc", "--dither=0", "--segments=segments", wav_scp), expected, 0.01
    )


def test_wave_archives_match_kaldi(wav_scp):
    run_shell(f"wav-copy {wav_scp} ark,scp:audio.ark,audio.scp")
    for rspecifier in ("ark:audio.ark", "scp:audio.scp", "ark:cat audio.ark |"):
        assert_parity("mfcc", "", rspecifier)


@pytest.mark.parametrize("tool", ["mfcc", "fbank"])
def test_htk_output_matches_kaldi(tool, wav_scp):
    Path("targets").write_text("u0 0.htk\nu1 1.htk\nu2 2.htk\n")
    run_shell(f"compute-{tool}-feats --dither=0 --output-format=htk {wav_scp} scp:targets")
    expected = Path("1.htk").read_bytes()
    run_cli_successfully(f"compute-{tool}", "--dither=0", "--output-format=htk", wav_scp, "scp:targets")
    actual = Path("1.htk").read_bytes()
    assert actual[:10] == expected[:10] and actual[11] & 0o77 == expected[11] & 0o77
    np.testing.assert_allclose(np.frombuffer(actual[12:], ">f4"), np.frombuffer(expected[12:], ">f4"), atol=0.01)
