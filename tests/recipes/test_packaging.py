"""Installs outside the checkout, and the examples in the docs."""

import os
import shutil
import sys
import zipfile
from functools import partial
from pathlib import Path

import kaldi_native_fbank
import numpy as np
import pytest
import soundfile
from support import ROOT, add_noise, compute_kaldi_features, read_code_blocks, run_examples, run_shell, write_wav_scp

import gvts
from gvts.model.clean_model import load_shipped_model


def test_install_compensates_trains_and_drops_in(training):
    for part in ("gvts", "local"):
        shutil.copytree(ROOT / part, f"source/{part}")
    for file in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE", "NOTICE", ".gitignore"):
        shutil.copy(ROOT / file, "source")
    run_shell(
        f"""set -e
        {sys.executable} -m venv installed
        (cd source && git init -q && git add . && git -c user.name=tests -c user.email=t@localhost commit -qm all)
        installed/bin/pip wheel --no-deps --wheel-dir from-git git+{Path("source").absolute().as_uri()}
        installed/bin/pip wheel --no-deps ./source
        installed/bin/pip install --no-compile gvts-*.whl
        """
    )
    shutil.rmtree("source")
    from_directory, from_git = (zipfile.ZipFile(path).namelist() for path in Path().glob("**/gvts-*.whl"))
    assert from_directory == from_git

    write_wav_scp({f"u{index}": samples for index, samples in enumerate(training[:20])}, directory="data")
    run_shell(
        """set -e
        gvts compensate --output=mfcc scp:data/wav.scp ark:- >direct.ark
        gvts enhance data/u5.wav clean.wav && gvts enhance --live data/u5.wav live.wav
        mkdir local && cp installed/bin/make_gmfcc.sh local
        local/make_gmfcc.sh --nj 2 --output mfcc --compress false data
        gvts train-gmm --num-gauss=8 scp:data/wav.scp clean.gvts
        gvts train scp:data/wav.scp clean.gvts 2>&1 | grep -F 'pip install ".[train]"'
        """,
        env={"PATH": f"{Path('installed/bin').absolute()}:{os.defpath}", "HOME": os.environ["HOME"]},
    )
    np.testing.assert_array_equal(
        compute_kaldi_features("copy-feats scp:data/feats.scp")["u5"],
        compute_kaldi_features("copy-feats ark:direct.ark")["u5"],
    )
    assert "the gvts authors" in next(Path("installed").glob("lib/*/*/gvts-*/**/NOTICE")).read_text()
    shutil.rmtree("installed")


def test_installing_kaldi_survives_a_crash_at_exit():
    """The stand-in aborts as Python shuts down, as the real one's threads sometimes do."""
    Path("rattler.py").write_text(
        """import atexit, os
atexit.register(os.abort)
class VirtualPackage:
    detect = list
async def solve(*_, **__): pass
async def install(_, target_prefix, **__): target_prefix.mkdir()
"""
    )
    run_shell(f"PYTHONPATH=. {sys.executable} {ROOT}/local/install_conda.py kaldi kaldi")
    assert Path("kaldi/.installed").exists()


def test_numpy_example_runs(samples):
    soundfile.write("noisy.wav", samples, 16000)
    scope = run_examples("NumPy arrays")
    assert scope["features"].shape == scope["mfcc"].shape == (len(scope["bands"]), 13)


def test_icefall_example_gives_the_bands_of_kaldi_native_fbank(samples):
    noisy = add_noise(samples)
    soundfile.write("noisy.wav", noisy, 16000)
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither, options.frame_opts.snip_edges = 0, False
    options.mel_opts.num_bins, options.mel_opts.high_freq = 80, -400
    fbank = kaldi_native_fbank.OnlineFbank(options)
    fbank.accept_waveform(16000, (noisy / 32768).tolist())
    fbank.input_finished()
    expected = np.array([fbank.get_frame(index) for index in range(fbank.num_frames_ready)])

    (source,) = read_code_blocks("library", "icefall and sherpa-onnx", "python")
    exec(source.replace("**bands", "strength=0, **bands"), scope := {})
    np.testing.assert_allclose(scope["features"], expected, atol=0.01)
    assert run_examples("icefall and sherpa-onnx")["features"].mean() < expected.mean() - 1


@pytest.mark.pytorch
def test_training_example_runs(training, monkeypatch):
    monkeypatch.setattr(gvts, "train", partial(gvts.train, num_steps=1, num_frames=12000, num_hours=0.04))
    write_wav_scp(dict(enumerate(training)), directory="clean")
    soundfile.write("engine.wav", np.random.default_rng(0).uniform(-1, 1, 16000), 16000)
    soundfile.write("noisy.wav", training[0], 16000)
    scope = run_examples("Your own model")
    assert scope["model"].network.graph != load_shipped_model().network.graph and scope["features"].shape[1] == 13


def test_linear_prediction_example_runs():
    np.testing.assert_allclose(run_examples("Linear prediction")["frequencies"][0], [-1000, 1000], atol=20)


def test_stream_example_runs(samples):
    soundfile.write("noisy.wav", samples, 16000)
    assert np.vstack(run_examples("Live", "audio")["pieces"]).shape == gvts.compute_mfcc(samples, 16000).shape
