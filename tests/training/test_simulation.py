"""Simulated rooms, speeds and scenes, against how they are measured."""

import numpy as np
import pytest
from scipy import signal

from gvts.training.simulation import channels, devices, noise, scenes, voices
from gvts.training.simulation.rng import SimulationRng
from gvts.training.simulation.signals import compute_active_rms, perturb_speed


def enable_only_events(monkeypatch, *events):
    monkeypatch.setattr(scenes, "_PROBABILITIES", {event: float(event in events) for event in scenes._PROBABILITIES})
    monkeypatch.setattr(scenes, "apply_edits", lambda *_: None)
    monkeypatch.setattr(channels, "draw_channel_response", lambda _: np.ones(257))


def add_reverberation(samples, seed, measured=()):
    return channels.convolve_with_room(samples, channels.draw_room(SimulationRng(seed), measured))


def compute_level_db(samples):
    return 20 * np.log10(samples.std())


def test_rooms_span_the_stated_reverberation_times():
    def measure_rt60(response):
        """From Schroeder's curve of the tail at 500 Hz, between -5 and -25 dB."""
        tail = signal.sosfilt(signal.butter(4, [250, 750], "band", fs=16000, output="sos"), response)[800:]
        remaining = np.cumsum(tail[::-1] ** 2)[::-1]
        return 3 * np.ptp(np.searchsorted(-remaining, -remaining[0] * 10.0 ** np.array([-0.5, -2.5]))) / 16000

    click = signal.unit_impulse(24000, dtype=np.float32)
    times = [measure_rt60(add_reverberation(click, seed)) for seed in range(100)]
    np.testing.assert_allclose(np.percentile(times, [2, 98]), channels.RT60_SECONDS, rtol=0.25)


def test_measured_room_keeps_the_timing():
    response = np.r_[np.zeros(500), 1, np.zeros(99), 0.5]
    click = signal.unit_impulse(4000, 1000, np.float32)
    noisy = [add_reverberation(click, seed, [response]) for seed in range(40)]
    measured = [samples for samples in noisy if list(np.flatnonzero(np.abs(samples) > 1e-4)) == [1000, 1100]]
    echoes = np.array([samples[1100] / samples[1000] for samples in measured])
    assert 10 <= len(measured) <= 30 and echoes.max() == pytest.approx(0.5, rel=1e-4)
    assert 0.1 < np.mean(echoes < 0.3) < 0.6  # The mild rooms


def test_recordings_are_chosen_by_duration():
    rng = SimulationRng(0)
    recordings = [np.zeros(100)] * 5 + [np.zeros(500)]
    assert np.mean([len(rng.choose_recording(recordings)) == 500 for _ in range(2000)]) == pytest.approx(0.5, abs=0.06)


def test_speed_moves_pitch_and_length():
    faster = perturb_speed(np.sin(2 * np.pi * 1000 / 16000 * np.arange(32000)), 1.15)
    hertz, power = signal.periodogram(faster, 16000)
    assert hertz[power.argmax()] == pytest.approx(1150, rel=0.02) and len(faster) == pytest.approx(
        32000 / 1.15, rel=0.02
    )


def test_noise_spans_the_stated_snrs(training, monkeypatch):
    enable_only_events(monkeypatch, "noise")
    drawn_scenes = [
        scenes.simulate_scene(16000, scenes.SimulationSources(training), SimulationRng(seed)) for seed in range(200)
    ]
    snrs = [
        20 * np.log10(compute_active_rms(scene.clean) / (scene.noisy - scene.clean).std()) for scene in drawn_scenes
    ]
    np.testing.assert_allclose(np.percentile(snrs, [10, 50, 90]), [0.4, 10, 19.6], atol=2.5)


