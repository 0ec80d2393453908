"""Containers keep their timing and their default track. Damaged ones are refused, and valid ones are not."""

import os
import resource
import struct
import tarfile
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from support import get_cli_error, run_cli_successfully, run_shell

import gvts
from gvts.audio import ffmpeg, integrity
from gvts.audio.blocks import AudioBlocks
from gvts.audio.reading import load_audio, open_audio

RATE = 16000
NOISE = np.random.default_rng(0).normal(0, 3000, 6 * RATE).astype(np.int16)


def write_container(name, codec, tracks=({0: NOISE},), video_seconds=0, **options):
    """Each track maps start times in seconds to samples. The last track is the default one."""
    with av.open(name, "w", options=options) as file:
        streams = [file.add_stream(codec, RATE, layout="mono", bit_rate=32000) for _ in tracks]
        streams[-1].disposition = av.stream.Disposition.default.value
        if video_seconds:
            video = file.add_stream("mpeg4", 5, width=64, height=64)
            pixels = np.random.default_rng(0).integers(0, 256, (5 * video_seconds, 64, 64, 3), np.uint8)
            frames = [av.VideoFrame.from_ndarray(image, "rgb24") for image in pixels]
            file.mux([packet for frame in [*frames, None] for packet in video.encode(frame)])
        for stream, track in zip(streams, tracks, strict=True):
            for start, samples in track.items():
                for offset in range(0, len(samples), 1600):
                    frame = av.AudioFrame.from_ndarray(samples[None, offset : offset + 1600], "s16", "mono")
                    frame.rate = RATE
                    frame.time_base = Fraction(1, RATE)
                    frame.pts = start * RATE + offset
                    file.mux(stream.encode(frame))
            file.mux(stream.encode(None))
    return Path(name).read_bytes()


def write_wav(name, stated_bytes, file_bytes):
    """A sparse file."""
    soundfile.write(name, NOISE, RATE)
    with open(name, "r+b") as file:
        for offset, size in ((4, stated_bytes + 36), (40, stated_bytes)):
            os.pwrite(file.fileno(), struct.pack("<I", size % 2**32), offset)
        file.truncate(44 + file_bytes)


def test_gap_and_late_start_become_silence():
    write_container("a.mkv", "pcm_s16le", [{2: NOISE[:RATE], 5: NOISE[:RATE]}], video_seconds=6)
    expected = np.tile(np.r_[np.zeros(2 * RATE), NOISE[:RATE]], 2)
    np.testing.assert_array_equal(load_audio("a.mkv").samples[:, 0], expected)


def test_gap_past_the_limit_is_refused():
    write_container("a.mka", "pcm_s16le", [{0: NOISE, 10**6: NOISE}])
    assert "past the limit" in get_cli_error("enhance", "a.mka", "out.wav")


@pytest.mark.parametrize(("name", "codec"), [("a.mka", "flac"), ("a.m4a", "alac")])
def test_default_track_is_read(name, codec):
    write_container(name, codec, [{0: 0 * NOISE}, {0: NOISE}])
    np.testing.assert_array_equal(load_audio(name).samples[:, 0], NOISE)


@pytest.mark.parametrize(
    ("name", "codec", "video_seconds"),
    [
        ("a.mkv", "flac", 6),
        ("a.avi", "pcm_s16le", 6),
        ("a.mp4", "aac", 6),
        ("a.wmv", "wmav2", 9),
        ("a.caf", "pcm_f32le", 0),
        ("a.oga", "flac", 0),
        ("a.mp3", "libmp3lame", 0),
        ("a.wav", "libmp3lame", 0),
    ],
)
def test_whole_file_is_read_and_a_part_is_refused(name, codec, video_seconds):
    content = write_container(name, codec, video_seconds=video_seconds)
    assert len(load_audio(name).samples) / RATE == pytest.approx(6, abs=0.1)
    Path("directory").mkdir()
    for fraction in (0.31, 0.5, 0.77):
        Path("directory", name).write_bytes(content[: int(fraction * len(content))])
        assert "truncated" in get_cli_error("compute-mfcc", "directory", "ark:out.ark")


