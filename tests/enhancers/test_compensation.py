"""What compensation does to speech whose noise and channel are known."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy import fft, signal, special
from support import (
    add_noise,
    compute_distance,
    compute_gvts_features,
    compute_kaldi_features,
    draw_white_noise,
    get_cli_error,
    read_ark,
    run_cli_successfully,
    run_shell,
    write_wav_scp,
)

import gvts
from gvts.features.band_frames import analyse_audio
from gvts.features.mel import compute_band_edges

METHODS = ["hmm", "gvts1", "gvts2"]


def estimate_environment(samples, model, **options):
    return gvts.estimate(samples, 16000, model, full_scale=32768, **options)


def compute_error_ratio(held_out, model, measure, **options):
    """How far noise moves compensated features, over how far it moves plain gMFCCs."""

    def compute_error(extract):
        return np.mean([measure(extract(add_noise(clean)), extract(clean)) for clean in held_out])

    plain = {name: value for name, value in options.items() if name == "use_energy"}
    compensated = compute_error(lambda samples: gvts.compensate(samples, 16000, model, **options))
    return compensated / compute_error(lambda samples: gvts.compute_gmfcc(samples, 16000, **plain))


def test_gmfcc_is_the_dct_of_normalised_genlog_bands(wav_scp):
    power = compute_kaldi_features(f"compute-fbank-feats --dither=0 --use-log-fbank=false {wav_scp}")["u0"]
    for gmn, bands in (("false", power), ("true", power / np.exp(np.log(power).mean(axis=0)))):
        actual = compute_gvts_features(
            "compute-gmfcc", "--dither=0", "--alpha=0.1", "--cepstral-lifter=0", f"--gmn={gmn}", wav_scp
        )
        np.testing.assert_allclose(actual["u0"], fft.dct(special.boxcox(bands, 0.1), norm="ortho")[:, :13], atol=0.005)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"use_energy": True},
        {"method": "hmm"},
        {"method": "hmm", "transitions": False},
        {"method": "gvts1"},
        {"method": "gvts1", "use_energy": True},
        {"method": "gvts1", "estimator": "map"},
        {"method": "gvts1", "phase_variance": True},
        {"method": "gvts2"},
        {"method": "gvts2", "channel_start": "mean", "channel_variance": True},
    ],
    ids=str,
)
def test_noise_is_reduced(options, held_out, model):
    """Noise mostly moves the means, which CMN removes anyway, so less of the gain is left after CMN."""
    assert compute_error_ratio(held_out, model, lambda x, y: np.abs(x - y).mean(), **options) < 0.8
    assert compute_error_ratio(held_out, model, compute_distance, **options) < 0.95


def test_without_its_network_a_model_is_that_of_train_gmm(samples, model):
    expected = gvts.compensate(samples, 16000, replace(model, network=None))
    np.testing.assert_array_equal(gvts.compensate(samples, 16000, model, method="hmm"), expected)


@pytest.mark.parametrize(
    "settings", [{"domain": "bands", "alpha": 0}, {"spectrum": "product"}, {"spectrum": "lp-map"}], ids=str
)
def test_other_models_restore_the_bands(settings, training, held_out):
    model = gvts.train_gmm(training[::3], 16000, num_gauss=32, **settings)
    for samples in held_out[:3]:
        clean, noisy = (analyse_audio(x, 16000, model.settings, "").log_bands for x in (samples, add_noise(samples)))
        restored = estimate_environment(add_noise(samples), model, method="gvts1").speech
        assert np.abs(restored - clean).mean() < 0.5 * np.abs(noisy - clean).mean()


@pytest.mark.parametrize("option", [{"phase_variance": True}, {"channel_variance": True}, {"estimator": "map"}])
def test_each_further_term_takes_effect(option, samples, model):
    with_it, without = (
        estimate_environment(add_noise(samples), model, method="gvts2", **options) for options in (option, {})
    )
    assert 1e-3 < np.abs(with_it.speech - without.speech).mean() < 1


@pytest.mark.parametrize("method", ["gvts1", "gvts2"])
def test_gvts_tends_to_log_vts(method, training, samples):
    def compute_features(alpha):
        model = gvts.train_gmm(training[::5], 16000, alpha=alpha, num_gauss=4, num_iters=8)
        return gvts.compensate(add_noise(samples), 16000, model, method=method)

    log_vts = compute_features(0)
    gaps = [np.abs(compute_features(alpha) - log_vts).mean() for alpha in (1e-2, 1e-3, 1e-5)]
    assert gaps[0] > 5 * gaps[1] > 50 * gaps[2] and gaps[2] < 0.005


@pytest.mark.parametrize("options", [{}, {"method": "gvts2"}, {"method": "gvts2", "channel_start": "mean"}], ids=str)
def test_known_channel_is_recovered(options, held_out, model):
    taps = [0.6, -0.3, 0.1]
    true = 2 * np.log(np.abs(signal.freqz(taps, 1, compute_band_edges(model.settings)[1:-1], fs=16000)[1]))
    # Each speaker has a channel of their own, so it is the change in the estimate that must match.
    changes = [
        estimate_environment(signal.lfilter(taps, 1, 8.0 * samples), model, **options).channel
        - estimate_environment(8.0 * samples, model, **options).channel
        for samples in held_out
    ]
    assert np.ptp(true) > 1.5
    np.testing.assert_allclose(np.mean(changes, axis=0)[0], true, atol=0.3)


def compute_edge_noise(noisy):
    """The paper's own estimate, computed plainly: the GenLog mean of 15 frames at each end, as log power."""
    power = gvts.compute_fbank(noisy, 16000, use_log_fbank=False, full_scale=32768)[np.r_[:15, -15:0]]
    return np.log(special.inv_boxcox(special.boxcox(power, 0.05).mean(axis=0), 0.05))


