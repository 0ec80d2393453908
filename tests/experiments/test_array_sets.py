"""The array benchmark, on stand-ins for the measured responses."""

from pathlib import Path

import numpy as np
import soundfile
from scipy import io, signal
from support import read_ark, run_cli_successfully, run_shell

from gvts.experiments.corpora import array_rooms, array_sets
from gvts.experiments.corpora.noises import generate_noises
from gvts.kaldi.datadir import read_conditions, write_data_dir
from gvts.kaldi.text import read_pairs


def draw_responses(rng, channel_count):
    responses = 0.02 * rng.standard_normal((24000, channel_count)) * np.exp(-np.arange(24000) / 4000)[:, None]
    responses[300] = 0.9
    return responses


def write_measured_rooms():
    rng = np.random.default_rng(0)
    for position in array_rooms.DIRHA_POSITIONS:
        (directory := Path("dirha/Training_IRs", position)).mkdir(parents=True)
        for microphones in array_rooms.DIRHA_ARRAYS.values():
            for microphone in microphones:
                io.savemat(directory / f"{microphone}.mat", {"risp_imp": draw_responses(rng, 1)})
    Path("rs_mnmf/data/sources").mkdir(parents=True)
    for file in array_rooms.OFFICE_FILES:
        soundfile.write(f"rs_mnmf/{file}", draw_responses(rng, 32), 48000)


def test_sets_have_each_scene_and_rows_get_every_channel(speech, monkeypatch):
    monkeypatch.setattr(array_rooms, "_SIMULATED_ROOM_COUNT", 1)
    monkeypatch.setattr(array_rooms, "_MAX_REFLECTION_ORDER", 20)
    monkeypatch.setattr(array_sets, "load_berlin_noises", lambda _, rate: generate_noises(rate, 10))
    write_measured_rooms()
    for part in ("dev", "test"):
        write_data_dir(Path("data", part), speech[part][:2], 16000)
    run_cli_successfully("recipe", "prepare", "--corpus=data", "--corpora=.", "arrays", "out")

    for part in ("dev", "test"):
        conditions = read_conditions(Path(f"out/array_{part}"))
        assert {condition.group for condition in conditions.values()} == array_sets.SCENES.keys()
        for key, path in read_pairs(f"out/array_{part}/wav.scp"):
            assert soundfile.info(path).channels == int(conditions[key].group[0])
    run_shell("mkdir row && run_external_command.sh out/array_test row wav -- gvts beamform")
    assert [samples.ndim for _, samples in read_ark("row/wav.1.ark").values()] == [1] * len(array_sets.SCENES)


def test_mixture_has_the_timing_of_the_clean_speech_and_its_snr(samples):
    responses = np.zeros((2, 2, 200))
    responses[..., 50] = 1
    noise = np.random.default_rng(0).standard_normal(100000)
    mixture = array_sets.mix_scene(1.0 * samples, array_sets.SCENES["2-point"], responses, noise, 10, "key")[:, 0]
    assert signal.correlate(mixture, 1.0 * samples).argmax() == len(samples) - 1
    assert 5 < 10 * np.log10(samples.var() / (mixture - samples).var()) < 10  # The SNR is that of active speech.
