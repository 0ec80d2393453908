"""`gvts enhance` overwrites nothing, omits nothing, and exposes nothing."""

import io
import os
import re
import resource
import shutil
import stat
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import add_noise, encode_to_pipe, get_cli_error, run_cli, run_cli_successfully, run_shell, write_wav_scp

import gvts
from gvts.audio import writing
from gvts.audio.blocks import AudioBlocks
from gvts.files.outputs import Outputs
from gvts.kaldi.text import read_transcripts


@pytest.fixture(autouse=True)
def noisy(samples):
    Path("noisy").mkdir()
    for name in "ab":
        soundfile.write(f"noisy/{name}.wav", noisy := add_noise(samples), 16000)
    return noisy


def read_tree(directory="."):
    return {str(path): path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


def test_existing_files_are_replaced_only_on_request(samples, noisy):
    Path("clean").mkdir()
    soundfile.write("clean/b.wav", samples, 16000)
    before = read_tree()
    for arguments in (["noisy", "clean"], ["noisy/a.wav", "clean/b.wav"]):
        assert "give --overwrite" in get_cli_error("enhance", *arguments)
    Path("clean/b.wav").chmod(0o444)
    assert "read-only" in get_cli_error("enhance", "--overwrite", "noisy/a.wav", "clean/b.wav")
    process = run_shell("gvts enhance --overwrite - noisy/a.wav <noisy/a.wav", check=False)
    assert "both an input and an output" in process.stderr and read_tree() == before
    Path("clean/b.wav").chmod(0o644)
    run_cli_successfully("enhance", "--overwrite", "noisy", "clean")
    np.testing.assert_array_equal(soundfile.read("clean/b.wav", dtype="int16")[0], gvts.enhance(noisy, 16000))


def test_features_do_not_replace_the_audio_of_a_list():
    Path("wav.scp").write_text("a noisy/a.wav\n")
    before = read_tree()
    assert "both an input and an output" in get_cli_error("compute-mfcc", "scp:wav.scp", "scp:wav.scp")
    assert read_tree() == before


def test_large_wav_is_written_as_rf64(noisy, monkeypatch):
    monkeypatch.setattr(writing, "MAX_WAV_BYTES", len(noisy))
    run_cli_successfully("enhance", "noisy/a.wav", "large.wav")
    assert (soundfile.info("large.wav").format, soundfile.info("large.wav").frames) == ("RF64", len(noisy))
    assert "would exceed 4 GiB" in get_cli_error("enhance", "noisy/a.wav", "large.aiff")


@pytest.mark.parametrize("name", ["out.flac", "out.ogg", "out.mp3", "out.wav"])
def test_full_disk_in_the_last_block_keeps_the_earlier_output(name):
    run_cli_successfully("enhance", "noisy/a.wav", name)
    before = read_tree()
    limit = Path(name).stat().st_size - 50
    process = run_shell(
        f"gvts enhance --overwrite noisy/a.wav {name}",
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert process.returncode == 1 and "cannot write" in process.stderr and "Traceback" not in process.stderr
    assert read_tree() == before


def test_long_vorbis_block_does_not_overflow_the_stack():
    samples = np.random.default_rng(0).normal(0, 100, (12 * 192000, 1))
    with Outputs() as outputs:
        writing.write_audio("out.ogg", AudioBlocks([samples], 192000, 1, len(samples)), outputs, overwrite=False)
    assert soundfile.info("out.ogg").frames == len(samples)
    soundfile.write("fast.wav", samples[:9000] / 32768, 384000)
    assert "cannot encode 384000 Hz" in get_cli_error("enhance", "fast.wav", "fast.ogg")


def test_piped_24_bit_audio_stays_24_bit(noisy):
    soundfile.write("deep.wav", noisy, 16000, "PCM_24")
    run_shell("cat deep.wav | gvts enhance - - | cat >out")
    assert soundfile.info(io.BytesIO(Path("out").read_bytes())).subtype == "PCM_24"


def test_every_file_of_a_directory_is_enhanced_or_named(noisy):
    Path("elsewhere").mkdir()
    Path("noisy/linked").symlink_to("../elsewhere")
    Path("elsewhere/loop").symlink_to("../noisy")
    for name, container in (("c.w64", "W64"), ("d.au", "AU"), ("e.caf", "CAF"), ("f.oga", "OGG"), ("g.take1", "WAV")):
        soundfile.write(f"elsewhere/{name}", noisy, 16000, format=container)
    for name in ("a", "h"):
        Path(f"noisy/{name}.webm").write_bytes(encode_to_pipe(noisy, "webm", "libopus"))
    Path("noisy/notes.txt").write_text("not audio")
    messages = run_cli_successfully("enhance", "noisy", "noisy/clean")
    assert {path.removeprefix("noisy/clean/") for path in read_tree("noisy/clean")} == {
        *("a.wav", "b.wav", "a.webm.wav", "h.wav"),
        *(f"linked/{name}" for name in ("c.w64", "d.au", "e.caf", "f.oga", "g.take1.wav")),
    }
    assert "skipped noisy/notes.txt" in messages and "skipped noisy/linked/loop" in messages
    assert "Done 9 utterances, skipped 2" in run_cli_successfully("enhance", "--overwrite", "noisy", "noisy/clean")


def test_directory_run_resumes_after_a_bad_file():
    Path("noisy/a.wav").rename("good.wav")
    Path("noisy/a.wav").write_text("not audio")
    assert "--skip-bad" in get_cli_error("enhance", "noisy", "clean")
    first_time = Path("clean/b.wav").stat().st_mtime_ns
    assert "skipped noisy/a.wav" in run_cli_successfully("enhance", "--skip-bad", "noisy", "clean")
    assert "give --overwrite" in get_cli_error("enhance", "--max-reduction=6", "noisy", "clean")
    Path("good.wav").replace("noisy/a.wav")
    run_cli_successfully("enhance", "noisy", "clean")
    assert sorted(os.listdir("clean")) == ["a.wav", "b.wav"] and Path("clean/b.wav").stat().st_mtime_ns == first_time


def test_data_directory_loses_only_its_bad_recordings():
    Path("data").mkdir()
    for name, text in {
        "wav.scp": "r1 noisy/a.wav\nr2 missing.wav\n",
        "segments": "u1 r1 0 1\nu2 r2 0 1\n",
        "text": "u1 YES\nu2 NO\n",
        "utt2spk": "u1 s1\nu2 s2\n",
        "spk2utt": "s1 u1\ns2 u2\n",
        "spk2gender": "s1 f\ns2 m\n",
        "reco2dur": "r1 2\nr2 2\n",
    }.items():
        Path("data", name).write_text(text)
    assert run_cli("enhance", "data", "new")[0] == 1 and not Path("new/wav.scp").exists()
    run_cli_successfully("enhance", "--skip-bad", "data", "new")
    for path in Path("data").iterdir():
        assert list(read_transcripts(f"new/{path.name}")) == list(read_transcripts(path))[:1]
    os.link("noisy/b.wav", "missing.wav")
    run_cli_successfully("enhance", "data", "new")
    assert len(read_transcripts("new/text")) == 2 and "is not empty" in get_cli_error("enhance", "data", "new")


def test_data_directory_is_listed_a_bounded_number_of_times(noisy, monkeypatch):
    write_wav_scp({f"u{index}": noisy[:800] for index in range(5)}, directory="data")
    for index in range(40):
        Path(f"data/list{index}").touch()
    calls = []
    scandir = os.scandir
    monkeypatch.setattr(os, "scandir", lambda *arguments: calls.append(arguments) or scandir(*arguments))
    run_cli_successfully("enhance", "data", "new")
    assert len(calls) < 10


def test_private_inputs_give_private_outputs():
    Path("data").mkdir(0o700)
    for name, text in (("wav.scp", "a noisy/a.wav\n"), ("text", "a SECRET\n"), ("utt2spk", "a a\n")):
        Path("data", name).write_text(text)
    Path("data/text").chmod(0o600)
    Path("noisy").chmod(0o700)
    Path("noisy/b.wav").chmod(0o600)
    for arguments in (["data", "new"], ["noisy", "clean"], ["noisy/b.wav", "b.wav"], ["scp:data/wav.scp", "cut"]):
        run_cli_successfully("enhance", *arguments)
    run_cli_successfully("recipe", "prepare", "--corpus=data", "own", "imported")
    run_shell("make_gmfcc.sh data log feats")
    for path in ("new", "new/text", "clean", "clean/b.wav", "b.wav", "cut", "imported", *Path("feats").iterdir()):
        assert not stat.S_IMODE(os.stat(path).st_mode) & 0o077, path


def get_mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.fixture
def default_umask():
    previous = os.umask(0o022)
    yield
    os.umask(previous)


def test_existing_directories_and_files_keep_their_modes(default_umask):
    for name, mode in (("shared", 0o2775), ("scratch", 0o1777)):
        Path(name).mkdir()
        Path(name).chmod(mode)
    Path("old.wav").touch()
    Path("old.wav").chmod(0o664)
    run_cli_successfully("enhance", "noisy/a.wav", "old.wav")
    Path("noisy").chmod(0o700)
    run_cli_successfully("enhance", "noisy", "scratch")
    run_cli_successfully("compute-mfcc", "noisy", "shared")
    modes = [get_mode(name) for name in ("old.wav", "shared", "scratch", "scratch/a.wav", "shared/a.npy")]
    assert modes == [0o664, 0o2775, 0o1777, 0o600, 0o600]


@pytest.mark.parametrize(
    ("location", "source_mode", "expected"),
    [
        ("noisy/a.wav", 0o644, 0o644),
        ("noisy/a.wav", 0o640, 0o640),
        ("noisy/a.wav", 0o600, 0o600),
        ("cat noisy/a.wav |", 0o644, 0o600),
    ],
)
def test_audio_from_a_list_is_no_more_readable_than_its_source(location, source_mode, expected, default_umask):
    Path("noisy").chmod(0o755)
    Path("noisy/a.wav").chmod(source_mode)
    Path("data").mkdir()
    Path("data/wav.scp").write_text(f"u {location}\n")
    Path("segments").write_text("s u 0 1\n")
    run_cli_successfully("enhance", "data", "new")
    run_cli_successfully("enhance", "--segments=segments", "scp:data/wav.scp", "cut")
    run_cli_successfully("enhance", "scp:data/wav.scp", "ark:clean.ark")
    run_cli_successfully("recipe", "copy-audio", "scp:data/wav.scp", "ark:copy.ark")
    assert {get_mode(name) for name in ("new/audio/u.wav", "cut/s.wav", "clean.ark", "copy.ark")} == {expected}


def test_archive_and_plot_are_replaced_only_on_request():
    Path("wav.scp").write_text("a noisy/a.wav\n")
    for name, words in (
        ("out.ark", ["scp:wav.scp", "ark:out.ark"]),
        ("a.svg", ["--plot=a.svg", "noisy/a.wav", "a.wav"]),
    ):
        Path(name).write_text("earlier")
        assert "give --overwrite" in get_cli_error("enhance", *words) and Path(name).read_text() == "earlier"
        run_cli_successfully("enhance", "--overwrite", *words)
        assert Path(name).stat().st_size > 1000


def test_each_input_gets_an_output_of_its_own(noisy):
    Path("noisy/talk.mp4").write_bytes(encode_to_pipe(noisy[:8000], "flac", "flac"))
    soundfile.write("noisy/talk.mp4.wav", noisy[:4000], 16000)
    run_cli_successfully("enhance", "noisy", "clean")
    assert [soundfile.info(f"clean/talk.mp4{suffix}").frames for suffix in (".wav", ".wav.wav")] == [4000, 8000]


def test_run_on_other_input_does_not_take_over_an_incomplete_directory():
    shutil.copytree("noisy", "other")
    Path("noisy/bad.wav").write_text("not audio")
    run_cli_successfully("enhance", "--skip-bad", "noisy", "clean")
    assert "give --overwrite" in get_cli_error("enhance", "other", "clean")


def test_concurrent_runs_do_not_replace_each_others_files():
    Path("data").mkdir()
    Path("data/wav.scp").write_text("u gvts enhance --overwrite noisy new 2>second.log; cat noisy/a.wav |\n")
    run_cli_successfully("enhance", "data", "new")
    assert "another run is writing" in Path("second.log").read_text()
    Path("wav.scp").write_text("u echo other >out.ark; cat noisy/a.wav |\n")
    assert "out.ark exists" in get_cli_error("enhance", "scp:wav.scp", "ark:out.ark")
    assert Path("out.ark").read_text() == "other\n"


@pytest.mark.parametrize(("size_limit", "thread_count"), [(10, 1), (5000, 1), (5000, 2)])
def test_failed_write_is_not_a_bad_recording(size_limit, thread_count, noisy):
    soundfile.write("noisy/0.wav", noisy[:800], 16000)
    process = run_shell(
        f"gvts enhance --skip-bad --num-threads={thread_count} noisy clean",
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size_limit, size_limit)),
    )
    assert process.returncode == 1 and "cannot write" in process.stderr and "skipped" not in process.stderr