def test_recorded_noise_and_bandwidth_are_applied(training, monkeypatch):
    enable_only_events(monkeypatch, "noise")
    sources = scenes.SimulationSources(training, [np.sin(2 * np.pi * 3000 / 16000 * np.arange(16000))], nyquist=4000)
    drawn_scenes = [scenes.simulate_scene(16000, sources, SimulationRng(seed)) for seed in range(40)]
    hertz, power = signal.welch(np.array([scene.noisy for scene in drawn_scenes]), 16000, nperseg=1600)
    whistling = power[:, hertz == 3000].ravel() > 10 * power[:, hertz == 3050].ravel()
    assert 10 <= whistling.sum() <= 30 and power[:, hertz > 4200].sum() < 1e-4 * power.sum()


def test_scene_without_speech_has_room_tone_as_target(training, monkeypatch):
    enable_only_events(monkeypatch, "no speech")
    drawn_scenes = [
        scenes.simulate_scene(32000, scenes.SimulationSources(training), SimulationRng(seed)) for seed in range(20)
    ]
    assert np.median([scene.clean.std() / scene.noisy.std() for scene in drawn_scenes]) < 0.3


def test_wind_is_low_frequency_and_calls_are_short(training):
    hertz, power = signal.welch(np.array([noise._draw_wind(64000, SimulationRng(seed)) for seed in range(20)]), 16000)
    assert np.median(power[:, hertz < 500].sum(axis=1) / power.sum(axis=1)) > 0.9
    levels = np.array(
        [noise._draw_calls(64000, SimulationRng(seed), training).reshape(-1, 160).std(axis=1) for seed in range(20)]
    )
    assert 0.02 < np.mean(levels > 0.3) < 0.35


def test_talkers_take_turns_at_the_stated_levels(monkeypatch):
    monkeypatch.setattr(voices, "_SINGING_PROBABILITY", 0)
    tone = 1000 * np.sin(np.arange(160000) / 3) * (np.arange(160000) % 16000 > 2500)
    differences = []
    for seed in range(60):
        speech = voices.draw_turns(160000, [tone], SimulationRng(seed))
        peaks = np.abs(speech.samples).reshape(-1, 8000).max(axis=1)
        differences.append(20 * np.log10(peaks.max() / 2**0.5 / speech.min_level))
        assert len(speech.samples) == 160000
    np.testing.assert_allclose(np.percentile(differences, [5, 50, 95]), [1, 10, 19], atol=3)


def test_singing_holds_notes_at_the_level_of_the_speech(samples):
    def measure_periodicity(voice):
        """The median height of the autocorrelation's peak, over the loud frames of 100 ms."""
        frames = voice[: len(voice) // 1600 * 1600].reshape(-1, 1600)
        correlations = np.fft.irfft(np.abs(np.fft.rfft(frames[frames.std(axis=1) > voice.std()], 3200)) ** 2)
        return np.median(correlations[:, 20:200].max(axis=1) / correlations[:, 0])

    speech = samples.astype(np.float32)
    songs = [voices.synthesise_singing(speech, SimulationRng(seed)) for seed in range(64)]
    assert np.median([measure_periodicity(song) for song in songs]) > max(0.85, measure_periodicity(speech))
    assert abs(np.median([compute_level_db(song) for song in songs]) - compute_level_db(speech)) < 5


def test_devices_suppress_noise_distort_and_compress(samples):
    speech = samples.astype(np.float32)
    rng = SimulationRng(0)
    hiss = rng.draw_white_noise(len(speech) + 16000) * speech.std() / 10
    suppressed = devices.suppress_noise(np.pad(speech, (16000, 0)) + hiss, hiss, rng)
    assert compute_level_db(suppressed[4000:15000]) < compute_level_db(hiss) - 5
    assert compute_level_db(suppressed[16000:] - speech) < compute_level_db(speech) - 15

    errors = [compute_level_db(devices.apply_codec(speech, rng) - speech) - compute_level_db(speech) for _ in range(20)]
    assert -45 < min(errors) < max(errors) < -3

    loud_then_quiet = rng.draw_white_noise(160000) * np.where(np.arange(160000) < 16000, 1000, 250)
    compressed = loud_then_quiet * devices.draw_automatic_gain(loud_then_quiet, rng)
    assert 3 < compute_level_db(compressed[4000:16000]) - compute_level_db(compressed[-16000:]) < 10
