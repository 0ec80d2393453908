"""The compute-* tools: audio to features, with no model."""

from functools import partial
from typing import Any

from gvts.arrays import Array
from gvts.audio.blocks import Audio
from gvts.cli.entry_loop import EntryLoop, ThreadOptions
from gvts.cli.reading import ReadOptions, WarpOptions, WarpTable, read_audio_entries, select_channel
from gvts.cli.tool import Tool
from gvts.cli.writing import FeatureWriter, WriteOptions
from gvts.features.encoders import extract_features
from gvts.features.settings import BandSettings, FbankSettings, GmfccSettings, LpccSettings, MfccSettings, PlpSettings
from gvts.files.outputs import Outputs
from gvts.kaldi.config import CommandLine
from gvts.progress import print_message

_NOTES = "<audio> is a table, a file or a directory. <features> is a table, a .npy file or a directory for .npy files."


def run(settings_type: Any, line: CommandLine) -> None:
    source = line.arguments[0]
    settings = settings_type.from_values(line.user_options)
    read_options = ReadOptions.from_values(line.user_options)
    loop = EntryLoop(source, read_options, ThreadOptions.from_values(line.user_options).count_workers(source))
    if isinstance(settings, GmfccSettings):
        print_message(f"Method plain, {settings.describe_power_law()}")

    def compute_utterance(key: str, audio: Audio) -> tuple[Array, float]:
        recording = select_channel(key, audio, read_options)
        warp_factor = warps.get_factor(key)
        warped_settings = settings if warp_factor is None else settings.apply_warp(warp_factor)
        return extract_features(recording.samples, recording.rate, warped_settings, key), recording.duration

    with Outputs(inputs=line.config_files) as outputs:
        writer = FeatureWriter(line, settings, outputs)
        warps = WarpTable(WarpOptions.from_values(line.user_options))
        for key, (features, duration) in loop.map(compute_utterance, read_audio_entries(source, read_options)):
            writer.write(key, features, duration)


def _build_tool(settings_type: Any, example: str) -> Tool:
    warp_groups = [WarpOptions] if issubclass(settings_type, BandSettings) else []
    groups = settings_type, WriteOptions, ReadOptions, ThreadOptions, *warp_groups
    example += " scp:wav.scp ark:feats.ark"
    return Tool(partial(run, settings_type), "<audio> <features>", example, groups, _NOTES)


FBANK = _build_tool(FbankSettings, "--num-mel-bins=40")
MFCC = _build_tool(MfccSettings, "--config=conf/mfcc.conf")
PLP = _build_tool(PlpSettings, "--config=conf/plp.conf")
GMFCC = _build_tool(GmfccSettings, "--alpha=0.05")
LPCC = _build_tool(LpccSettings, "--lp-estimate=map")
