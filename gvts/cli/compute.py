"""The compute-* tools: audio to features, with no model."""

from collections.abc import Callable
from typing import Any

from gvts.arrays import Array
from gvts.cli.progress import Progress
from gvts.cli.reading import ReadOptions, Recording, map_audio
from gvts.cli.tool import Tool
from gvts.cli.vtln import WarpOptions, WarpTable
from gvts.cli.writing import FeatureWriter, WriteOptions
from gvts.features.extractors import extract_features
from gvts.features.settings import BandSettings, FbankSettings, GmfccSettings, LpccSettings, MfccSettings, PlpSettings
from gvts.files.outputs import Outputs
from gvts.kaldi.config import CommandLine

_NOTES = "<audio> is a table, a file or a directory. <features> is a table, a .npy file or a directory for .npy files."


def build_feature_tool(
    settings_type: Any, example: str, extract: Callable[[Array, float, Any, str], Array] = extract_features
) -> Tool:
    def run(line: CommandLine) -> None:
        settings = settings_type.from_values(line.user_options)

        if isinstance(settings, GmfccSettings):
            Progress().print_message(f"Method plain, {settings.describe_power_law()}")

        def process(key: str, recording: Recording) -> tuple[Array, float]:
            factor = warps.get_factor(key)
            warped = settings if factor is None else settings.apply_warp(factor)
            return extract(recording.samples, recording.rate, warped, key), recording.duration

        with Outputs(inputs=line.config_files) as outputs:
            writer, warps = (
                FeatureWriter(line, settings, outputs),
                WarpTable(WarpOptions.from_values(line.user_options)),
            )
            for key, result in map_audio(line.arguments[0], ReadOptions.from_values(line.user_options), process):
                writer.write(key, *result)

    groups = settings_type, *[WarpOptions] * issubclass(settings_type, BandSettings), WriteOptions, ReadOptions
    return Tool(run, "<audio> <features>", f"{example} scp:wav.scp ark:feats.ark", groups, _NOTES)


FBANK = build_feature_tool(FbankSettings, "--num-mel-bins=40")
MFCC = build_feature_tool(MfccSettings, "--config=conf/mfcc.conf")
PLP = build_feature_tool(PlpSettings, "--config=conf/plp.conf")
GMFCC = build_feature_tool(GmfccSettings, "--alpha=0.05")
LPCC = build_feature_tool(LpccSettings, "--lp-estimate=map")