def get_error_bound(bound, method, edge_error):
    """The paper's methods must meet the bound wherever the paper's estimate does, and never do worse than it."""
    return bound if method == "hmm" else max(bound, abs(edge_error) + 0.1)


def trim_pauses(samples):
    loud = np.flatnonzero(np.abs(samples) > np.abs(samples).max() / 4)
    return samples[loud[0] : loud[-1]]


def test_edge_estimate_leaves_out_speech_that_the_papers_takes_for_noise(held_out):
    """The paper's error here is why `get_error_bound` cannot hold its methods to a fixed bound."""
    paper_errors = []
    errors = []
    for trimmed in map(trim_pauses, held_out[:4]):
        noise = draw_white_noise(trimmed, 15)
        true, log_bands = (gvts.compute_fbank(x, 16000, full_scale=32768) for x in (noise, trimmed + noise))
        paper_errors.append(np.median(compute_edge_noise(trimmed + noise) - true.mean(axis=0)))
        errors.append(np.median(gvts.estimate_edge_noise(log_bands) - true.mean(axis=0)))
    assert np.mean(paper_errors) > 1 and abs(np.mean(errors)) < 0.8 * np.mean(paper_errors)


@pytest.mark.parametrize(("pause", "snr"), [(0, 15), (8000, 30)])
@pytest.mark.parametrize("method", METHODS)
def test_noise_is_found_without_silent_edges_and_despite_padding(method, pause, snr, held_out, model):
    for trimmed in map(trim_pauses, held_out[:4]):
        trimmed = np.insert(trimmed, len(trimmed) // 2, np.zeros(pause))
        noise = draw_white_noise(trimmed, snr)
        true = gvts.compute_fbank(noise, 16000, full_scale=32768).mean(axis=0)
        bound = 0.7 if pause else get_error_bound(0.7, method, np.median(compute_edge_noise(trimmed + noise) - true))
        for noisy in (trimmed + noise, np.pad(trimmed + noise, 8000)):
            assert abs(np.median(estimate_environment(noisy, model, method=method).noise - true)) < bound


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("dither", [0, 1])
def test_padding_does_not_change_speech_frames(method, dither, samples, model):
    noisy = add_noise(samples)
    plain, padded = (
        gvts.compensate(x, 16000, model, dither=dither, method=method) for x in (noisy, np.pad(noisy, 16000))
    )
    assert np.abs(padded[105 : 95 + len(plain)] - plain[5:-5]).mean() < 0.1 * plain.std()


def test_hmm_ignores_the_level(samples, model):
    loud, quiet = (
        gvts.compensate(add_noise(samples) * gain, 16000, model, method="hmm", dither=0, full_scale=32768)
        for gain in (3.0, 0.01)
    )
    np.testing.assert_allclose(loud, quiet, atol=0.05)


def test_hmm_normalises_vocal_tract_length(held_out, model):
    def compute_gap(samples, **options):
        warped = (
            gvts.compensate(samples, 16000, model, method="hmm", vtln_warp=warp, **options) for warp in (0.96, 1.04)
        )
        return compute_distance(*warped)

    assert sum(map(compute_gap, held_out)) < 0.8 * sum(
        compute_gap(samples, normalise_voice=False) for samples in held_out
    )


@pytest.mark.parametrize("method", METHODS)
def test_mfcc_keeps_the_recordings_level(method, samples):
    loud, quiet = (
        gvts.compensate(gain * add_noise(samples), 16000, method=method, output="mfcc", dither=0, full_scale=32768)
        for gain in (2.0, 1.0)
    )
    assert loud[:, 0].max() - quiet[:, 0].max() == pytest.approx(np.log(4), abs=0.3)  # gVTS2 starts from no gain.


@pytest.mark.parametrize("method", METHODS)
def test_long_recording_gets_an_estimate_for_each_chunk(method, held_out, model):
    minute = np.resize(np.concatenate(held_out), 960000).astype(np.float32)
    quiet, loud = (draw_white_noise(minute, snr) for snr in (20, 0))
    minutes = 60 if method == "hmm" else 4
    recording = np.tile(np.concatenate([minute + quiet, minute + loud]).astype(np.float32), minutes // 2)
    actual = estimate_environment(recording, model, method=method)
    levels = [gvts.compute_fbank(noise, 16000, full_scale=32768).mean() for noise in (quiet, loud)]
    assert np.isfinite(actual.speech).all()
    for part, noise, level in zip(
        np.split(recording, 3 * minutes), actual.noise, np.tile(np.repeat(levels, 3), minutes // 2), strict=True
    ):
        assert abs(noise.mean() - level) < get_error_bound(1, method, compute_edge_noise(part).mean() - level)


EDGE_CASES = {
    "silence": lambda x: 0 * x,
    "constant": lambda x: 0 * x + 900,
    "clipped": lambda x: np.clip(x * 100.0, -32768, 32767),
    "very quiet": lambda x: x // 2000,
    "one frame": lambda x: x[8000:8400],
    "three frames": lambda x: x[8000:8720],
    "click": lambda x: 30000 * (np.arange(len(x)) == 5000),
    "tone": lambda x: 20000 * np.sin(np.arange(len(x)) * np.pi / 8),
}


@pytest.mark.parametrize("name", EDGE_CASES)
@pytest.mark.parametrize("dither", [0, 1])
def test_degenerate_audio_gives_finite_bounded_features(name, dither, samples, model):
    audio = EDGE_CASES[name](samples)
    plain = gvts.compute_mfcc, gvts.compute_gmfcc, gvts.compute_plp, gvts.compute_lpcc, gvts.compute_fbank
    results = [extract(audio, 16000, dither=dither, full_scale=32768) for extract in plain]
    for method in ("network", *METHODS):
        for output in ("gmfcc", "mfcc", "fbank", "plp"):
            results.append(
                gvts.compensate(
                    audio, 16000, model, method=method, output=output, dither=dither, use_energy=True, full_scale=32768
                )
            )
    for features in results:
        assert len(features) == (len(audio) - 240) // 160 and np.abs(features).max() < 1000


def test_dc_offset_changes_nothing(samples, model):
    shifted, plain = (
        gvts.compensate(samples + offset, 16000, model, method="hmm", full_scale=32768) for offset in (5000.0, 0.0)
    )
    np.testing.assert_allclose(shifted, plain, atol=0.1)


def test_compensated_energy_is_near_the_clean_energy(samples, model):
    clean, noisy = (gvts.compute_fbank(x, 16000, use_energy=True)[:, 0] for x in (samples, add_noise(samples)))
    actual = gvts.compensate(add_noise(samples), 16000, model, method="gvts1", output="fbank", use_energy=True)
    assert np.abs(actual[:, 0] - clean).mean() < 0.6 * np.abs(noisy - clean).mean()


def test_command_library_and_filter_bank_input_agree(samples, model, model_file):
    noisy = add_noise(samples).round().astype(np.int16)
    audio = write_wav_scp({"u": noisy})
    actual = compute_gvts_features("compensate", "--dither=0", model_file, audio)["u"]
    np.testing.assert_array_equal(actual, gvts.compensate(noisy, 16000, model, dither=0))
    run_shell(f"compute-fbank-feats --dither=0 --use-log-fbank=false {audio} ark:bands.ark")
    actual = compute_gvts_features("compensate", "--input=fbank", model_file, "ark:bands.ark")["u"]
    np.testing.assert_allclose(actual, gvts.compensate(noisy, 16000, model, dither=0, method="hmm"), atol=0.05)


def test_noise_and_channel_are_written(wav_scp, samples, model, model_file):
    compute_gvts_features(
        "compensate", "--dither=0", "--write-noise=ark:n.ark", "--write-channel=ark,t:c.ark", model_file, wav_scp
    )
    expected = estimate_environment(samples, model, dither=0)
    np.testing.assert_allclose(compute_kaldi_features("copy-feats ark:n.ark")["u0"], np.exp(expected.noise), rtol=1e-6)
    np.testing.assert_allclose(
        compute_kaldi_features("copy-feats ark:c.ark")["u0"], np.exp(expected.channel), rtol=1e-6
    )


def test_training_accepts_filter_banks_and_measured_phase(wav_scp, samples):
    run_shell(f"compute-fbank-feats --use-log-fbank=false {wav_scp} ark:bands.ark")
    soundfile.write("echo.wav", samples, 16000)
    phase = "--phase-speech=u0.wav", "--phase-noise=echo.wav"
    assert "iteration 20 of 20" in run_cli_successfully(
        "train-gmm", "--input=fbank", "--num-gauss=8", *phase, "ark:bands.ark", "m"
    )
    np.testing.assert_allclose(gvts.CleanModel.load("m").phase_variance, 1, atol=0.01)
    assert len(read_ark("bands.ark")["u0"]) == len(compute_gvts_features("compensate", "m", wav_scp)["u0"])


def test_resampling_option_is_not_inherited(training, samples):
    narrow = gvts.train_gmm(training[:10], 16000, sample_frequency=8000, allow_downsample=True, num_gauss=4)
    assert len(gvts.compensate(samples, 16000, narrow, allow_downsample=True)) == (len(samples) - 240) // 160
    with pytest.raises(gvts.GvtsError, match="--allow-downsample"):
        gvts.compensate(samples, 16000, narrow)


def test_chunk_without_speech_is_attenuated(samples, model):
    speech, noise = (
        estimate_environment(x, model).speech.mean(axis=1) for x in (add_noise(samples), draw_white_noise(samples, 10))
    )
    assert noise.max() < np.percentile(speech, 60)


def test_wrong_input_and_settings_are_refused_by_name(wav_scp, model_file, samples):
    def get_error(*options, source=wav_scp):
        return get_cli_error("compensate", *options, model_file, source, "ark:out.ark")

    Path("conf").write_text("--sample-frequency=8000\n")
    assert "--sample-frequency=8000 contradicts the model" in get_error("--method=hmm", "--config=conf")
    assert "--alpha=0.1 contradicts the model, which has --alpha=0.05" in get_error("--method=gvts1", "--alpha=0.1")
    assert "8000 Hz" in get_error(source=write_wav_scp({"u": samples}, 8000, "8k"))
    for options, cause in (("", "log filter banks"), ("--use-log-fbank=false --num-mel-bins=30", "30 columns")):
        run_shell(f"compute-fbank-feats {options} {wav_scp} ark:bands.ark")
        assert cause in get_error("--input=fbank", source="ark:bands.ark")
    assert "too few for --num-gauss=256" in get_cli_error("train-gmm", wav_scp, "small.gvts")
    assert not Path("out.ark").exists() and not Path("small.gvts").exists()
