"""gvts compensate: noisy speech to enhanced features."""

import numpy as np

from gvts.arrays import Array
from gvts.audio.blocks import Audio
from gvts.cli.entry_loop import EntryLoop, ThreadOptions
from gvts.cli.reading import InputOptions, WarpTable, peek_sample_rate, read_input_entries, select_channel
from gvts.cli.side_tables import SideTableWriter, TableOptions, select_estimating_front_end
from gvts.cli.speaker_channels import build_estimate_reader
from gvts.cli.tool import define_tool
from gvts.cli.writing import FeatureWriter, WriteOptions
from gvts.enhancers.base import Estimate
from gvts.errors import FatalError, require
from gvts.features.band_frames import import_fbank
from gvts.files.outputs import Outputs
from gvts.front_end import FeatureFrontEnd
from gvts.kaldi.config import CommandLine
from gvts.model.shipped import GVTS_MODELS
from gvts.options import select_options
from gvts.progress import print_message
from gvts.resolution import FEATURE_OPTION_GROUPS, resolve_feature_settings, selects_gmm_by_rate

_OPTION_GROUPS = [*FEATURE_OPTION_GROUPS, TableOptions, WriteOptions, InputOptions, ThreadOptions]
_MAIN_OPTIONS = "method", "output", "strength", "dereverberate", "live", "segments", "sample_frequency", "num_mel_bins"


def _require_rate(rate: int, selected_rate: int | None) -> None:
    """`selected_rate` is the one that selected the GMM, if any."""
    if selected_rate not in (None, rate) and rate in GVTS_MODELS:
        advice = "give --sample-frequency, with --allow-downsample or --allow-upsample"
        cause = f"the audio mixes sample rates, {selected_rate} and {rate} Hz"
        raise FatalError(f"{cause}, so it cannot select the GMM; {advice}")


@define_tool("[<model>] <audio> <features>", *_OPTION_GROUPS, main_options=_MAIN_OPTIONS)
def run(line: CommandLine) -> None:
    """Example: --method=gvts2 scp:data/test/wav.scp ark,scp:feats.ark,feats.scp

    <audio> is a table, a file or a directory. <features> is a table, a .npy file or a directory for .npy files.
    With no model, a shipped one is used: --method=gvts2 is then the paper's gVTS2-0.05-3, at 16 or 8 kHz.
    --output=mfcc and fbank suit a system that was trained on Kaldi's features. The network accepts any feature
    settings, and so does gVTS, apart from another alpha or spectrum than the model's.
    """
    *model_names, source, _ = line.arguments
    require(all(model_names), "the model's name is empty")
    model_name = model_names[0] if model_names else None
    user_options = select_options(line.user_options, *FEATURE_OPTION_GROUPS)
    input_options = InputOptions.from_values(line.user_options)
    table_options = TableOptions.from_values(line.user_options)
    if input_options.input == "fbank":
        method = user_options.setdefault("method", "hmm")
        require(method != "network", "--method=network needs audio, not --input=fbank")
        dereverberates = method == "none" or user_options.get("dereverberate")
        require(not dereverberates, "dereverberation needs audio, not --input=fbank")

    entries = read_input_entries(source, input_options)
    rate_selects_gmm = input_options.input == "wav" and selects_gmm_by_rate(model_name, user_options)
    audio_rate = None
    if rate_selects_gmm:
        audio_rate, entries = peek_sample_rate(entries, GVTS_MODELS)
    front_end = FeatureFrontEnd(resolve_feature_settings(model_name, user_options, audio_rate))
    if audio_rate or not rate_selects_gmm:
        print_message(front_end.settings.describe())

    needs_mask = table_options.write_cmvn_weights or WriteOptions.from_values(line.user_options).subtract_mean

    def compensate_utterance(key: str, value: Audio | Array) -> tuple[Array, float, Array, Estimate | None]:
        """Return the features, the duration, the mask for CMN, and the estimate to write."""
        if isinstance(value, Audio):
            _require_rate(value.rate, audio_rate)
            recording = select_channel(key, value, input_options)
            duration, warp = recording.duration, warps.get_factor(key)
            enhanced = front_end.enhance_audio(recording.samples, value.rate, key, read_estimates(key), warp)
            if estimator and estimator is not front_end:
                estimate = estimator.enhance_audio(recording.samples, value.rate, key, warp=warp).estimate
                enhanced = enhanced._replace(estimate=estimate)
        else:
            duration = len(value) * front_end.output.frame_shift / 1000
            enhanced = front_end.enhance_bands(import_fbank(value, front_end.output), read_estimates(key))
        cmn_mask = front_end.select_cmn_frames(enhanced) if needs_mask else np.empty(0, bool)
        return front_end.encode_features(enhanced), duration, cmn_mask, enhanced.estimate if estimator else None

    with Outputs(inputs=[*model_names, *line.config_files]) as outputs:
        feature_writer = FeatureWriter(line, front_end.output, outputs)
        side_writer = SideTableWriter(table_options, outputs)
        # These read tables, which only inside this block are protected from the outputs.
        warps = WarpTable(input_options)
        read_estimates = build_estimate_reader(line, front_end)
        estimator = select_estimating_front_end(table_options, front_end)
        loop = EntryLoop(source, input_options, ThreadOptions.from_values(line.user_options).count_workers(source))
        for key, (features, duration, cmn_mask, estimate) in loop.map(compensate_utterance, entries):
            feature_writer.write(key, features, duration, cmn_mask)
            side_writer.write(key, estimate, cmn_mask)
