"""A file is refused only if audio is missing from it."""

import struct
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from support import encode_to_pipe

import gvts
from gvts.audio.reading import load_audio, open_audio

RATE = 16000
NOISE = np.random.default_rng(0).normal(0, 3000, 6 * RATE).astype(np.int16)
ID3V1_TAG = b"TAG" + b"x" * 125
TRAILERS = {
    "ID3v1": ID3V1_TAG,
    "Lyrics3": b"LYRICSBEGIN" + b"la " * 500 + b"001511LYRICS200" + ID3V1_TAG,
    "picture": b"APETAGEX" + np.random.default_rng(0).bytes(200000),
    "zeros": bytes(100000),
    "erased flash": b"\xff" * 3000,
}


def read_samples(content):
    """By each route that a file takes into the tools."""
    Path("audio").write_bytes(content)
    whole, *others = load_audio("audio"), open_audio("audio").to_audio(), load_audio("cat audio |")
    for other in others:
        np.testing.assert_array_equal(other.samples, whole.samples)
    return whole.samples[:, 0]


def encode_file(container, subtype=None):
    soundfile.write("whole", NOISE, RATE, subtype, format=container)
    return Path("whole").read_bytes()


@pytest.mark.parametrize("trailer", TRAILERS)
@pytest.mark.parametrize("container", ["MP3", "FLAC", "OGG", "WAV", "W64", "NIST", "AIFF"])
def test_data_after_the_last_frame_does_not_matter(container, trailer):
    content = encode_file(container)
    expected, actual = read_samples(content), read_samples(content + TRAILERS[trailer])
    np.testing.assert_array_equal(actual[: len(expected)], expected)
    assert len(actual) - len(expected) < (1152 if container == "MP3" else 1)  # FFmpeg may keep the encoder's padding.


@pytest.mark.parametrize("container", ["MP3", "FLAC", "OGG"])
def test_another_recording_after_the_last_frame_is_refused(container):
    with pytest.raises(gvts.GvtsError, match="2 files joined"):
        read_samples(encode_file(container) + encode_file("WAV"))


@pytest.mark.parametrize("container", ["MP3", "FLAC", "OGG"])
def test_data_between_frames_is_refused(container):
    content = encode_file(container)
    middle = len(content) // 2
    with pytest.raises(gvts.GvtsError, match="damaged"):
        read_samples(content[:middle] + b"x" * 2000 + content[middle + 2000 :] + ID3V1_TAG)


def test_damage_in_the_last_frame_of_flac_is_refused():
    content = bytearray(encode_file("FLAC"))
    content[-100] ^= 1
    for damaged in (content, encode_file("FLAC")[:-100]):
        with pytest.raises(gvts.GvtsError, match="damaged"):
            read_samples(damaged + ID3V1_TAG)


@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
def test_ogg_needs_no_end_flag(subtype):
    content = encode_file("OGG", subtype)
    actual = read_samples(content[: content.rindex(b"OggS")])
    assert len(actual) > 4 * RATE
    np.testing.assert_allclose(actual[:-100], read_samples(content)[: len(actual) - 100], atol=1)


@pytest.mark.parametrize(("container", "shift_seconds"), [("OGG", 3.3), ("OGG", 0), ("FLAC", 0)])
def test_stream_copy_with_a_late_start_is_read(container, shift_seconds):
    """As `ffmpeg -ss 3.3 -c copy` makes it: from the packets of a whole second or so, perhaps at negative times."""
    expected = read_samples(encode_file(container))
    with av.open("whole") as source, av.open("late", "w", container.lower()) as target:
        stream = target.add_stream_from_template(source.streams[0])
        for packet in source.demux():
            if packet.size and packet.pts >= 3 * RATE:
                packet.pts = packet.dts = packet.pts - round(shift_seconds * RATE)
                packet.stream = stream
                target.mux(packet)
    actual = read_samples(Path("late").read_bytes())
    assert 2.6 < len(actual) / RATE < 3.1
    assert np.abs(np.correlate(actual, expected[-RATE:-4000]) / np.sum(expected[-RATE:-4000] ** 2)).max() > 0.99


@pytest.mark.parametrize(("container", "codec"), [("caf", "pcm_s16be"), ("aiff", "pcm_s16be"), ("w64", "pcm_s16le")])
def test_file_that_ffmpeg_wrote_to_a_pipe_is_read(container, codec):
    np.testing.assert_array_equal(read_samples(encode_to_pipe(NOISE, container, codec)), NOISE)


def test_rf64_from_a_pipe_is_read():
    content = encode_to_pipe(NOISE, "wav", "pcm_s16le", container_options={"rf64": "always"})
    assert content.startswith(b"RF64")
    np.testing.assert_array_equal(read_samples(content), NOISE)


def test_aiff_that_sox_wrote_to_a_pipe_is_read():
    content = bytearray(encode_file("AIFF"))
    for chunk, offset, size in ((b"FORM", 4, 0x7F00002E), (b"COMM", 10, 0x3F800000), (b"SSND", 4, 0x7F000008)):
        struct.pack_into(">I", content, content.index(chunk) + offset, size)
    np.testing.assert_array_equal(read_samples(content), NOISE)


def test_caf_that_libsndfile_wrote_to_a_pipe_is_read():
    """sox writes CAF through libsndfile, with seeks that have no effect."""

    class Pipe:
        content = b""

        def write(self, data):
            self.content += data
            return len(data)

        def seek(self, *_):
            return 0

        def tell(self):
            return len(self.content)

    soundfile.write(pipe := Pipe(), NOISE, RATE, format="CAF")
    assert pipe.content.count(pipe.content[:4]) == 3
    np.testing.assert_array_equal(read_samples(pipe.content), NOISE)
    with pytest.raises(gvts.GvtsError, match="2 files joined"):
        read_samples(3 * encode_file("CAF"))
