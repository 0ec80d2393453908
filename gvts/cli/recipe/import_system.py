"""gvts recipe import-system: find the parts of a trained Kaldi or Vosk system, for `./run.sh evaluate`."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gvts.cli.tool import Tool
from gvts.errors import GvtsError, require
from gvts.experiments.pretrained import search
from gvts.experiments.pretrained.acoustic_model import AcousticModel
from gvts.experiments.pretrained.system import SystemWriter
from gvts.kaldi.config import CommandLine
from gvts.options import Options, format_value, make_option
from gvts.resolution import resolve_feature_settings


@dataclass(frozen=True)
class SystemOptions(Options):
    graph: str = make_option("", "The graph's directory, if it is not found")
    extractor: str = make_option("", "The i-vector extractor's directory, likewise")
    feature_config: str = make_option("", "The feature options, likewise; fbank or plp in its name selects that type")
    lm_weight: float = make_option(0.0, "By default 12 for a GMM, and otherwise 10", 0, 1000)


def _supports_gvts2(feature_type: str, feature_options: dict[str, Any]) -> bool:
    try:
        resolve_feature_settings(None, {**feature_options, "method": "gvts2", "output": feature_type, "inherit": False})
    except GvtsError as error:
        print(f"No shipped GMM fits these features, so there is no gVTS2 row: {str(error).partition(';')[0]}")
        return False
    return True


def _add_features(writer: SystemWriter, model: AcousticModel, config: Path) -> None:
    feature_type = search.get_feature_type(config)
    dimension = search.compute_feature_dimension(config)
    require(model.accepts_dimension(dimension), f"{config} gives {dimension} columns, which do not fit {model.path}")
    print(f"Features:  {feature_type}, from {config}")
    options = search.read_feature_options(config) | ({"allow_downsample": True} if model.is_vosk else {})
    writer.write_options("features.conf", {name.replace("_", "-"): format_value(options[name]) for name in options})
    writer.write_text("feature_type", feature_type)
    if _supports_gvts2(feature_type, options):
        writer.write_text("supports_gvts2")


def run(line: CommandLine) -> None:
    options = SystemOptions.from_values(line.user_options)
    source, target = line.arguments
    model = AcousticModel.find(Path(os.path.abspath(source)))
    writer = SystemWriter(Path(target))
    print(f"Model:     {'GMM' if model.is_gmm else 'chain' if model.is_chain else 'nnet3'}, from {model.path}")
    writer.add_model(model, options.lm_weight or (12 if model.is_gmm else 10))
    writer.add_graph(graph := Path(options.graph or search.find_graph(model)))
    print(f"Graph:     {graph}")
    require(model.ivector_dimension or not options.extractor, f"{model.path} takes no i-vectors; leave out --extractor")
    if model.ivector_dimension:
        writer.add_extractor(
            extractor := Path(options.extractor or search.find_extractor(model)), is_vosk=model.is_vosk
        )
        print(f"Extractor: {extractor}")
    _add_features(writer, model, Path(options.feature_config or search.find_feature_config(model)))


TOOL = Tool(run, "<model-dir> <new-dir>", "exp/chain/tdnn1a work/evaluate/system", (SystemOptions,))
