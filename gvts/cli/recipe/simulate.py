"""gvts recipe simulate: clean speech to a noisy copy with the same timing, for multi-condition training."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from gvts.audio.resampling import resample
from gvts.cli.entry_loop import EntryLoop
from gvts.cli.reading import ReadOptions, Recording, read_audio_entries, select_channel
from gvts.cli.recipe.copy_audio import write_audio
from gvts.cli.tool import define_tool
from gvts.errors import require
from gvts.kaldi.config import CommandLine
from gvts.options import Options, make_option
from gvts.training.data import TrainingData
from gvts.training.simulation.rng import RATE, SimulationRng
from gvts.training.simulation.scenes import degrade_speech
from gvts.training.simulation.signals import compute_active_rms
from gvts.training.simulation.voices import Speech

_BABBLE_HOURS = 0.5


@dataclass(frozen=True)
class SimulationOptions(Options):
    seed: int = make_option(0, "Each seed gives other noises, rooms and microphones", 0, 2**32)


@define_tool("<wav-rspecifier> <wav-wspecifier>", SimulationOptions, ReadOptions)
def run(line: CommandLine) -> None:
    """Example: --seed=1 scp:wav.scp ark:-"""
    seed = SimulationOptions.from_values(line.user_options).seed
    source = line.arguments[0]
    require(source.startswith("scp"), f"the speech is read twice, so it must be an scp: list, not {source}")
    data = TrainingData(_BABBLE_HOURS, seed)
    rng = SimulationRng(seed)
    options = ReadOptions.from_values(line.user_options)
    entries = read_audio_entries(source, options)
    for _, clean in EntryLoop(source, options).map(partial(select_channel, options=options), entries):
        data.add_speech(clean.samples, clean.rate)
    sources = data.get_sources(min_seconds=0)

    def degrade_recording(recording: Recording) -> Recording:
        clean = resample(recording.samples, recording.rate, RATE).astype(np.float32)
        noisy = degrade_speech(Speech(clean, slice(0, len(clean)), compute_active_rms(clean)), sources, rng).noisy
        return Recording(resample(noisy, RATE, recording.rate)[: len(recording.samples)], recording.rate)

    write_audio(line, degrade_recording)
