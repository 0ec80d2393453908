"""Earlier output survives every way in which a run can fail."""

import os
import pty
import re
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import get_cli_error, run_cli_successfully, run_shell, write_wav_scp

TABLES = "ark,scp:out.ark,out.scp"


@pytest.fixture
def intact(wav_scp):
    """Write output, and return a check that it is still the same."""
    run_cli_successfully("compute-fbank", wav_scp, TABLES)
    before = {name: Path(name).read_bytes() for name in ("out.ark", "out.scp", "wav.scp", "u0.wav")}
    return lambda: all(Path(name).read_bytes() == content for name, content in before.items())


def list_temporary_files():
    return list(Path().glob(".*.partial"))


def test_late_failure_preserves_existing_outputs(intact):
    Path("bad.scp").write_text("a u0.wav\nb missing.wav\n")
    assert "b: cannot read" in get_cli_error("compute-mfcc", "scp:bad.scp", TABLES)
    assert intact() and not list_temporary_files()


@pytest.mark.parametrize("name", ["KILL", "TERM", "HUP", "QUIT", "USR1", "USR2", "XCPU", "ALRM"])
def test_termination_signal_preserves_existing_outputs(name, intact):
    stop = signal.Signals[f"SIG{name}"]
    os.mkfifo("stalled.wav")
    Path("slow.scp").write_text("a u0.wav\nb stalled.wav\n")
    # Under nohup, or in the background, the tests inherit signals that are ignored.
    line = ["env", "--default-signal", "gvts", "compute-mfcc", "scp:slow.scp", TABLES]
    with subprocess.Popen(line) as process, open("stalled.wav", "wb"):
        process.send_signal(stop)
        assert process.wait(30)
    assert intact() and (stop == signal.SIGKILL or not list_temporary_files())


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link"])
def test_named_descriptor_keeps_its_file_offset(name, wav_scp):
    Path("link").symlink_to("/dev/stdout")
    once = run_shell(f"gvts compute-mfcc {wav_scp} ark,t:-").stdout
    line = f"gvts compute-mfcc {wav_scp} ark,t:{name}"
    run_shell(f"({line}; {line}) >all; {line} >>all")
    assert Path("all").read_text() == 3 * once
    assert "cannot point into a pipe" in get_cli_error("compute-mfcc", wav_scp, f"ark,scp:{name},out.scp")


def test_full_disk_preserves_existing_outputs(intact):
    process = run_shell(
        f"gvts compute-mfcc scp:wav.scp {TABLES}",
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
    )
    assert process.returncode == 1 and "too large" in process.stderr and "Traceback" not in process.stderr
    assert intact() and not list_temporary_files()
    assert "No space left" in get_cli_error("compute-mfcc", "scp:wav.scp", "ark:/dev/full")


def test_output_may_not_overwrite_input(intact, model_file):
    Path("link").symlink_to("wav.scp")
    Path("conf").write_text("--dither=0\n")
    for line in (
        "compute-mfcc scp:wav.scp ark,scp:x.ark,link",
        "compute-mfcc scp,p:wav.scp ark:u0.wav",
        "compute-mfcc --config=conf scp:wav.scp ark:conf",
        "train-gmm scp:wav.scp wav.scp",
        f"compensate {model_file} scp:wav.scp ark:{model_file}",
        f"compensate --input=fbank {model_file} scp:out.scp ark:out.ark",
    ):
        assert "both an input and an output" in get_cli_error(*line.split())
    assert "two outputs" in get_cli_error("compute-mfcc", "scp:wav.scp", "ark,scp:out.ark,./out.ark")
    assert intact() and not list_temporary_files()


def test_closed_pipe_ends_quietly(wav_scp):
    process = run_shell(f"gvts compute-fbank --frame-shift=1 {wav_scp} ark,t:- | head -n 1")
    assert process.stdout == "u0  [\n" and process.stderr == ""


def test_failing_output_command_fails_the_run(wav_scp):
    assert "status 3" in get_cli_error("compute-mfcc", wav_scp, "ark:| cat >/dev/null; exit 3")


def test_progress_redraws_on_a_terminal_only(wav_scp):
    line = ["gvts", "compute-mfcc", wav_scp, "ark:out.ark"]
    screen, terminal = pty.openpty()
    subprocess.run(line, stderr=terminal, check=True)
    os.close(terminal)
    with open(screen, "rb", buffering=0) as terminal_output:
        assert re.search(rb"1 of 3 utterances, \S+ left\r", terminal_output.read(1000))
    assert subprocess.run(line, capture_output=True).stderr == b"Done 3 utterances, skipped 0\n"


def test_suspension_loses_no_standard_output(samples):
    """The archive is larger than the pipe, so the signal arrives in the middle of a write."""
    table = write_wav_scp({"u": np.tile(samples, 4)})
    run_cli_successfully("recipe", "copy-audio", table, "ark:expected.ark")
    command = "gvts", "recipe", "copy-audio", table, "ark:-"
    with subprocess.Popen(command, stdout=subprocess.PIPE, env={**os.environ, "PYTHONUNBUFFERED": "1"}) as process:
        content = process.stdout.read(100)
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        process.send_signal(signal.SIGCONT)
        content += process.stdout.read()
    assert content == Path("expected.ark").read_bytes()