@pytest.mark.parametrize(
    ("name", "codec"), [("a.wma", "wmav2"), ("a.m4a", "aac"), ("a.mka", "flac"), ("a.mp3", "libmp3lame")]
)
def test_joined_containers_are_refused(name, codec):
    Path("joined").write_bytes(2 * write_container(name, codec))
    with pytest.raises(gvts.GvtsError, match=r"files joined|damaged"):
        load_audio("joined")


@pytest.mark.parametrize(("name", "subtype"), [("a.ogg", "VORBIS"), ("a.ogg", "OPUS"), ("a.flac", "PCM_16")])
@pytest.mark.parametrize("position", [0.2, 0.5])
def test_damaged_page_or_frame_is_refused(position, name, subtype):
    soundfile.write(name, NOISE, RATE, subtype)
    assert load_audio(name).samples.shape == (len(NOISE), 1) and load_audio(name).rate == RATE
    with open(name, "r+b") as file:
        os.pwrite(file.fileno(), bytes(200), int(position * os.path.getsize(name)))
    with pytest.raises(gvts.GvtsError, match="damaged"):
        load_audio(name)


def test_headerless_formats_are_refused_under_any_name():
    Path("directory").mkdir()
    for name in ("directory/a.ul", "a.s8"):
        NOISE.tofile(name)
    assert "states no rate" in get_cli_error("compute-mfcc", "directory", "ark:out.ark")
    assert "not audio" in get_cli_error("compute-mfcc", "--allow-downsample", "a.s8", "ark:out.ark")


def test_archives_and_silent_videos_in_a_directory_are_skipped():
    Path("directory").mkdir()
    soundfile.write("directory/a.wav", NOISE, RATE)
    with tarfile.open("directory/backup.tar", "w") as archive:
        for name in ("b.wav", "c.wav"):
            archive.add("directory/a.wav", name)
    with av.open("directory/silent.mp4", "w") as file:
        video = file.add_stream("mpeg4", 5, width=64, height=64)
        file.mux([*video.encode(av.VideoFrame(64, 64, "yuv420p")), *video.encode(None)])
    assert "Done 1 utterances, skipped 2" in run_cli_successfully("compute-mfcc", "directory", "ark:out.ark")


@pytest.mark.parametrize(
    "suffix", [b"LIST\x88\x13\0\0" + b"x" * 5000, b"TAG" + b"x" * 125, b"ID3" + b"x" * 5000], ids=len
)
def test_wav_may_end_with_metadata(suffix):
    soundfile.write("a.wav", NOISE, RATE)
    Path("a.wav").write_bytes(Path("a.wav").read_bytes() + suffix)
    for audio in (load_audio("a.wav"), open_audio("a.wav").to_audio()):
        np.testing.assert_array_equal(audio.samples[:, 0], NOISE)


@pytest.mark.parametrize("stated_bytes", [RATE, 7200 * 2 * RATE])
def test_wav_with_another_length_than_stated_is_refused(stated_bytes):
    write_wav("a.wav", stated_bytes, NOISE.nbytes)
    for read in (load_audio, open_audio):
        for location in ("a.wav", "cat a.wav |"):
            with pytest.raises(gvts.GvtsError, match=r"truncated|longer than its header"):
                read(location)


def test_wav_whose_size_wrapped_is_not_read_in_part(monkeypatch):
    write_wav("a.wav", 2**32 + NOISE.nbytes, 2**32 + NOISE.nbytes)
    with pytest.raises(gvts.GvtsError, match="longer than its header"):
        load_audio("a.wav")
    monkeypatch.setattr(integrity, "check_single_file", lambda _: None)
    ignores_length = []  # Decoding the file would write 8 GiB.
    monkeypatch.setattr(
        ffmpeg, "decode_with_ffmpeg", lambda _, flag: ignores_length.append(flag) or AudioBlocks((), 1, 1, 0)
    )
    open_audio("a.wav")
    assert ignores_length == [True]


def test_large_file_is_not_mapped():
    write_wav("a.wav", 3 << 30, 3 << 30)
    script = "from gvts.audio.reading import open_audio; print(open_audio('a.wav').frame_count)"
    process = run_shell(
        f'python -c "{script}"', preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30,) * 2)
    )
    assert int(process.stdout) == 3 << 29
