"""The open benchmark's data: mixing, splits and download."""

from pathlib import Path

import numpy as np
import pytest
from scipy import signal
from support import run_shell

from gvts import GvtsError
from gvts.experiments.corpora import benchmark, download, mixing, noises, rooms


def test_snr_is_of_active_speech_within_the_band():
    time = np.arange(48000) / 16000
    speech = 1000 * np.sin(2 * np.pi * 1000 * time) * (time < 1)
    rumble_and_tone = 30 * np.sin(2 * np.pi * 8 * time) + np.sin(2 * np.pi * 2000 * time)
    noise = mixing.draw_noise_at_snr(speech, rumble_and_tone, 10, 16000, mixing.create_rng())
    tone_amplitude = 2 * np.abs(np.fft.rfft(noise)[6000]) / len(noise)
    assert tone_amplitude == pytest.approx(1000 / np.sqrt(10), rel=0.02)


def test_telephone_passes_its_band_only():
    gains = np.abs(signal.sosfreqz(mixing.build_microphone_filter("telephone", 16000), [100, 1000, 6000], fs=16000)[1])
    np.testing.assert_allclose(gains, [0, 1, 0], atol=0.03)


def test_speaker_and_noise_splits_are_disjoint(speech):
    speakers = [{utterance.speaker for utterance in part} for part in speech.values()]
    assert len(set.union(*speakers)) == sum(map(len, speakers))
    parts = [noises.select_noise_split({"ramp": np.arange(1000)}, part)["ramp"] for part in ("train", "dev", "test")]
    assert np.array_equal(np.concatenate(parts), np.arange(1000))


def test_evaluation_sets_cover_every_condition(speech):
    sets = list(benchmark.make_evaluation_sets(speech["test"][:1], noises.generate_noises(16000, 5), 16000))
    assert sorted(utterance.condition.group for utterance in sets) == sorted("A" + "B" * 5 + "C" * 3 + "D" * 5)
    assert all(5 <= float(utterance.condition.snr) <= 15 for utterance in sets if utterance.condition.group in "BD")
    assert {utterance.condition.source for utterance in sets} == {speech["test"][0].key}


@pytest.mark.real_speech
def test_pinned_digests_are_those_of_the_corpora(corpora):
    for name, source in download.SOURCES.items():
        if name in ("an4", "fsdd", "berlin_noise") or (corpora / name).exists():  # Other tests need those three.
            assert download.compute_content_digest(corpora / name, source.patterns) == source.sha256


def test_room_keeps_the_direct_sounds_time_and_the_power():
    click, response = np.zeros(1000), np.zeros(400)
    click[100] = 5
    response[[50, 350]] = (4, 3)
    np.testing.assert_allclose(rooms.add_reverberation(click, response)[[100, 400]], [4, 3], rtol=0.01)


def test_archive_is_unpacked_checked_and_confined():
    run_shell(
        "mkdir -p top/a && echo speech >top/a/1.flac && echo other >top/a/2.bin && ln -s /etc/passwd top/a/3.flac"
    )
    run_shell("tar czPf corpus.tgz top top/../top/a/1.flac && rm top/a/3.flac && head -c 30 corpus.tgz >cut.tgz")
    digest = download.compute_content_digest(Path(), ("top/*/*.flac",))
    source = download.Source(Path("corpus.tgz").absolute().as_uri(), "", ("top/*/*.flac",), digest)
    cut = source.url.replace("corpus.tgz", "cut.tgz")
    for invalid, cause in (({"sha256": "0"}, "wrong content"), ({"url": cut}, "cannot download")):
        with pytest.raises(GvtsError, match=cause):
            download.download(source._replace(**invalid), Path("got/corpus"))
    download.download(source, Path("got/corpus"))
    assert [str(path) for path in Path("got").rglob("*.*")] == ["got/corpus/top/a/1.flac"]


def test_download_takes_the_pinned_commit_and_checks_it():
    run_shell(
        """git init -q upstream && cd upstream && mkdir audio && echo first >audio/a.wav && echo large >audio/b.bin
        git config uploadpack.allowFilter true && git config uploadpack.allowAnySHA1InWant true
        git config user.name tests && git config user.email tests@localhost && git add . && git commit -qm one"""
    )
    commit = run_shell("git -C upstream rev-parse HEAD").stdout.strip()
    digest = download.compute_content_digest(Path("upstream"), ("audio/*.wav",))
    run_shell("cd upstream && echo second >audio/a.wav && git commit -qam two")
    source = download.Source(Path("upstream").absolute().as_uri(), commit, ("audio/*.wav",), digest)

    for invalid, cause in (({"sha256": "0"}, "wrong content"), ({"commit": "1" * 40}, "cannot download")):
        with pytest.raises(GvtsError, match=cause):
            download.download(source._replace(**invalid), Path("got/corpus"))
    assert not list(Path("got").iterdir())

    download.download(source, Path("got/corpus"))
    assert [path.read_text() for path in Path("got/corpus/audio").iterdir()] == ["first\n"]
    Path("got/corpus/audio/a.wav").write_text("edited")
    with pytest.raises(GvtsError, match="not the pinned content"):
        download.download(source, Path("got/corpus"))
