"""The array benchmark: LibriSpeech through the responses of microphone arrays, with recorded noise."""

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy

from gvts.arrays import Array
from gvts.audio.reading import load_audio
from gvts.experiments.corpora.array_rooms import RATE, ArrayRooms, load_measured_rooms, simulate_rooms
from gvts.experiments.corpora.mixing import compute_active_power, compute_noise_power, create_rng
from gvts.experiments.corpora.noises import Noises, load_berlin_noises, select_noise_split
from gvts.kaldi.datadir import Condition, Utterance, read_conditions, read_speakers, write_data_dir
from gvts.kaldi.text import read_pairs, read_transcripts, write_lines

SNR_DB = (5, 20)
_SELF_NOISE_DB = 40
_SECONDS_PER_POSITION = 3
_TRANSITION_SECONDS = 0.5
_DIFFUSE_SOURCE_COUNT = 18
_REVERBERATION_PIECE = RATE // 25  # In samples
_NOTE = "These arrays are simulated, by convolution with {} responses. The LM has seen this text."


class Scene(NamedTuple):
    channel_count: int
    has_point_noise: bool = False
    is_moving: bool = False
    has_failed_channel: bool = False


SCENES = {
    "2-diffuse": Scene(2),
    "2-point": Scene(2, has_point_noise=True),
    "4-diffuse": Scene(4),
    "4-point": Scene(4, has_point_noise=True),
    "8-diffuse": Scene(8),
    "8-point": Scene(8, has_point_noise=True),
    "8-moving": Scene(8, is_moving=True),
    "4-failed": Scene(4, has_failed_channel=True),
}


def _clip(samples: Array, _: object) -> Array:
    limit = np.quantile(np.abs(samples), 0.8)
    return samples.clip(-limit, limit) * (np.abs(samples).max() / limit)


CHANNEL_FAULTS: dict[str, Callable[[Array, np.random.Generator], Array]] = {
    "dead": lambda x, _: 0 * x,
    "covered": lambda x, _: 0.2 * scipy.signal.sosfilt(scipy.signal.butter(2, 500, fs=RATE, output="sos"), x),
    "clipped": _clip,
}


def convolve_sources(sources: Array, responses: Array, delay: int) -> Array:
    """From (sources, samples) and (sources, channels, taps) to their sum, (channels, samples), `delay` earlier."""
    size = scipy.fft.next_fast_len(sources.shape[1] + responses.shape[2], real=True)
    spectra = (scipy.fft.rfft(np.float32(values), size) for values in (sources, responses))
    return scipy.fft.irfft(np.einsum("sf,scf->cf", *spectra), size)[:, delay : delay + sources.shape[1]]


def place_talker(speech: Array, responses: Array, path: Sequence[int]) -> Array:
    """The talker visits the positions of `path` in turn, by cross-fades. The first direct sound keeps its timing."""
    stay_indices = np.arange(len(speech)) // (_SECONDS_PER_POSITION * RATE)
    positions = np.take(path, stay_indices, mode="wrap")
    visited = np.unique(positions)
    ramp = np.ones((1, round(_TRANSITION_SECONDS * RATE)))
    weights = scipy.signal.oaconvolve(positions == visited[:, None], ramp, "same", axes=1)
    delay = int(np.abs(responses[path[0], 0]).argmax())
    return convolve_sources(speech * weights / weights.sum(axis=0), responses[visited], delay)


