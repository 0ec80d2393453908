"""gvts compensate: noisy speech to enhanced features."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from gvts.arrays import Array
from gvts.cli.band_inputs import InputOptions, map_inputs
from gvts.cli.progress import Progress
from gvts.cli.reading import Recording
from gvts.cli.tool import Tool
from gvts.cli.writing import FeatureWriter, WriteOptions
from gvts.enhancers.base import Enhanced, Environment
from gvts.enhancers.registry import ENHANCERS
from gvts.errors import FatalError, prefix_errors, require
from gvts.features.band_frames import BandFrames
from gvts.features.settings import BandSettings, GmfccSettings
from gvts.files.outputs import Outputs
from gvts.front_end import FrontEnd, FrontEndSettings
from gvts.kaldi.config import CommandLine
from gvts.kaldi.tables import Specifier, TableWriter, format_table_key, read_matrices
from gvts.options import Options, make_option, select_options
from gvts.resolution import FEATURE_OPTION_GROUPS, PAPER_METHODS, resolve_feature_settings, states_sample_rate


@dataclass(frozen=True)
class TableOptions(Options):
    heading = "Further tables"

    write_noise: str = make_option("", "Table for each utterance's noise power by band")
    write_channel: str = make_option("", "Table for each utterance's channel power gain by band")
    read_noise: str = make_option("", "gvts1, gvts2: such a table of noise, in place of the estimate")
    read_channel: str = make_option("", "gvts2: such a table of channels, in place of the estimate")
    write_cmvn_weights: str = make_option("", "Table for `compute-cmvn-stats --weights`: 0 in long pauses, else 1")


def describe_settings(settings: FrontEndSettings[BandSettings]) -> str:
    description = f"Method {settings.method}, model {settings.model_name}"
    if isinstance(settings.output, GmfccSettings):
        return f"{description}, {settings.output.describe_power_law()}"
    return (
        f"{description}, alpha {settings.model.settings.alpha:g}" if settings.method in PAPER_METHODS else description
    )


class _Compensation:
    """One run. If the audio's sample rate selects the GMM, all utterances must have that rate."""

    def __init__(self, model: str | None, user_options: dict[str, Any], tables: TableOptions) -> None:
        self._user_options = user_options
        self.front_end = self._estimator = FrontEnd(resolve_feature_settings(model, user_options))
        method = self.front_end.settings.method
        self._follows_rate = method in PAPER_METHODS and not model and not states_sample_rate(user_options)
        self._first_rate: float | None = None
        rspecifiers = {"noise": tables.read_noise, "channel": tables.read_channel}
        self._known_tables = {}
        for name in filter(rspecifiers.get, rspecifiers):
            require(name in ENHANCERS[method].known_fields, f"--read-{name} is not for --method={method}")
            self._known_tables[name] = dict(read_matrices(Specifier.parse(rspecifiers[name])))
        if (tables.write_noise or tables.write_channel) and not ENHANCERS[method].needs_model_bands:
            bands = asdict(BandSettings.from_values(asdict(self.front_end.output)))
            with prefix_errors("--write-noise and --write-channel"):  # Only a VTS method estimates them.
                options = {**bands, "method": "hmm", "output": "fbank"}
                self._estimator = FrontEnd(resolve_feature_settings(self.front_end.settings.model, options))

    def _start(self, rate: float) -> None:
        if self._first_rate is None:
            self._first_rate = rate
            if self._follows_rate:
                self.front_end = self._estimator = FrontEnd(resolve_feature_settings(None, self._user_options, rate))
            Progress().print_message(describe_settings(self.front_end.settings))
        elif self._follows_rate and rate != self._first_rate:
            raise FatalError(
                f"the audio mixes sample rates, {self._first_rate:g} and {rate:g} Hz, so it cannot select the GMM; "
                "give --sample-frequency, with --allow-downsample or --allow-upsample"
            )

    def _read_known(self, key: str) -> Environment:
        return Environment(**{name: self._read_log_power(name, format_table_key(key)) for name in self._known_tables})

    def _read_log_power(self, name: str, key: str) -> Array:
        require(key in self._known_tables[name], f"utterance {key} is not in --read-{name}")
        power = self._known_tables[name][key]()
        require(power.size and power.min() > 0, f"--read-{name} needs linear powers above zero, not logarithms")
        return np.log(power.T if power.shape[1] == 1 else power)  # A vector is read as a column.

    def enhance_audio(self, key: str, recording: Recording, vtln_warp: float | None) -> Enhanced:
        self._start(recording.rate)
        enhanced = self.front_end.enhance_audio(
            recording.samples, recording.rate, key, self._read_known(key), vtln_warp
        )
        if self._estimator is self.front_end:
            return enhanced
        return enhanced._replace(
            estimate=self._estimator.enhance_audio(recording.samples, recording.rate, key, vtln_warp=vtln_warp).estimate
        )

    def enhance_bands(self, key: str, frames: BandFrames) -> Enhanced:
        self._start(self.front_end.output.sample_frequency)
        return self.front_end.enhance_bands(frames, self._read_known(key))


def run(line: CommandLine) -> None:
    *model, source, _ = line.arguments
    require(all(model), "the model's name is empty")
    user_options = select_options(line.user_options, *FEATURE_OPTION_GROUPS)
    inputs, tables = InputOptions.from_values(line.user_options), TableOptions.from_values(line.user_options)
    if inputs.input == "fbank":
        require(
            user_options.setdefault("method", "hmm") != "network", "--method=network needs audio, not --input=fbank"
        )
    wspecifiers = {"noise": tables.write_noise, "channel": tables.write_channel}
    with Outputs(inputs=[*model, *line.config_files]) as outputs:
        estimate_writers = {name: TableWriter(text, outputs) for name, text in wspecifiers.items() if text}
        weight_writer = TableWriter(tables.write_cmvn_weights, outputs) if tables.write_cmvn_weights else None
        job = _Compensation(model[0] if model else None, user_options, tables)
        writer = FeatureWriter(line, job.front_end.output, outputs)
        needs_mask = weight_writer or WriteOptions.from_values(line.user_options).subtract_mean
        for key, enhanced, seconds in map_inputs(
            source, inputs, job.front_end.output, job.enhance_audio, job.enhance_bands
        ):
            cmn_mask = job.front_end.select_cmn_frames(enhanced) if needs_mask else np.empty(0, bool)
            writer.write(key, job.front_end.encode_features(enhanced), seconds, cmn_mask)
            if weight_writer:
                weight_writer.write(key, cmn_mask.astype(np.float32))
            for name, table in estimate_writers.items():
                table.write(key, np.exp(getattr(enhanced.estimate, name)))


TOOL = Tool(
    run,
    "[<model>] <audio> <features>",
    "--method=gvts2 scp:data/test/wav.scp ark,scp:feats.ark,feats.scp",
    (*FEATURE_OPTION_GROUPS, TableOptions, WriteOptions, InputOptions),
    "<audio> is a table, a file or a directory. <features> is a table, a .npy file or a directory for .npy files.\n"
    "With no model, a shipped one is used: --method=gvts2 is then the paper's gVTS2-0.05-3, at 16 or 8 kHz.\n"
    "--output=mfcc and fbank suit a system that was trained on Kaldi's features. The network accepts any feature\n"
    "settings, and the other methods refuse those that contradict the model.",
    main_options=("method", "output", "live", "segments", "sample_frequency", "num_mel_bins"),
)
