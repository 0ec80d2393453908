"""Audio, lists and options as users really have them."""

import resource
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import (
    TOOL_NAMES,
    assert_tables_close,
    compute_gvts_features,
    encode_to_pipe,
    get_cli_error,
    get_error_line,
    run_cli,
    run_cli_successfully,
    run_shell,
    write_wav_scp,
)

import gvts


def compute_features_of(location, *options):
    Path("one.scp").write_text(f"u {location}\n")
    return compute_gvts_features("compute-mfcc", *options, "scp:one.scp")


def get_error_for(location, *options):
    Path("one.scp").write_text(f"u {location}\n")
    line = get_cli_error("compute-mfcc", *options, "scp:one.scp", "ark:out.ark")
    assert "u: " in line and not list(Path().glob("*out.ark*"))
    return line


@pytest.fixture
def clean(samples):
    soundfile.write("u.wav", samples, 16000)
    return compute_features_of("u.wav")


@pytest.mark.parametrize(
    ("container", "coding"),
    [
        *(("WAV", coding) for coding in ("PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
        *((container, "PCM_16") for container in ("WAVEX", "RF64", "W64", "FLAC", "AIFF", "AU", "NIST", "CAF")),
        ("FLAC", "PCM_24"),
    ],
)
def test_lossless_formats_give_the_same_features_and_are_refused_when_cut(container, coding, samples, clean):
    soundfile.write("other", samples / 32768, 16000, coding, format=container)
    assert_tables_close(compute_features_of("other"), clean)
    Path("cut").write_bytes(Path("other").read_bytes()[:-3000])
    assert "truncated" in get_error_for("cut")


@pytest.mark.parametrize(
    ("container", "coding"),
    [*(("WAV", c) for c in ("ULAW", "PCM_U8", "IMA_ADPCM", "MS_ADPCM", "GSM610")), ("OGG", "VORBIS"), ("MP3", None)],
)
def test_lossy_formats_are_on_the_16_bit_scale(container, coding, samples):
    soundfile.write("other", samples, 16000, coding, format=container)
    decoded = soundfile.read("other", dtype="float32")[0] * 32768
    assert_tables_close(
        compute_features_of("other"), {"u": gvts.compute_mfcc(decoded, 16000, seed="u", full_scale=32768)}, 0.05
    )


@pytest.mark.parametrize("coding", ["PCM_16", "FLOAT"])
@pytest.mark.parametrize("placeholder", [0, 0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF])
def test_piped_wav_of_unknown_length_is_read(placeholder, coding, samples, clean):
    soundfile.write("stream.wav", samples / 32768, 16000, coding)
    content = bytearray(Path("stream.wav").read_bytes())
    for offset in (4, content.index(b"data") + 4):
        struct.pack_into("<I", content, offset, placeholder)
    Path("stream.wav").write_bytes(content)
    assert_tables_close(compute_features_of("cat stream.wav |"), clean)


@pytest.mark.parametrize("stated", [0x55555554, 0x2AAAAAAA, 0x15555554])
def test_placeholder_scaled_by_sox_is_recognised(stated, clean):
    """As from `ffmpeg -i 48k.wav -f wav - | sox -t wav - -r 16000 -t wav - |`, and the like."""
    content = bytearray(Path("u.wav").read_bytes())
    struct.pack_into("<I", content, 40, stated)
    Path("stream.wav").write_bytes(content)
    assert_tables_close(compute_features_of("cat stream.wav |"), clean)
    assert "--ignore-length" in get_error_for("head -c 9000 u.wav |")


@pytest.mark.parametrize(
    "rate", [{"flags": "+qscale", "global_quality": "472"}, {"b": "64k"}], ids=["variable", "constant"]
)
def test_mp3_that_states_no_length_is_read_whole(rate, samples):
    long = np.resize(samples, 320000)
    Path("piped.mp3").write_bytes(encode_to_pipe(long, "mp3", "libmp3lame", **rate))
    assert b"Xing" not in Path("piped.mp3").read_bytes()[:200]
    for location in ("piped.mp3", "cat piped.mp3 |"):
        actual = compute_features_of(location)["u"]
        assert 0 <= len(actual) - 1998 < 15  # The encoder's delay and padding.
        assert actual[-300:, 0].max() == pytest.approx(gvts.compute_mfcc(long, 16000)[-300:, 0].max(), abs=1)


def test_joined_ogg_files_are_refused_with_advice(samples):
    soundfile.write("one", samples, 16000, format="OGG")
    assert "2 files joined" in (line := get_error_for("cat one one |")) and "ffmpeg" in line


def test_joined_mp3_frames_are_one_valid_stream(samples):
    soundfile.write("one", samples, 16000, format="MP3")
    assert 0 <= len(compute_features_of("cat one one |")["u"]) - 2 * len(compute_features_of("one")["u"]) < 25


def test_silent_first_channel_is_refused(samples, clean):
    soundfile.write("stereo.wav", np.column_stack([samples // 1000, samples]), 16000)
    assert "--channel=1" in get_error_for("stereo.wav")
    assert_tables_close(compute_features_of("stereo.wav", "--channel=1"), clean)


def test_trailing_bytes_from_a_command_are_ignored(clean):
    assert_tables_close(compute_features_of("cat u.wav; head -c 300000 /dev/zero |"), clean)


def test_command_means_what_it_does_in_bash(clean, monkeypatch):
    """Some commands are started without Bash. The script has no #! line."""
    monkeypatch.setenv("NAME", "u.wav")
    Path("script").write_text('cat "$@"')
    Path("script").chmod(0o700)
    for command in ("cat  u.wav", "cat $NAME", "cat u.w?v", "A=1 cat u.wav", "command cat u.wav", "./script u.wav"):
        assert_tables_close(compute_features_of(f"{command} |"), clean)
    assert "status 127" in get_error_for("absent-program u.wav |")


def test_paths_may_contain_shell_characters(clean):
    for name in ("a b.wav", "x|y.wav", "$(touch sprung).wav"):
        Path(name).write_bytes(Path("u.wav").read_bytes())
        assert_tables_close(compute_features_of(name), clean)
    assert_tables_close(compute_features_of("cat 'x|y.wav' | cat |"), clean)
    assert not Path("sprung").exists()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n" + text.replace(" ", " \t").replace("\n", "  \n\n").rstrip(),
    ],
)
def test_lists_and_configs_accept_any_line_ending(save, wav_scp):
    Path("segments").write_text("a u0 0 1\nb u1 0.5 -1\n")
    Path("conf").write_text("--num-ceps=7 # a comment\n--use-energy=false\n")
    line = "compute-mfcc", "--config=conf", "--segments=segments", wav_scp
    expected = compute_gvts_features(*line)
    assert expected["a"].shape == (98, 7)
    for file in map(Path, ("segments", "conf", "wav.scp")):
        file.write_bytes(save(file.read_text()).encode())
    assert_tables_close(compute_gvts_features(*line), expected)


def test_command_line_overrides_the_config_file_in_any_letter_case(wav_scp):
    Path("conf").write_text("--Num_Ceps=7\n--WINDOW-TYPE=Hamming\n--use-energy=False\n")
    expected = compute_gvts_features("compute-mfcc", "--num-ceps=5", "--window-type=hamming", "--use-energy=f", wav_scp)
    assert_tables_close(compute_gvts_features("compute-mfcc", "--num-ceps=5", "--config=conf", wav_scp), expected)


def test_recording_is_read_once_for_interleaved_segments(wav_scp):
    Path("segments").write_text("a u0 0 1\nb u1 0 1\nc u0 0.5 1.2\nd u1 0.2 -1\ne u0 0 0.3\n")
    expected = compute_gvts_features("compute-mfcc", "--segments=segments", wav_scp)
    Path("counted.scp").write_text(
        "".join(f"{key} echo {key} >>reads; cat {key}.wav |\n" for key in ("u0", "u1", "u2"))
    )
    assert_tables_close(compute_gvts_features("compute-mfcc", "--segments=segments", "scp:counted.scp"), expected)
    assert Path("reads").read_text() == "u0\nu1\n"


def test_dither_depends_on_the_id_alone(samples):
    forward = compute_gvts_features("compute-mfcc", write_wav_scp({"a": samples, "b": samples}))
    assert_tables_close(compute_gvts_features("compute-mfcc", write_wav_scp({"b": samples})), {"b": forward["b"]})
    assert not np.array_equal(forward["a"], forward["b"])


def test_bad_audio_is_named(samples, clean):
    soundfile.write("8k.wav", samples, 8000)
    assert "8000 Hz" in (line := get_error_for("8k.wav", "--allow-downsample")) and "--allow-upsample" in line
    soundfile.write("nan.wav", np.r_[samples / 32768, np.nan], 16000, "FLOAT")
    assert "NaN" in get_error_for("nan.wav")
    Path("cut.wav").write_bytes(Path("u.wav").read_bytes()[:-2])
    assert "truncated" in get_error_for("cut.wav")
    Path("packed.sph").write_bytes(b"NIST_1A\n   1024\nsample_coding -s26 pcm,embedded-shorten-v2.00\n".ljust(2000))
    assert "sph2pipe" in get_error_for("packed.sph")
    assert "not audio" in get_error_for("one.scp")
    assert "No such file" in get_error_for("missing.wav")
    assert "status 3" in get_error_for("exit 3 |")
    assert "status 4" in get_error_for("cat u.wav; exit 4 |")
    assert "1 channel" in get_error_for("u.wav", "--channel=1")


def test_header_that_points_before_the_file_gives_one_line(samples):
    soundfile.write("whole.aiff", samples, 16000)
    process = run_shell("echo 'u head -c 30 whole.aiff |' | gvts compute-mfcc scp:- ark:-", check=False)
    assert process.returncode == 1 and "not audio" in get_error_line(process.stderr)


def test_p_keeps_what_comes_before_the_damage_in_an_archive(wav_scp):
    run_shell(f"wav-copy {wav_scp} ark:- | head -c -100 >cut.ark")
    assert "u2: truncated" in get_cli_error("compute-mfcc", "ark:cut.ark", "ark:out.ark")
    assert "Done 2 utterances, skipped 1" in run_cli_successfully("compute-mfcc", "ark,p:cut.ark", "ark:out.ark")


def test_stereo_warns_as_kaldi_does(samples):
    stereo = write_wav_scp({"u": np.column_stack([samples, samples])})
    assert "warning: u: 2 channels" in run_cli_successfully("compute-mfcc", stereo, "ark:out.ark")


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("wav.scp", b"u0 u0.wav\nu0 u1.wav\n", "wav.scp:2: duplicate id u0"),
        ("wav.scp", b"u0\n", "wav.scp:1: nothing follows"),
        ("wav.scp", "u0 u0.wav\n".encode("utf-16"), "not UTF-8"),
        ("segments", b"a u0 0,5 1\n", "a: expected"),
        ("segments", b"a u0 1 0.5\n", "start < end"),
        ("segments", b"a u0 nan 1\n", "start < end"),
        ("segments", b"a u0 0 99\n", "outside u0"),
        ("segments", b"a u9 0 1\n", "u9 is not in wav.scp"),
        ("segments", b"", "segments is empty"),
        ("conf", b"--num-cepz=3\n", "conf:1: unknown option --num-cepz; did you mean --num-ceps?"),
        ("conf", b"dither=0\n", "conf:1: expected --name=value"),
        ("conf", b"--dither=0,5\n", "not a comma"),
        ("conf", b"--dither 0\n", "write --name=value"),
        ("conf", b"--dither=nan\n", "must lie between"),
        ("conf", b"--num-mel-bins=200\n", "too large"),
        ("conf", b"--high-freq=9000\n", "--high-freq=9000"),
    ],
)
def test_bad_lists_and_options_are_named(file, content, cause, wav_scp):
    Path("segments").write_text("a u0 0 1\n")
    Path("conf").touch()
    Path(file).write_bytes(content)
    assert cause in get_cli_error("compute-mfcc", "--config=conf", "--segments=segments", wav_scp, "ark:out.ark")


def test_only_short_utterances_are_skipped_unless_p_is_given(samples):
    listed = write_wav_scp({"short": samples[:399], "fine": samples, "gone": samples})
    Path("gone.wav").unlink()
    status, errors = run_cli("compute-mfcc", listed, "ark:out.ark")
    assert status == 1 and "skipped short: 399 samples are shorter than a frame" in errors
    errors = run_cli_successfully("compute-mfcc", "scp,p:wav.scp", "ark:out.ark")
    assert "skipped gone" in errors and "Done 1 utterances, skipped 2" in errors


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("compute-mfcc --num-mel-bins=99999999 scp:wav.scp ark:out", "must lie between"),
        ("compute-mfcc --frame-length=2000 scp:wav.scp ark:out", "--frame-length"),
        ("train-gmm --num-gauss=99999999 scp:wav.scp out", "must lie between"),
        ("compute-mfcc scp:huge.scp ark:out", "past the limit"),
        ("compute-mfcc --allow-upsample scp:slow.scp ark:out", "cannot resample from 1 Hz"),
    ],
)
def test_huge_sizes_are_refused_under_a_memory_cap(line, cause, wav_scp):
    for name, offset, value in (("huge", 40, 0x70000000), ("slow", 24, 1)):
        content = bytearray(Path("u0.wav").read_bytes())
        struct.pack_into("<I", content, offset, value)
        Path(f"{name}.wav").write_bytes(content)
        Path(f"{name}.scp").write_text(f"u {name}.wav\n")
    process = run_shell(
        f"gvts {line}", check=False, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30,) * 2)
    )
    assert process.returncode == 1 and cause in get_error_line(process.stderr)


