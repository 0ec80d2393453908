"""Several workers give the bytes and the messages of one, and none outlives the run."""

import io
import multiprocessing
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import get_cli_error, run_cli, run_cli_successfully, run_shell, write_wav_scp

from gvts.cli import workers
from gvts.cli.entry_loop import ThreadOptions
from gvts.errors import FatalError
from gvts.kaldi.tables import Loaded


@pytest.fixture
def audio(held_out):
    """Utterances of very different lengths, of which one is too short and one is stereo."""
    lengths = np.random.default_rng(0).choice([800, 4000, 24000], 30)
    recordings = {f"u{index:02}": held_out[index % 8][:length] for index, length in enumerate(lengths)}
    recordings |= {"u05": held_out[0][:100], "u07": np.column_stack([held_out[0]] * 2)}
    return write_wav_scp(recordings, directory="data")


@pytest.mark.parametrize(
    "command",
    [
        "compute-mfcc scp:data/wav.scp",
        "compute-plp --segments=segments --skip-bad scp:data/wav.scp",
        "compensate --method=gvts2 --write-noise=ark:side.ark ark:audio.ark",
        "compensate --output=mfcc --write-cmvn-weights=ark:side.ark data",
        "enhance --overwrite scp:data/wav.scp",
    ],
)
def test_output_does_not_depend_on_the_worker_count(command, audio):
    Path("segments").write_text("".join(f"s{index} u{index % 7:02} 0 0.2\n" for index in range(20)) + "bad u01 90 91")
    run_shell(f"wav-copy {audio} ark:audio.ark; touch side.ark")
    outputs = []
    for count in (1, 3):
        messages = run_cli_successfully(*command.split(), f"--num-threads={count}", "ark:out.ark")
        outputs.append([Path("out.ark").read_bytes(), Path("side.ark").read_bytes(), sorted(messages.splitlines())])
    assert outputs[0] == outputs[1] and len(outputs[0][0]) > 5000


@pytest.mark.parametrize(
    ("quota", "slurm_count", "expected"), [("max", "", 64), ("200000", "", 2), ("max", "3", 3), ("200000", "3", 2)]
)
def test_directory_takes_all_allotted_cores_and_a_table_one(quota, slurm_count, expected, monkeypatch, capsys):
    Path("data").mkdir()
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", slurm_count)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
    monkeypatch.setattr(os.path, "exists", lambda path: path == "/sys/fs/cgroup/cpu.max")
    monkeypatch.setattr("loky.backend.context.open", lambda _: io.StringIO(f"{quota} 100000"), raising=False)
    assert ThreadOptions().count_workers("data") == expected
    assert ThreadOptions().count_workers("scp:wav.scp") == 1
    run_cli_successfully("--cpu-count")
    assert capsys.readouterr().out == f"{expected}\n"


def test_bad_utterances_and_fatal_errors_reach_the_parent(audio):
    assert "both an input and an output" in get_cli_error("compute-mfcc", "--num-threads=2", audio, "ark:data/u20.wav")
    Path("data/u11.wav").unlink()
    status, messages = run_cli("compute-mfcc", "--num-threads=2", audio, "ark:out.ark")
    assert status == 1 and "cannot use u11" in messages and not Path("out.ark").exists()


def test_entries_are_read_only_a_bounded_way_ahead():
    entries = ((str(index), Loaded(index)) for index in range(100000))
    results = workers.map_in_workers(lambda entry: entry[1](), entries, 2)
    assert [next(results) for _ in range(3000)] == list(range(3000))
    results.close()
    assert int(next(entries)[0]) < 3500


@pytest.mark.parametrize("victim", ["parent", "worker"])
@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_a_killed_run(signal_number, victim, audio):
    os.mkfifo("stalled.wav")
    Path("slow.scp").write_text("a data/u00.wav\nb stalled.wav\n")
    argv = ["env", "--default-signal", "gvts", "compute-mfcc", "--num-threads=2", "scp:slow.scp", "ark:out.ark"]
    with subprocess.Popen(argv, stderr=subprocess.PIPE) as process, open("stalled.wav", "wb"):
        worker_id = int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()[0])
        os.kill(process.pid if victim == "parent" else worker_id, signal_number)
        _, messages = process.communicate(timeout=60)  # It returns when every process has closed the pipe.
    assert process.returncode and b"Traceback" not in messages and not Path("out.ark").exists()


class TerminatingResult:
    def __reduce__(self):
        signal.raise_signal(signal.SIGTERM)
        return int, ()


def test_worker_that_is_terminated_while_it_sends_a_result_exits():
    """The command's handler raises SystemExit, which the pool would catch there."""
    earlier_handler = signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    entries = [(str(index), Loaded(index)) for index in range(8)]
    try:
        with pytest.raises(FatalError, match="a worker was killed"):
            list(workers.map_in_workers(lambda _: TerminatingResult(), entries, 2))
    finally:
        signal.signal(signal.SIGTERM, earlier_handler)
    assert not multiprocessing.active_children()
