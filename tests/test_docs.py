"""The manual's commands write what they should, and its links resolve."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import ROOT, add_noise, read_ark, run_cli_successfully, run_shell, write_wav_scp

import gvts

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in list_anchors(target)), f"{name}#{anchor}"


def list_file_stamps():
    return {(path, path.stat().st_mtime_ns) for path in Path().rglob("*") if path.is_file()}


def is_signal(values):
    return np.isfinite(values).all() and np.any(values)


def is_filled_archive(path):
    """kaldiio gives a recording as its rate and its samples."""
    values = [value[1] if isinstance(value, tuple) else value for value in read_ark(path).values()]
    return values and all(map(is_signal, values))


CHECKS = {
    ".ark": is_filled_archive,
    ".npy": lambda path: np.load(path).ndim == 2 and is_signal(np.load(path)),
    ".wav": lambda path: soundfile.info(path).duration > 1.5 and is_signal(soundfile.read(path)[0]),
    ".gvts": lambda path: gvts.CleanModel.load(path).gmm.weights.sum() == pytest.approx(1),
    ".png": lambda path: path.read_bytes().startswith(b"\x89PNG"),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    ["../README", "commands", "drop-in", "audio", "research", pytest.param("training", marks=pytest.mark.pytorch)],
)
def test_commands_run(page, training, held_out):
    """Recipes and the contributors' example have their own tests."""
    noisy = {f"u{index}": add_noise(samples) for index, samples in enumerate(held_out[:2])}
    write_wav_scp(noisy, directory="data/test")
    write_wav_scp({f"u{index:03}": samples for index, samples in enumerate(training)}, directory="data/train")
    for directory in ("noisy", "my-noises", "my-rooms", "conf"):
        Path(directory).mkdir()
    rng = np.random.default_rng(0)
    for name in ("noisy.wav", "noisy/a.wav"):
        soundfile.write(name, noisy["u0"], 16000)
    soundfile.write("my-noises/a.wav", rng.uniform(-0.5, 0.5, 32000), 16000)
    soundfile.write("my-rooms/a.wav", rng.uniform(-0.5, 0.5, 3200) * np.exp(-np.arange(3200) / 400), 16000)
    Path("conf/mfcc.conf").write_text("--use-energy=false\n")

    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / f"docs/{page}.md").read_text(), re.DOTALL)
    commands = [line for block in blocks for line in block.splitlines() if line.startswith(("gvts", "make_gmfcc.sh"))]
    assert commands
    for command in commands:
        earlier_files = list_file_stamps()
        argv = shlex.split(command, comments=True)
        if argv[:2] == ["gvts", "train"]:
            argv += ["--num-steps=1", "--num-frames=12000", "--num-hours=0.04"]
        if argv[0] == "gvts":
            run_cli_successfully(*argv[1:])
        else:
            run_shell(command)
        written_paths = [path for path, _ in list_file_stamps() - earlier_files if path.suffix in CHECKS]
        assert written_paths, command
        for path in written_paths:
            assert CHECKS[path.suffix](path), f"{command}: {path}"
