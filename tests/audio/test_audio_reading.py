"""Audio is read completely or refused, in any format."""

import io
import os
import struct
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from support import encode_to_pipe, get_cli_error, run_cli_successfully

import gvts
from gvts.audio.reading import load_audio, open_audio

RATE = 16000


def encode_file(samples, container, codec, **options):
    with av.open(content := io.BytesIO(), "w", container, options) as file:
        stream = file.add_stream(codec, RATE if codec != "libopus" else 48000, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
        frame.rate = RATE
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return content.getvalue()


@pytest.fixture(params=["whole", "blocks", "pipe"])
def read_file(request):
    """Each route that a file takes into the tools."""
    return {
        "whole": load_audio,
        "blocks": lambda name: open_audio(name).to_audio(),
        "pipe": lambda name: load_audio(f"cat {name} |"),
    }[request.param]


@pytest.mark.parametrize(
    "containers",
    [*([name] * 2 for name in ("FLAC", "WAV", "OGG", "AIFF", "AU", "CAF", "W64", "NIST")), ["FLAC", "WAV"]],
    ids=str,
)
def test_concatenated_files_are_refused(containers, read_file, samples):
    for index, container in enumerate(containers):
        soundfile.write(str(index), samples, RATE, format=container)
    Path("joined").write_bytes(Path("0").read_bytes() + Path("1").read_bytes())
    assert len(read_file("0").samples) == len(samples)
    with pytest.raises(gvts.GvtsError, match="2 files joined"):
        read_file("joined")


@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
def test_truncated_ogg_is_refused(subtype, read_file, samples):
    soundfile.write("whole.ogg", np.tile(samples, 4), RATE, subtype)
    content = Path("whole.ogg").read_bytes()
    last_page = content.rindex(b"OggS")
    for size in (len(content) // 2, last_page + 3, last_page + 40, len(content) - 1):
        Path("truncated.ogg").write_bytes(content[:size])
        with pytest.raises(gvts.GvtsError, match="truncated"):
            read_file("truncated.ogg")


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF])
def test_wav_with_a_placeholder_length_is_read_to_its_end(size, read_file, samples):
    soundfile.write("piped.wav", samples, RATE, "PCM_24")
    content = bytearray(Path("piped.wav").read_bytes())
    struct.pack_into("<I", content, content.index(b"data") + 4, size)
    Path("piped.wav").write_bytes(content)
    np.testing.assert_array_equal(read_file("piped.wav").samples[:, 0], samples)


@pytest.mark.parametrize(("container", "codec"), [("ipod", "aac"), ("webm", "libopus"), ("ipod", "alac")])
def test_formats_of_ffmpeg_are_read_whole_or_refused(container, codec, read_file, samples):
    samples = np.tile(samples, 3)
    Path("phone").write_bytes(content := encode_file(samples, container, codec))
    decoded, rate, _ = read_file("phone")
    assert len(decoded) / rate == pytest.approx(len(samples) / RATE, abs=0.1)
    assert decoded.std() == pytest.approx(samples.std(), rel=0.1)
    Path("truncated").write_bytes(content[: len(content) // 2])
    with pytest.raises(gvts.GvtsError, match="truncated"):
        read_file("truncated")


def test_flac_from_a_pipe_needs_no_stated_length(samples):
    Path("piped.flac").write_bytes(encode_to_pipe(samples, "flac", "flac"))
    np.testing.assert_array_equal(load_audio("piped.flac").samples[:, 0], samples)


def test_playlist_does_not_open_other_files(samples):
    soundfile.write("secret.wav", samples, RATE)
    Path("list.wav").write_text("ffconcat version 1.0\nfile secret.wav\n")
    with pytest.raises(gvts.GvtsError, match="not audio"):
        load_audio("list.wav")


def test_latin1_name_and_headerless_file(samples):
    soundfile.write("a.wav", samples, RATE)
    os.rename("a.wav", name := os.fsdecode("café.wav".encode("latin-1")))
    run_cli_successfully("enhance", name, f"clean-{name}")
    assert len(load_audio(f"clean-{name}").samples) == len(samples)
    samples.tofile("a.raw")
    assert "headerless" in get_cli_error("enhance", "a.raw", "b.wav")


def test_headerless_audio_is_not_mistaken_for_a_compressed_format(training):
    for samples in training[:60]:
        samples.tofile("speech")
        with pytest.raises(gvts.GvtsError):
            load_audio("speech")
