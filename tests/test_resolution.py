"""Each option that is given is obeyed or refused, with a model of any format."""

from functools import partial

import numpy as np
import pytest
import soundfile
from scipy import fft, signal
from support import (
    ROOT,
    add_noise,
    assert_tables_close,
    compute_distance,
    compute_gvts_features,
    get_cli_error,
    read_ark,
    run_cli,
    write_wav_scp,
)

import gvts
from gvts.audio.scale import round_to_int16
from gvts.model.clean_model import load_shipped_model

FORMAT_1, FORMAT_2 = (ROOT / f"tests/data/format{version}.gvts" for version in (1, 2))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--transitions=true"], "--transitions is for --method=hmm, not network"),
        (["--normalise-voice"], "--normalise-voice is for --method=hmm, not network"),
        (["--estimator=map"], "--estimator is for --method=gvts1 or gvts2"),
        (["--method=gvts1", "--channel-iterations=3"], "--channel-iterations is for --method=gvts2"),
        (["--method=gvts1", "--refine"], "--refine is for --method=hmm, not gvts1"),
        (["--method=network", "--refine=false"], "--refine is for --method=hmm, not network"),
        (["--method=network", "--input=fbank"], "needs audio"),
        (["--output=mfcc", "--alpha=0.075"], "--alpha=0.075 is not for --output=mfcc"),
        (["--output=fbank", "--gmn"], "--gmn=true is not for --output=fbank"),
        (["--use-log-fbank=false"], "is not for --output=gmfcc"),
        (["--num-mel-bins=40", "--write-noise=ark:n.ark"], "--write-noise and --write-channel: --num-mel-bins=40"),
        (["--refine", FORMAT_1], "--refine=true needs a model of format 2"),
        (["--method=network", FORMAT_2], "has no network"),
        (["--transitions=true", FORMAT_2], "--transitions needs --refine=false"),
        (["--normalise-voice=false", FORMAT_2], "--normalise-voice needs --refine=false"),
        (["--output=mfcc", "--inherit=false", FORMAT_2], "--num-mel-bins=23 contradicts the model"),
        (["base-0"], "cannot read base-0"),
    ],
    ids=str,
)
def test_invalid_usage_is_refused(words, cause, wav_scp):
    assert cause in get_cli_error("compensate", *words, wav_scp, "ark:out.ark")


@pytest.mark.parametrize(("file", "option"), [(FORMAT_1, "normalise_voice"), (FORMAT_2, "refine")])
def test_fbank_output_accepts_optional_steps(file, option, samples):
    model = gvts.CleanModel.load(file)
    plain, requested = (
        gvts.compensate(samples, 16000, model, output="fbank", **options) for options in ({}, {option: True})
    )
    assert compute_distance(plain, requested) > 0.01


@pytest.mark.parametrize(("file", "options"), [(FORMAT_1, {}), (FORMAT_2, {"refine": True})])
def test_old_models_support_mfcc_output(file, options, samples):
    model = gvts.CleanModel.load(file)
    noisy = add_noise(samples)
    bands = gvts.compensate(noisy, 16000, model, output="fbank", **options)
    cepstra = gvts.compensate(noisy, 16000, model, output="mfcc", cepstral_lifter=0)
    np.testing.assert_allclose(cepstra[:, 1:], fft.dct(bands, norm="ortho")[:, 1:5], atol=1e-3)
    energy = gvts.compute_mfcc(noisy, 16000)[:, 0]
    assert abs(np.median((cepstra[:, 0] - energy)[energy > np.percentile(energy, 80)])) < 3


def test_mfcc_takes_kaldis_defaults_and_the_rest_the_models(training, wav_scp):
    own = gvts.train_gmm(training[:10], 16000, num_gauss=2, num_mel_bins=30, num_ceps=20, high_freq=-400)
    gvts.CleanModel(**{**vars(own), "network": load_shipped_model().network}).save("own.gvts")
    assert_tables_close(
        compute_gvts_features("compensate", "--output=mfcc", "own.gvts", wav_scp),
        compute_gvts_features("compensate", "--output=mfcc", wav_scp),
    )
    for options, columns in (([], 20), (["--output=fbank"], 30), (["--output=fbank", "--inherit=false"], 23)):
        assert compute_gvts_features("compensate", *options, "own.gvts", wav_scp)["u0"].shape[1] == columns
    # The config file of training may be given again.
    assert (
        compute_gvts_features("compensate", "--output=fbank", "--num-ceps=20", "own.gvts", wav_scp)["u0"].shape[1] == 30
    )


def test_shipped_model_is_found_by_name(wav_scp):
    assert_tables_close(
        compute_gvts_features("compensate", "base-5", wav_scp), compute_gvts_features("compensate", wav_scp)
    )


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
@pytest.mark.parametrize("output", ["gmfcc", "mfcc", "fbank", "plp", "audio"])
@pytest.mark.parametrize("method", ["gvts1", "gvts2", "hmm", "network", "none"])
def test_command_and_library_agree(method, output, rate, samples):
    """Both give the same result, or both refuse. The command is told the rate unless the audio selects a GMM."""
    noisy = round_to_int16(signal.resample_poly(1.0 * add_noise(samples[:24000]), rate, 16000))
    audio = write_wav_scp({"u": noisy}, rate)
    if output == "audio":
        status, _ = run_cli("enhance", f"--method={method}", "u.wav", "out.wav")
        call_library = partial(gvts.enhance, noisy, rate, method=method)
    else:
        needs_rate = rate != 16000 and not (rate == 8000 and method.startswith("gvts"))
        options = [f"--method={method}", f"--output={output}", *[f"--sample-frequency={rate}"] * needs_rate]
        status, _ = run_cli("compensate", *options, audio, "ark:out.ark")
        call_library = partial(gvts.compensate, noisy, rate, method=method, output=output, seed="u")
    assert bool(status) == (method == "hmm" and (rate != 16000 or output == "audio"))
    if status:
        with pytest.raises(gvts.GvtsError):
            call_library()
    else:
        actual = soundfile.read("out.wav", dtype="int16")[0] if output == "audio" else read_ark("out.ark")["u"]
        np.testing.assert_array_equal(actual, call_library())


@pytest.mark.parametrize("output", ["mfcc", "fbank", "plp"])
@pytest.mark.parametrize("method", ["gvts1", "gvts2", "hmm"])
def test_every_output_but_gmfcc_keeps_the_level(method, output, samples):
    """Only the energy, C0 and the bands depend on the level."""
    plain = getattr(gvts, f"compute_{output}")
    changes = []
    for extract in (partial(gvts.compensate, method=method, output=output), plain):
        quiet, loud = (extract(gain * samples, 16000, full_scale=32768, use_energy=False) for gain in (0.5, 5.0))
        is_speech = loud[:, 0] > np.median(loud[:, 0])
        changes.append(np.median((loud - quiet)[is_speech, 0]))
    assert changes[0] == pytest.approx(changes[1], rel=0.2)
