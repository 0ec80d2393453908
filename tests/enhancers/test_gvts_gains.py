"""gVTS for other bands than its GMM's, for audio, and with one channel for a speaker."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy import signal
from support import (
    add_noise,
    compute_distance,
    compute_gvts_features,
    get_cli_error,
    read_ark,
    run_cli_successfully,
    write_wav_scp,
)

import gvts
from gvts.audio.scale import round_to_int16
from gvts.features.mel import compute_band_edges
from gvts.features.settings import BandSettings

HIRES = {"num_mel_bins": 40, "num_ceps": 40, "low_freq": 20, "high_freq": -400, "use_energy": False}
# Without a lifter, distances between cepstra are those between bands.
HIRES["cepstral_lifter"] = 0


@pytest.mark.parametrize("method", ["gvts1", "gvts2"])
@pytest.mark.parametrize(("output", "options"), [("mfcc", HIRES), ("fbank", {"num_mel_bins": 80})])
def test_other_bands_move_towards_the_clean_ones(method, output, options, held_out):
    compute_plain = getattr(gvts, f"compute_{output}")
    distances = []
    for clean in held_out:
        noisy = add_noise(clean)
        enhanced = gvts.compensate(noisy, 16000, method=method, output=output, **options)
        reference = compute_plain(clean, 16000, **options)
        distances.append(
            [compute_distance(features, reference) for features in (enhanced, compute_plain(noisy, 16000, **options))]
        )
    enhanced_distance, noisy_distance = np.mean(distances, axis=0)
    assert enhanced_distance < 0.8 * noisy_distance


def test_gains_give_nearly_the_papers_bands(samples):
    """A shift of 1 Hz is enough to select the gains."""
    noisy = add_noise(samples)
    direct, by_gains = (
        gvts.compensate(noisy, 16000, method="gvts1", output="fbank", low_freq=edge) for edge in (20, 21)
    )
    assert 0 < compute_distance(by_gains, direct) < 0.3 * compute_distance(gvts.compute_fbank(noisy, 16000), direct)


@pytest.mark.parametrize("method", ["gvts1", "gvts2"])
def test_audio_loses_noise(method, samples):
    noisy = add_noise(samples, 5)
    soundfile.write("noisy.wav", noisy, 16000)
    run_cli_successfully("enhance", f"--method={method}", "noisy.wav", "clean.wav")
    enhanced = soundfile.read("clean.wav", dtype="int16")[0]
    np.testing.assert_allclose(enhanced, gvts.enhance(noisy, 16000, method=method), atol=1)
    assert np.std(enhanced - samples.astype(float)) < 0.8 * np.std(noisy - samples.astype(float))


@pytest.fixture
def speaker(speech):
    """Short utterances of one speaker, as recorded and through a known filter"""
    name = speech["dev"][0].speaker
    clean = [utterance.samples for utterance in speech["dev"] if utterance.speaker == name][:8]
    filtered = [round_to_int16(signal.lfilter([0.5, 0.3], [1], samples)) for samples in clean]
    keys = [f"u{index}" for index in range(len(clean))]
    Path("spk2utt").write_text(f"{name} {' '.join(keys)}\n")
    return [
        write_wav_scp(dict(zip(keys, audio, strict=True)), directory=name)
        for name, audio in (("a", clean), ("b", filtered))
    ]


def test_speakers_utterances_share_the_true_channel(speaker):
    channels = []
    for wav_scp in speaker:
        compute_gvts_features(
            "compensate", "--method=gvts2", "--spk2utt=ark:spk2utt", "--write-channel=ark:h.ark", wav_scp
        )
        first, *others = read_ark("h.ark").values()
        assert others and all(np.array_equal(first, other) for other in others)
        channels.append(np.log(first.ravel()))
    response = signal.freqz([0.5, 0.3], worN=compute_band_edges(BandSettings())[1:-1], fs=16000)[1]
    np.testing.assert_allclose(channels[1] - channels[0], 2 * np.log(np.abs(response)), atol=0.5)


def test_speaker_of_one_utterance_gets_the_papers_channel(wav_scp):
    Path("spk2utt").write_text("a u0\nb u1\nc u2\n")
    compute_gvts_features("compensate", "--method=gvts2", "--spk2utt=ark:spk2utt", "--write-channel=ark:a.ark", wav_scp)
    compute_gvts_features("compensate", "--method=gvts2", "--write-channel=ark:b.ark", wav_scp)
    np.testing.assert_allclose(list(read_ark("a.ark").values()), list(read_ark("b.ark").values()), rtol=1e-3)


@pytest.mark.parametrize(("option", "content"), [("spk2utt", "a u0 u1 u2\n"), ("vtln-map", "u0 1\nu1 1\nu2 1\n")])
def test_output_does_not_replace_a_side_table(option, content, wav_scp):
    Path("table").write_text(content)
    message = get_cli_error("compensate", "--method=gvts2", f"--{option}=ark:table", wav_scp, "ark:table")
    assert "both an input and an output" in message and Path("table").read_text() == content


@pytest.mark.parametrize(
    ("spk2utt", "method", "cause"),
    [
        ("a u0 u1", "gvts2", "utterance u2 is not in --spk2utt"),
        ("a u0 u1 u2 u3", "gvts2", "only some utterances of speaker a; it lacks u3"),
        ("a u0 u1 u2", "gvts1", "--spk2utt is for --method=gvts2"),
    ],
)
def test_unusable_speaker_lists_are_refused(spk2utt, method, cause, wav_scp):
    Path("spk2utt").write_text(spk2utt)
    assert cause in get_cli_error("compensate", f"--method={method}", "--spk2utt=ark:spk2utt", wav_scp, "ark:out.ark")
