"""Each kind of input of gvts beamform gives the library's samples."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import add_noise, get_cli_error, read_ark, run_cli_successfully, run_shell, write_wav_scp

import gvts


@pytest.fixture(scope="module")
def array(samples):
    return np.stack([np.roll(add_noise(np.roll(samples, 50 * index)), -48 * index) for index in range(4)], axis=1)


@pytest.fixture(scope="module")
def expected(array):
    return gvts.beamform(array, 16000)


def write_channels(stem, array, suffix=".wav"):
    Path(stem).parent.mkdir(exist_ok=True, parents=True)
    names = [f"{stem}.CH{index + 1}{suffix}" for index in range(array.shape[1])]
    for name, channel in zip(names, array.T, strict=True):
        soundfile.write(name, channel, 16000)
    return names


def assert_has_samples(path, expected):
    np.testing.assert_allclose(soundfile.read(path, dtype="int16")[0], expected, atol=1)


def test_file_directory_and_table_agree_with_the_library(array, expected):
    table = write_wav_scp({"a": array}, directory="data")
    run_cli_successfully("beamform", "data/a.wav", "a.flac")
    run_cli_successfully("beamform", table, "ark:out.ark")
    run_cli_successfully("beamform", "data", "clean_data")
    Path("data/wav.scp").unlink()
    run_cli_successfully("beamform", "data", "clean")
    for path in ("a.flac", "clean/a.wav", "clean_data/audio/a.wav"):
        assert_has_samples(path, expected)
    np.testing.assert_allclose(read_ark("out.ark")["a"][1], expected, atol=1)


def test_channel_files_may_differ_in_format_and_access(array, expected):
    names = write_channels("a", array)
    names[2] = write_channels("a", array, ".flac")[2]
    Path(names[1]).chmod(0o600)
    run_cli_successfully("beamform", *names, "out.wav")
    assert_has_samples("out.wav", expected)
    assert not Path("out.wav").stat().st_mode & 0o077


def test_suffixes_join_the_files_of_a_directory(array, expected):
    write_channels("audio/S02_U01", array)
    soundfile.write("audio/S02_P05.wav", array[:, :2], 16000)
    messages = run_cli_successfully("beamform", "--channel-suffixes=.CH1,.CH2,.CH3,.CH4", "audio", "enhan")
    assert "skipped audio/S02_P05.wav" in messages
    assert [path.name for path in Path("enhan").iterdir()] == ["S02_U01.wav"]
    assert_has_samples("enhan/S02_U01.wav", expected)


def test_short_channel_file_is_padded_and_a_dead_one_is_named(array):
    damaged = array.copy()
    damaged[-3:, 0] = damaged[:, 2] = 0
    names = write_channels("a", damaged)
    soundfile.write(names[0], damaged[:-3, 0], 16000)
    messages = run_cli_successfully("beamform", *names, "out.wav")
    assert f"warning: a.CH1.wav has {len(array) - 3} samples" in messages and "out.wav: channel 2 differs" in messages
    assert_has_samples("out.wav", gvts.beamform(damaged[:, [0, 1, 3]], 16000))


def test_script_takes_beamformits_channels_file(array, expected):
    """Its lines are as CHiME-4, REVERB and AMI write them, and the last names a missing file."""
    names = [Path(name).relative_to("in").as_posix() for name in write_channels("in/bus/a", array)]
    absolute_names = " ".join(str(Path("in", name).absolute()) for name in names)
    lines = f"bus/a {names[3]} {names[1]}\n\nb-bf4\t{absolute_names}\nmeeting  {' '.join(names)}\ngone x.wav y.wav\n"
    Path("channels").write_text(lines, "utf-8-sig", newline="\r\n")
    process = run_shell("gvts-beamform.sh --nj 2 channels in out", check=False)
    assert process.returncode and "cannot use gone: cannot read in/x.wav" in process.stderr
    assert_has_samples("out/bus/a.wav", gvts.beamform(array[:, [3, 1]], 16000))
    assert_has_samples("out/b-bf4.wav", expected)
    process = run_shell("gvts-beamform.sh --nj 9 --skip-bad true --output-name %s/%s_MDM4 channels in out")
    assert "Beamformed 3 recordings" in process.stdout
    assert_has_samples("out/meeting/meeting_MDM4.wav", expected)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("../x a.CH1.wav a.CH2.wav", "would lie outside"),
        ("a.CH1 a.CH2.wav a.CH3.wav\ny a.CH1.wav a.CH2.wav", "both an input and an output"),
        ("x a.CH1.wav a.CH2.wav\n./x a.CH1.wav a.CH2.wav", "name the same output"),
    ],
)
def test_channels_file_cannot_lose_a_file(lines, cause, array):
    write_channels("in/a", array)
    Path("channels").write_text(lines)
    assert cause in get_cli_error("beamform", "--channels-file=channels", "--overwrite", "--part-count=2", "in", "in")


def test_each_segment_is_beamformed_for_its_own_talker(array):
    second = array[:, ::-1]
    write_wav_scp({"r": np.vstack([array, second])}, directory="data")
    duration = len(array) / 16000
    Path("data/segments").write_text(f"a r 0 {duration}\nb r {duration} -1\n")
    run_cli_successfully("beamform", "--reference-channel=0", "data", "out")
    assert Path("out/segments").read_text() == Path("data/segments").read_text()
    outputs = np.split(soundfile.read("out/audio/r.wav", dtype="int16")[0], 2)
    for output, part in zip(outputs, (array, second), strict=True):
        assert np.corrcoef(output, gvts.beamform(part, 16000, reference_channel=0))[0, 1] > 0.98


def test_long_recording_keeps_one_reference(array, expected):
    """Its pieces differ in their best channel, and a change of the reference would shift the timing."""
    first = np.resize(array[:, :2], (11 * 16000, 2))
    second = first.copy()
    first[:, 1] = add_noise(first[:, 1], 5)
    second[:, 0] = add_noise(second[:, 0], 5)
    soundfile.write("long.wav", recording := np.vstack([first, second]), 16000)
    run_cli_successfully("beamform", "long.wav", "out.wav")
    assert_has_samples("out.wav", gvts.beamform(recording, 16000, reference_channel=0))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("in/a.CH1.wav out.wav", "has one channel"),
        ("in/a.CH1.wav in/a.CH2.wav in/a.CH3.wav in/a.CH4.wav", "exists"),
        ("--overwrite in/a.CH1.wav in/a.CH2.wav in/a.CH3.wav", "--overwrite is for one input"),
        ("in/a.CH1.wav short.wav out.wav", "short.wav has 100 samples"),
        ("in in/a.CH1.wav out", "several inputs must be files"),
        ("--channel-suffixes=.CH1,.CH5 in out", "cannot read in/a.CH5.wav"),
        ("--channel-suffixes=.CH1,.CH1 in out", "repeats a suffix"),
        ("--channel-suffixes=.CH1,.CH2 in/a.CH1.wav out.wav", "not for this kind of input"),
    ],
)
def test_invalid_usage_is_refused_and_loses_nothing(words, cause, array):
    names = write_channels("in/a", array)
    soundfile.write("short.wav", array[:100, 0], 16000)
    assert cause in get_cli_error("beamform", *words.split())
    for name, channel in zip(names, array.T, strict=True):
        assert_has_samples(name, channel)
