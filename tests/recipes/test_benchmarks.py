"""Each script in benchmarks/ on tiny input. Stubs replace the programs and models that would be downloaded."""

import importlib
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, add_noise, read_ark, run_shell, write_script, write_wav_scp

from gvts.kaldi.datadir import read_conditions
from gvts.kaldi.text import read_pairs, write_pairs

DEEPFILTERNET_STUB = """
class DeepFilterNetRealtime:
    frame_length = 480
    def __init__(self, compensate_delay): pass
    def process_chunk(self, samples): return samples / 2
    def finalize(self): return [0]
"""


@pytest.fixture(autouse=True)
def benchmarks_on_path(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")


@pytest.fixture
def work(demo):
    """The demo's models, and the copies of two of its development utterances."""
    conditions = read_conditions(demo / "data/dev")
    sources = sorted({condition.source for condition in conditions.values()})[:2]
    Path("work/data/dev").mkdir(parents=True)
    for name in ("wav.scp", "text", "utt2spk", "utt2condition"):
        pairs = read_pairs(demo / "data/dev" / name)
        write_pairs(f"work/data/dev/{name}", {key: value for key, value in pairs if conditions[key].source in sources})
    Path("work/rows").mkdir()
    Path("work/rows/MFCC").symlink_to(demo / "rows/MFCC")
    Path("work/rows/gMFCC-0.05").symlink_to(demo / "rows/gMFCC")
    return Path("work").resolve()


def read_table(text):
    """The first number in each cell, by the row's name."""
    rows = [line.strip("| ").split("|") for line in text.splitlines() if re.search(r"\| \d", line)]
    return {
        name.strip(): [float(cell.split()[0]) for cell in cells if cell.strip()[0].isdigit()] for name, *cells in rows
    }


def test_edits(work, capfd):
    importlib.import_module("edits").main(Path.cwd(), work, "MFCC,gMFCC-0.05", "dev")
    table = read_table(capfd.readouterr().out)
    assert len(table) == 14 and table["Clean"][0] < table["Noisy, 6 s pauses"][0]


def test_paper_gap(work, capfd):
    importlib.import_module("paper_gap").main(work, ["true channel"])
    plain, enhanced, _ = read_table(capfd.readouterr().out)["The true channel"]
    assert enhanced < plain


def test_beamformit_and_real_arrays(samples, monkeypatch, capfd):
    write_script("./beamformit", 'cp "$8/1.wav" "$8/output.wav"')
    monkeypatch.setenv("BEAMFORMIT", "./beamformit")
    monkeypatch.setenv("BEAMFORMIT_CONFIG", "unused")
    array = np.column_stack([add_noise(samples, 5), samples])
    run_shell(f"python {ROOT}/benchmarks/beamformit.py {write_wav_scp({'u': array})} ark:out.ark")
    np.testing.assert_array_equal(read_ark("out.ark")["u"][1], samples)

    real_arrays = importlib.import_module("real_arrays")
    monkeypatch.setattr(real_arrays, "load_clips", lambda *_: [("clip", 1.0 * array, 1.0 * samples)])
    real_arrays.main(Path(), Path())
    first_channel, beamformit, _, ours = read_table(capfd.readouterr().out)["clip"]
    assert beamformit == 0 and ours < first_channel


@pytest.fixture
def checkout():
    """A copy of benchmarks/, whose set-up installs nothing."""
    shutil.copytree(ROOT / "benchmarks", "checkout/benchmarks")
    Path("checkout/local/lib").mkdir(parents=True)
    Path("checkout/local/lib/setup.sh").write_text("set_up() { :; }\ncreate_venv() { :; }\n")
    return Path("checkout").resolve()


def test_speed_workloads_and_library(checkout):
    result = run_shell(f"{checkout}/benchmarks/run.sh --hours 0.002 --runs 1 --only 'library compute_mfcc'")
    _, megabytes, *_ = read_table(result.stdout)["library compute_mfcc"]
    assert megabytes > 20


def test_deepfilternet3(checkout, samples):
    """Its binding is a stub that halves the samples."""
    Path(checkout, "benchmarks/deepfilternet_rs.py").write_text(DEEPFILTERNET_STUB)
    Path(checkout, ".peers/venv/bin").mkdir(parents=True)
    Path(checkout, ".peers/venv/.installed").touch()
    write_script(checkout / ".peers/venv/bin/python", f'exec {sys.executable} "$@"')
    run_shell(f"python {checkout}/benchmarks/denoisers.py deepfilternet3 {write_wav_scp({'u': samples})} ark:out.ark")
    rate, output = read_ark("out.ark")["u"]
    assert rate == 16000 and np.std(output - samples / 2) < 0.05 * samples.std()


@pytest.fixture
def recognisers(monkeypatch):
    """Whisper always hears one word."""
    module = importlib.import_module("recognisers")
    monkeypatch.setitem(module.RECOGNISERS, "whisper-base", lambda: (lambda batch: ["one"] * len(batch), str.upper))
    with module.torch.enable_grad():  # The scripts disable gradients for the whole process.
        yield module


@pytest.mark.pytorch
def test_recognisers(work, recognisers, monkeypatch, capfd):
    conditions = read_conditions(work / "data/dev")
    pairs = {key: " ".join(c._replace(group=c.group.replace("C", "R"))) for key, c in conditions.items()}
    write_pairs(work / "data/dev/utt2condition", pairs)
    monkeypatch.setattr(sys, "argv", ["", str(work / "data/dev"), "--recognisers", "whisper-base"])
    recognisers.main()
    table = read_table(capfd.readouterr().out)
    assert list(table) == ["dev, clean", "dev, noisy", "dev, rooms"]
    assert all(rate > 50 and ratio == 1 for rate, ratio in table.values())


@pytest.mark.pytorch
def test_array_conditions(work, recognisers, capfd):
    (work / "data/array_test").symlink_to("dev")
    for row, hypotheses in (("first", "utt2spk"), ("second", "text")):
        for directory in ("audio_array_test/log", "decode_array_test"):
            (work / "rows" / row / directory).mkdir(parents=True)
        (work / "rows" / row / "audio_array_test/wav.scp").symlink_to(work / "data/dev/wav.scp")
        (work / "rows" / row / "decode_array_test/hyp.16").symlink_to(work / "data/dev" / hypotheses)
    importlib.import_module("array_conditions").main(work, ["first", "second"])
    assert read_table(capfd.readouterr().out)["All"] == [100, 0, 0]


def test_speed_and_library(wav_scp, capfd):
    speed = importlib.import_module("speed")
    Path("wav.scp").rename("corpus.scp")
    speed.run_cases([case for case in speed.list_cases() if case.work == "library compute_mfcc"], 1)
    assert read_table(capfd.readouterr().out)["library compute_mfcc"][1] > 20  # MB
    assert [matrix.shape[1] for matrix in read_ark("out.ark").values()] == [13] * 3


def test_denoiser_keeps_the_rate_and_length(samples, monkeypatch):
    denoisers = importlib.import_module("denoisers")
    monkeypatch.setitem(denoisers.DENOISERS, "halve", (lambda audio: audio / 2, 48000))
    output = denoisers.denoise_recording("halve", denoisers.Recording(samples, 16000)).samples
    assert np.std(output - samples / 2) < 0.05 * samples.std()
