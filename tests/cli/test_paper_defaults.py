"""The paper's method with no option but `--method`, through every interface."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy import signal
from support import (
    ROOT,
    add_noise,
    assert_tables_close,
    compute_gvts_features,
    compute_kaldi_features,
    get_cli_error,
    run_cli_successfully,
    run_shell,
    write_wav_scp,
)

import gvts
from gvts.audio.scale import round_to_int16
from gvts.experiments.report import feature_plots
from gvts.experiments.report.experiment import read_experiment
from gvts.kaldi.datadir import Condition, Utterance, write_data_dir


@pytest.mark.parametrize(("rate", "model_name"), [(16000, "gmm16k-1"), (8000, "gmm8k-1")])
@pytest.mark.parametrize("method", ["gvts1", "gvts2"])
def test_every_interface_gives_the_features_of_the_recipe_row(method, rate, model_name, samples):
    noisy = round_to_int16(signal.resample_poly(add_noise(samples), rate, 16000))
    audio = write_wav_scp({"u": noisy}, rate, "data")
    (row,) = read_experiment(ROOT / "conf/librispeech.yaml").select(method)
    expected = compute_gvts_features(*row.features.split()[1:], f"--config={ROOT}/conf/mfcc.conf", model_name, audio)
    settings = gvts.CleanModel.load(model_name).settings
    assert (row.model, settings.alpha, settings.gmn) == ("--alpha=0.05", 0.05, False)

    description = f"Method {method}, model {model_name}, alpha 0.05\n"
    assert description in run_cli_successfully("compensate", f"--method={method}", audio, "u.npy")
    np.testing.assert_array_equal(np.load("u.npy"), expected["u"])
    np.testing.assert_array_equal(gvts.compensate(noisy, rate, method=method, seed="u"), expected["u"])
    assert description in run_shell(f"make_gmfcc.sh --method {method} --compress false data").stdout
    assert_tables_close(compute_kaldi_features("copy-feats scp:data/feats.scp"), expected)


def test_every_tool_and_function_has_the_papers_alpha(samples, wav_scp):
    expected = gvts.compute_gmfcc(samples, 16000, alpha=0.05, seed="u0")
    np.testing.assert_array_equal(gvts.compute_gmfcc(samples, 16000, seed="u0"), expected)
    np.testing.assert_array_equal(compute_gvts_features("compute-gmfcc", wav_scp)["u0"], expected)
    for words in (["compute-gmfcc"], ["compensate", "--inherit=false"], ["train-gmm", "--num-gauss=4"]):
        assert " alpha 0.05\n" in run_cli_successfully(*words, wav_scp, "ark:out")
    assert "Method plain, alpha 0.05\n" in run_shell("make_gmfcc.sh --nj 2 .").stdout
    assert gvts.train_gmm([samples], 16000, num_gauss=2).settings.alpha == 0.05


@pytest.mark.parametrize("rates", [(16000, 8000), (8000, 16000)], ids=str)
def test_second_rate_is_an_error_if_the_rate_selects_the_gmm(rates, samples):
    write_wav_scp({"a": samples, "b": samples}, directory="data")
    for key, rate in zip("ab", rates, strict=True):
        soundfile.write(f"data/{key}.wav", samples, rate)
    assert "mixes sample rates" in get_cli_error("compensate", "--method=gvts2", "--skip-bad", "data", "ark:out.ark")
    process = run_shell("make_gmfcc.sh --method gvts2 --skip-bad true --nj 2 data", check=False)
    assert process.returncode and "mixes sample rates" in process.stderr


def test_rate_with_no_gmm_is_a_bad_utterance_in_any_job(samples):
    write_wav_scp({"a": samples, "b": samples}, 8000, directory="data")
    soundfile.write("data/a.wav", samples, 44100)
    for job_count in (1, 2):
        process = run_shell(f"make_gmfcc.sh --method gvts2 --skip-bad true --nj {job_count} data")
        assert "skipped a: the audio is at 44100 Hz" in process.stderr and "gmm8k-1" in process.stdout


@pytest.mark.parametrize(("rate", "option"), [(8000, "allow_upsample"), (48000, "allow_downsample")])
def test_resampling_gives_16_khz_with_and_without_gvts(rate, option, samples):
    audio = write_wav_scp({"u": samples}, rate)
    flag = "--" + option.replace("_", "-")
    at_16_khz = {"sample_frequency": 16000, option: True, "seed": "u"}
    expected = gvts.compensate(samples, rate, "gmm16k-1", method="gvts2", **at_16_khz)
    np.testing.assert_array_equal(compute_gvts_features("compensate", "--method=gvts2", flag, audio)["u"], expected)
    np.testing.assert_array_equal(gvts.compensate(samples, rate, method="gvts2", seed="u", **{option: True}), expected)
    expected = gvts.compute_gmfcc(samples, rate, **at_16_khz)
    np.testing.assert_array_equal(compute_gvts_features("compute-gmfcc", flag, audio)["u"], expected)
    np.testing.assert_array_equal(gvts.compute_gmfcc(samples, rate, seed="u", **{option: True}), expected)


def test_gmn_is_off_unless_a_model_records_it(samples, wav_scp):
    np.testing.assert_allclose(
        gvts.compute_gmfcc(samples, 16000, alpha=0), gvts.compute_mfcc(samples, 16000, use_energy=False)
    )
    run_cli_successfully("train-gmm", "--num-gauss=4", wav_scp, "new.gvts")
    for model, description in (
        ("new.gvts", "alpha 0.05\n"),
        (ROOT / "tests/data/format1.gvts", "alpha 0.05, with GMN\n"),
    ):
        assert f"Method hmm, model {model}, {description}" in run_cli_successfully(
            "compensate", model, wav_scp, "ark:out.ark"
        )


@pytest.mark.parametrize(("recipe", "row_count"), [("fsdd", 7), ("librispeech", 15)])
def test_paper_rows_carry_the_published_ratios(recipe, row_count):
    rows = read_experiment(ROOT / f"conf/{recipe}.yaml").select("paper")
    original = read_experiment(ROOT / f"conf/aurora{2 if recipe == 'fsdd' else 4}.yaml").select("paper")
    errors = [
        row.published.get("Ave1") or 100 - np.dot([row.published[name] for name in "ABC"], [0.4, 0.4, 0.2])
        for row in original
    ]
    assert len(rows) == row_count
    np.testing.assert_allclose([row.published["Ratio"] for row in rows], np.divide(errors, errors[0]), atol=0.005)


@pytest.mark.parametrize("plot", ["bands", "histograms", "channel", "phase"])
def test_figures_of_the_slides_are_drawn(plot, wav_scp):
    run_cli_successfully("plot", "--data=.", "--utterances=2", plot, "figure.png")
    assert Path("figure.png").read_bytes().startswith(b"\x89PNG")


def test_channel_figure_compares_set_c_with_set_a(samples, monkeypatch):
    copies = {"A": samples, "B": add_noise(samples), "C": samples / 2}
    utterances = [Utterance(group, "s", ["w"], audio, Condition("u", group)) for group, audio in copies.items()]
    write_data_dir(Path("test"), utterances, 16000)
    figures = []
    monkeypatch.setattr(feature_plots, "render_figure", lambda figure, _: figures.append(figure) or b"")
    run_cli_successfully("plot", "--data=test", "--test-data=test", "channel", "figure.png")
    assert np.median(figures[0].axes[0].lines[0].get_ydata()) == pytest.approx(-6.02, abs=0.3)


def test_map_prior_is_the_same_in_the_library_and_the_command(wav_scp):
    prior = gvts.Prior()
    stated = f"--lp-precision={prior.precision} --lp-gain-shape={prior.shape} --lp-gain-scale={prior.scale}".split()
    expected = compute_gvts_features("compute-lpcc", "--lp-estimate=map", *stated, wav_scp)
    assert_tables_close(compute_gvts_features("compute-lpcc", "--lp-estimate=map", wav_scp), expected)


def test_stored_prior_matters_only_to_a_map_spectrum(wav_scp):
    """The shipped GMM records another precision than today's default, and does not use it."""
    assert gvts.CleanModel.load("gmm16k-1").settings.lp_precision != gvts.Prior().precision
    assert "as gains" not in run_cli_successfully("compensate", "--method=gvts2", "--inherit=false", wav_scp, "ark:a")
    run_cli_successfully("train-gmm", "--num-gauss=4", "--spectrum=lp-map", "--lp-precision=20", wav_scp, "m.gvts")
    words = "compensate", "--method=gvts1", "--spectrum=lp-map", "m.gvts", wav_scp, "ark:b"
    run_cli_successfully(*words)
    assert "--lp-precision=200 contradicts the model" in get_cli_error(words[0], "--inherit=false", *words[1:])
