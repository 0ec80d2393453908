import os
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pytest
from support import write_wav_scp

import gvts
from gvts.experiments.corpora import an4, demo
from gvts.model.clean_model import load_shipped_model

# These import PyTorch, or start many processes.
SLOW_MODULES = {"test_training", "test_tdnn", "test_lhotse", "test_cmvn", "test_outputs"}


@pytest.hookimpl(tryfirst=True)  # Before -m selects by marker
def pytest_collection_modifyitems(items):
    """Slow tests go first, so that the workers finish together."""
    for item in items:
        if item.path.parent.name == "recipes" or item.path.stem in SLOW_MODULES:
            item.add_marker(pytest.mark.slow)
    items.sort(key=lambda item: item.path.parent.name != "recipes" and item.path.stem != "test_training")


def pytest_runtest_setup(item):
    if item.get_closest_marker("real_speech") and not os.environ.get("GVTS_CORPORA"):
        pytest.skip("GVTS_CORPORA is not set")
    if item.get_closest_marker("pytorch") and not find_spec("onnxscript"):
        pytest.skip("the train extra is not installed")


@pytest.fixture(scope="session")
def corpora():
    """The directory of real corpora, or None."""
    return Path(os.environ["GVTS_CORPORA"]) if os.environ.get("GVTS_CORPORA") else None


@pytest.fixture(scope="session")
def speech(corpora):
    """Utterances at 16 kHz by part: AN4 if it is at hand, else synthetic digits."""
    parts = an4.read_speech(corpora / "an4") if corpora else demo.synthesise()
    return {
        part: [utterance._replace(samples=utterance.samples.round().astype("int16")) for utterance in utterances]
        for part, utterances in parts.items()
    }


@pytest.fixture(scope="session")
def training(speech):
    return [utterance.samples for utterance in speech["train"][:: len(speech["train"]) // 150]]


@pytest.fixture(scope="session")
def held_out(speech):
    long_enough = [utterance.samples for utterance in speech["dev"] if len(utterance.samples) > 24000]
    return long_enough[:: len(long_enough) // 8][:8]


@pytest.fixture(scope="session")
def samples(held_out):
    return held_out[0]


@pytest.fixture(scope="session")
def model(training):
    """The shipped network, beside Gaussians of this speech."""
    return replace(gvts.train_gmm(training, 16000, num_gauss=64), network=load_shipped_model().network)


@pytest.fixture(autouse=True)
def change_to_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def wav_scp(held_out):
    return write_wav_scp({f"u{index}": samples for index, samples in enumerate(held_out[:3])})


@pytest.fixture
def model_file(model):
    model.save("clean.gvts")
    return "clean.gvts"