def cut_diffuse_responses(responses: Array) -> Array:
    """Pieces of late reverberation, which arrives from all directions. The shape is (sources, channels, taps)."""
    start = np.abs(responses[:, 0]).argmax(axis=1).max() + _REVERBERATION_PIECE
    pieces_per_position = -(-_DIFFUSE_SOURCE_COUNT // len(responses))
    late = responses[..., start : start + pieces_per_position * _REVERBERATION_PIECE]
    pieces = np.concatenate(np.split(late, pieces_per_position, axis=2)) * np.hanning(_REVERBERATION_PIECE)
    return pieces / pieces.std(axis=(1, 2), keepdims=True)


def mix_scene(speech: Array, scene: Scene, responses: Array, noise: Array, snr_db: float, key: str) -> Array:
    """Return (samples, channels). The SNR is that of the reverberant speech at the first microphone."""
    rng = create_rng(key)
    step = responses.shape[1] // scene.channel_count
    responses = responses[:, : step * scene.channel_count : step]
    position_count = len(responses)
    talker_position = int(rng.integers(position_count))
    round_trip = [*range(position_count), *range(position_count - 2, 0, -1)]
    path = round_trip[talker_position:] + round_trip[:talker_position] if scene.is_moving else [talker_position]
    images = place_talker(speech, responses, path)
    images *= speech.std() / images[0].std()
    speech_power = compute_active_power(images[0], RATE)

    noise_position = (talker_position + rng.integers(1, position_count)) % position_count
    noise_responses = responses[[noise_position]] if scene.has_point_noise else cut_diffuse_responses(responses)
    starts = rng.integers(len(noise), size=(len(noise_responses), 1))
    noises = convolve_sources(noise.take(starts + np.arange(len(speech) + RATE), mode="wrap"), noise_responses, 0)
    noises = noises[:, RATE:]  # Its reverberation has built up by then.
    mixture = images + noises * np.sqrt(speech_power / 10 ** (snr_db / 10) / compute_noise_power(noises[0], RATE))

    self_noise = np.sqrt(speech_power / 10 ** (_SELF_NOISE_DB / 10)) * rng.standard_normal(mixture.shape)
    if scene.has_failed_channel:
        channel = rng.integers(scene.channel_count)
        fault = str(rng.choice(list(CHANNEL_FAULTS)))
        mixture[channel] = CHANNEL_FAULTS[fault](mixture[channel], rng)
        if fault == "clipped":
            self_noise[channel] = 0
    return (mixture + self_noise).T


def make_array_set(data: Path, rooms: ArrayRooms, noises: Noises) -> Iterator[Utterance]:
    """Each scene gets half of the clean utterances of `data`."""
    paths = dict(read_pairs(data / "wav.scp"))
    text = read_transcripts(data / "text")
    speakers = read_speakers(data)
    sources = {key: condition.source for key, condition in read_conditions(data).items() if condition.group == "A"}
    noise_cycle = cycle(noises)
    for index, (name, scene) in enumerate(SCENES.items()):
        room_cycle = cycle(room for room, responses in rooms.items() if responses.shape[1] >= scene.channel_count)
        for clean_key in list(sources)[index % 2 :: 2]:
            room = next(room_cycle)
            noise = next(noise_cycle)
            key = f"{sources[clean_key]}-{name}-{room}"
            snr_db = round(create_rng("snr", key).uniform(*SNR_DB), 1)
            speech = load_audio(paths[clean_key]).samples[:, 0].astype(float)
            samples = mix_scene(speech, scene, rooms[room], noises[noise], snr_db, key)
            condition = Condition(sources[clean_key], name, noise, str(snr_db))
            yield Utterance(key, speakers[clean_key], text[clean_key], samples, condition)


def prepare(data: Path, corpora: Path, directory: Path) -> None:
    """Write `array_dev` and `array_test` from the LibriSpeech benchmark's `data`."""
    noises = load_berlin_noises(corpora / "berlin_noise", RATE)
    measured_rooms = load_measured_rooms(corpora / "dirha", corpora / "rs_mnmf")
    for part, rooms, kind in (("dev", simulate_rooms(), "computed"), ("test", measured_rooms, "measured")):
        target = directory / f"array_{part}"
        write_data_dir(target, make_array_set(data / part, rooms, select_noise_split(noises, part)), RATE)
        write_lines(target / "layout", ["arrays"])
        (target / "is_array").touch()  # The commands of the rows then get every channel.
        write_lines(target / "note", [_NOTE.format(kind)])