def test_invalid_segments_fail_the_run_or_are_left_out():
    Path("data").mkdir()
    Path("data/wav.scp").write_text("r noisy/a.wav\n")
    Path("data/segments").write_text("a r 0 1\nb r 1 0.5\nc r 90 91\nd absent 0 1\ne r 0 1 1\n")
    Path("data/text").write_text("".join(f"{key} YES\n" for key in "abcde"))
    status, errors = run_cli("enhance", "data", "new")
    assert status == 1 and re.findall(r"cannot use (\w)", errors) == list("bcde")
    run_cli_successfully("enhance", "--skip-bad", "data", "new")
    assert list(read_transcripts("new/segments")) == list(read_transcripts("new/text")) == ["a"]


def test_any_id_gives_a_file_name():
    keys = ["語" * 40, "語" * 200, "語" * 201, "話者\u30001"]
    Path("data").mkdir()
    Path("data/wav.scp").write_text("".join(f"{key} noisy/a.wav\n" for key in keys))
    run_cli_successfully("enhance", "data", "new")
    run_cli_successfully("compute-mfcc", "new", "feats")
    assert set(read_transcripts("new/wav.scp")) == set(keys)
    assert len(os.listdir("new/audio")) == len(os.listdir("feats")) == 4 and Path(f"feats/{keys[0]}.npy").exists()


def test_dc_offset_is_not_modulated(noisy):
    shifted, centred = (gvts.enhance(noisy + offset, 16000, full_scale=32768) for offset in (3000.0, 0.0))
    assert np.abs(shifted - 3000 - centred).max() < 0.02 * np.abs(centred).max()
