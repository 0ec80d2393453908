"""Models are seeded, round-trip, and are refused when damaged or newer."""

import hashlib
import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, get_cli_error

import gvts
from gvts import CleanModel, GvtsError
from gvts.model.clean_model import load_shipped_model, parse_model, serialise_model
from gvts.model.onnx_runtime import create_session

TIME = np.arange(4000) / 16000
SWEEPS = 3000 * np.sin(20000 * TIME**2) * np.sin(40 * TIME) + 300 * np.sin(4e6 * TIME**2)


@pytest.fixture(scope="module")
def small():
    return CleanModel.load(ROOT / "tests/data/format3.gvts")


def rewrite_model(model, header=None, **files):
    with (
        zipfile.ZipFile(io.BytesIO(serialise_model(model))) as old,
        zipfile.ZipFile(content := io.BytesIO(), "w") as new,
    ):
        files["model.json"] = json.dumps({**json.loads(old.read("model.json")), **(header or {})})
        for name in old.namelist():
            new.writestr(name, files.get(name, old.read(name)))
    return content.getvalue()


def test_training_is_seeded(training):
    options = {"num_gauss": 8, "num_frames": 12000}
    first, again, other = (serialise_model(gvts.train_gmm(training, 16000, seed=seed, **options)) for seed in (1, 1, 2))
    assert first == again != other


def test_saved_model_gives_the_same_features(model, model_file, samples):
    loaded = CleanModel.load(model_file)
    assert loaded.settings == model.settings
    np.testing.assert_array_equal(gvts.compensate(samples, 16000, loaded), gvts.compensate(samples, 16000, model))


@pytest.mark.parametrize("version", [1, 2, 3])
def test_released_format_opens_whole_and_gives_the_same_features(version):
    """The models were trained on synthetic speech. They and their features must never be made again."""
    stored = ROOT / f"tests/data/format{version}.gvts"
    model = CleanModel.load(stored)
    assert (model.settings.alpha, model.settings.num_mel_bins, model.gmm.means.shape) == (0.05, 8, (4, 5))
    assert serialise_model(model) == stored.read_bytes()
    features = gvts.compensate(SWEEPS, 16000, model, dither=0, full_scale=32768)
    np.testing.assert_allclose(features, np.loadtxt(stored.with_suffix(".txt")), atol=0.01)


@pytest.mark.parametrize(
    ("name", "checksum"),
    [
        ("base-1", "f256c5c72626f5dd"),
        ("base-2", "e4c494866dcafaeb"),
        ("live-1", "87527c72b55fae8a"),
        ("base-3", "4e7c4bc59849ec16"),
        ("live-2", "2753e641741dfc28"),
        ("fast-1", "4d41ab4280ac0f1b"),
    ],
)
def test_shipped_model_never_changes(name, checksum):
    content = (ROOT / f"gvts/model/shipped_models/{name}.gvts").read_bytes()
    assert hashlib.sha256(content).hexdigest()[:16] == checksum and len(content) < 10e6
    # Another CPU may round an 8-bit activation the other way.
    actual = gvts.compensate(SWEEPS, 16000, load_shipped_model(name), output="fbank", full_scale=32768)
    assert np.abs(actual - np.loadtxt(ROOT / f"tests/data/{name}.txt")).mean() < 0.05


@pytest.mark.parametrize(("name", "checksum"), [("gmm16k-1", "c8a25558223033b8"), ("gmm8k-1", "40838c4c6af0b4e0")])
def test_shipped_gmm_never_changes(name, checksum):
    """test_gvts_reference.py pins what is computed from it."""
    content = (ROOT / f"gvts/model/shipped_models/{name}.gvts").read_bytes()
    assert hashlib.sha256(content).hexdigest()[:16] == checksum


def test_damaged_graph_is_named(small, wav_scp):
    other_bands = {"network": {"analysis": {"num_mel_bins": 9}, "group": 2, "lag": None}}
    for content in (rewrite_model(small, **{"network.onnx": b"text"}), rewrite_model(small, other_bands)):
        Path("bad.gvts").write_bytes(content)
        assert "the model's network is damaged" in get_cli_error("compensate", "bad.gvts", wav_scp, "ark:out.ark")


def test_graph_is_never_parsed_in_the_runtimes_other_format():
    """The runtime looks for ORTM at byte 4. In this graph, those bytes lie in a field of text."""
    graph = load_shipped_model("fast-1").network.graph
    assert create_session(b"\x32\x06..ORTM" + graph).get_inputs()


def test_bad_models_are_named(small, wav_scp):
    old = CleanModel.load(ROOT / "tests/data/format2.gvts")
    for content, cause in (
        (rewrite_model(small, {"version": 6}), "format 6 is newer"),
        (rewrite_model(small, {"domain": "bands"}), "gmm.means has shape (4, 5), expected (4, 8)"),
        (rewrite_model(small, {"settings": {"num_mel_bins": 10**9}}), "must lie between"),
        (
            rewrite_model(small, **{"gmm.weights": np.float32([np.nan, 1, 1, 1]).tobytes()}),
            "gmm.weights has values outside",
        ),
        (
            rewrite_model(old, **{"network.output": (old.refiner.output * np.inf).tobytes()}),
            "network.output has values outside",
        ),
        (rewrite_model(small, {"network": {"analysis": {}, "group": 0, "lag": None}}), "network is damaged"),
        (serialise_model(small)[:-30], "damaged, or not a gvts model"),
        (pickle.dumps(small.gmm), "not a gvts model"),
    ):
        Path("bad.gvts").write_bytes(content)
        line = get_cli_error("compensate", "bad.gvts", wav_scp, "ark:out.ark")
        assert "bad.gvts: " in line and cause in line


def test_flipped_byte_is_refused_or_harmless(small):
    whole = serialise_model(small)
    rng = np.random.default_rng(0)
    refused = 0
    for position in rng.integers(len(whole), size=1500):
        damaged = bytearray(whole)
        damaged[position] ^= int(rng.integers(1, 256))
        try:
            assert serialise_model(parse_model(bytes(damaged))) == whole
        except GvtsError:
            refused += 1
    assert refused > 750