@pytest.mark.parametrize("tool", TOOL_NAMES)
def test_help_has_an_example(tool, capsys):
    run_cli_successfully(*tool.split(), "--help")
    assert f"Example: gvts {tool} " in capsys.readouterr().out
    assert "expected" in get_cli_error(*tool.split(), *(["one", "two"] if tool == "info" else []))


def test_library_refuses_several_channels_and_unknown_options(samples):
    with pytest.raises(gvts.GvtsError, match="one channel"):
        gvts.compute_mfcc(np.column_stack([samples, samples]), 16000)
    with pytest.raises(gvts.GvtsError, match="unknown option num_cepz"):
        gvts.compute_mfcc(samples, 16000, num_cepz=3)


@pytest.mark.parametrize("function", [gvts.compute_mfcc, gvts.compensate, gvts.estimate, gvts.enhance])
@pytest.mark.parametrize("name", ["noises", "dither"])
def test_array_as_an_option_is_refused(function, name, samples):
    with pytest.raises(gvts.GvtsError, match=name):
        function(samples, 16000, **{name: samples})


@pytest.mark.parametrize("kind", ["fbank", "mfcc", "gmfcc", "plp", "lpcc"])
def test_library_and_the_command_agree(kind, wav_scp, samples):
    actual = getattr(gvts, f"compute_{kind}")(samples, 16000, seed="u0", frame_shift=12)
    assert actual.dtype == np.float32
    np.testing.assert_array_equal(actual, compute_gvts_features(f"compute-{kind}", "--frame-shift=12", wav_scp)["u0"])
