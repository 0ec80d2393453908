"""gvts train and train-gmm: clean speech to a model."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from gvts.arrays import Array
from gvts.audio.blocks import Audio
from gvts.audio.reading import load_audio
from gvts.cli.entry_loop import EntryLoop
from gvts.cli.reading import InputOptions, WarpTable, read_input_entries, select_channel
from gvts.cli.tool import Tool
from gvts.cli.training_inputs import TrainingInputOptions, add_recordings, read_alignments
from gvts.enhancers.vts.phase import compute_phase_variance
from gvts.errors import GvtsError, prefix_errors, require
from gvts.features.band_frames import import_fbank
from gvts.features.settings import GmfccSettings
from gvts.features.validation import validate_and_resample
from gvts.files.outputs import Outputs, is_regular_output
from gvts.kaldi.config import CommandLine
from gvts.model.clean_model import serialise_model
from gvts.options import Options, format_flag, make_option, select_options
from gvts.progress import print_message
from gvts.training.model_trainer import ModelTrainer
from gvts.training.options import GmmOptions, NetworkOptions


@dataclass(frozen=True)
class PhaseOptions(Options):
    heading = GmmOptions.heading

    phase_speech: str = make_option("", "Audio file of speech, from which to estimate the phase factor's variance")
    phase_noise: str = make_option("", "Audio file of noise for that; without the two, both are white noise")


def _estimate_phase_variance(options: PhaseOptions, settings: GmfccSettings, full_scale: float) -> Array | None:
    def load_signal(path: str) -> Array:
        samples, rate, _ = load_audio(path, full_scale)
        with prefix_errors(path):
            return validate_and_resample(samples[:, 0], rate, settings)

    if not (options.phase_speech or options.phase_noise):
        return None
    require(options.phase_speech and options.phase_noise, "--phase-speech and --phase-noise go together")
    return compute_phase_variance(load_signal(options.phase_speech), load_signal(options.phase_noise), settings)


def run(line: CommandLine, has_network: bool) -> None:
    source, target = line.arguments
    values = line.user_options
    settings = GmfccSettings.from_values(values)
    inputs = InputOptions.from_values(values)
    files = TrainingInputOptions.from_values(values)
    if has_network and inputs.input == "fbank":
        for name in select_options(values, NetworkOptions, TrainingInputOptions):
            raise GvtsError(f"{format_flag(name)} is for the network, which needs audio, not --input=fbank")
        print_message("warning: the network needs audio, so this model will have none")
        has_network = False
    trainer = ModelTrainer(settings, GmmOptions.from_values(values), print_message)
    print_message(f"The model has {settings.describe_power_law()}")
    checkpoint = Path(f"{target}.checkpoint") if has_network and is_regular_output(target) else None

    if snapshots := Path(files.snapshots) if files.snapshots else None:
        is_resumed = checkpoint and checkpoint.exists()
        require(is_resumed or not any(snapshots.glob("step-*.gvts")), f"{snapshots} holds snapshots of another run")
        snapshots.mkdir(parents=True, exist_ok=True)

    def add_utterance(key: str, value: Audio | Array) -> None:
        if isinstance(value, Audio):
            recording = select_channel(key, value, inputs)
            trainer.add_speech(recording.samples, recording.rate, key, warps.get_factor(key), alignments.get(key))
        else:
            trainer.add_bands(import_fbank(value, settings))

    with Outputs(inputs=[files.from_, *line.config_files]) as outputs:
        output = outputs.open(target)
        phase = _estimate_phase_variance(PhaseOptions.from_values(values), settings, inputs.full_scale)
        if has_network:
            data = trainer.add_network(NetworkOptions.from_values(values), files.from_)
            add_recordings(files.noise, data.add_noise)
            add_recordings(files.rooms, data.add_room)
        alignments = read_alignments(files.alignments) if files.alignments else {}
        warps = WarpTable(inputs)
        EntryLoop(source, inputs).run(add_utterance, read_input_entries(source, inputs))
        require(not files.alignments or data.get_aligned_speech(), "--alignments holds none of the utterances")
        output.write(serialise_model(trainer.train(phase, checkpoint, snapshots)))
    if checkpoint:
        checkpoint.unlink(missing_ok=True)


_EXAMPLE = "--config=conf/mfcc.conf scp:data/train/wav.scp clean.gvts"
_GROUPS = GmmOptions, PhaseOptions, GmfccSettings, InputOptions
_NOTES = "The model records the feature settings, so `gvts compensate` needs none."
GMM = Tool(partial(run, has_network=False), "<audio> <model>", _EXAMPLE, _GROUPS, _NOTES)
ALL = replace(
    GMM,
    run=partial(run, has_network=True),
    groups=(TrainingInputOptions, NetworkOptions, *_GROUPS),
    notes=f"{_NOTES}\nAfter an interruption, the same command resumes from <model>.checkpoint.",
    main_options=("noise", "rooms", "from_", "num_steps", "live", "segments"),
)
