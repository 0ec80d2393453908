"""gvts recipe import-system: describe a user's recogniser and the rows to try on it, for `./run.sh evaluate`."""

import os
from dataclasses import dataclass
from pathlib import Path

from gvts.cli.tool import define_tool
from gvts.errors import GvtsError, require
from gvts.experiments.pretrained import search
from gvts.experiments.pretrained.acoustic_model import USE_OWN_SCRIPT, AcousticModel, read_model_info
from gvts.experiments.pretrained.features import FeatureConfig, matches_stored_features, read_stored_dimension
from gvts.experiments.pretrained.rows import RowBuilder
from gvts.experiments.pretrained.system import SystemWriter
from gvts.kaldi.config import CommandLine
from gvts.model.clean_model import resolve_model
from gvts.model.shipped import SHIPPED_MODELS
from gvts.options import Options, format_flag, make_option

_MAX_PITCH_COLUMNS = 4


@dataclass(frozen=True)
class SystemOptions(Options):
    model: str = make_option("", "A Kaldi or Vosk model's directory; without one, the user's own command decodes")
    graph: str = make_option("", "The graph's directory, if it is not found")
    extractor: str = make_option("", "The i-vector extractor's directory, likewise")
    feature_config: str = make_option("", "The feature options, likewise; fbank or plp in its name selects that type")
    feature_type: str = make_option("", "With --feature-config: its type", choices=("", "mfcc", "fbank", "plp"))
    pitch_config: str = make_option("", "Without --model: the options of the pitch features, if there are any")
    lm_weight: float = make_option(0.0, "By default 12 for a GMM, and otherwise 10", 0, 1000)
    enhancer: str = make_option("", "A model of gvts, for a further row")
    skip_bad: bool = make_option(False, "Put this option in the recommended command lines")


def _refuse_options(options: SystemOptions, names: tuple[str, ...], context: str) -> None:
    for name in names:
        require(not getattr(options, name), f"{format_flag(name)} is not for {context}")


def _is_vosk_model(directory: Path) -> bool:
    """Vosk's first layout has no am/ directory. It keeps mfcc.conf and the graph beside an nnet3 model."""
    if (directory / "am/final.mdl").is_file():
        return True
    has_files = (directory / "mfcc.conf").is_file() and any(directory.glob("HCL[Gr].fst"))
    is_from_kaldi_recipe = (directory / "cmvn_opts").exists() and not (directory / "ivector").is_dir()
    return has_files and not is_from_kaldi_recipe and not read_model_info("gmm-info", directory / "final.mdl")


def _import_kaldi_model(options: SystemOptions, writer: SystemWriter) -> FeatureConfig:
    require(not options.pitch_config, f"the built-in decoder takes no pitch; {USE_OWN_SCRIPT}")
    model = AcousticModel.load(Path(os.path.abspath(options.model)))
    print(f"Model:     {model.kind}, from {model.path}")
    writer.add_model(model, options.lm_weight or model.default_lm_weight)

    graph = Path(options.graph or search.find_graph(model))
    require(search.is_compatible_graph(graph, model), f"{graph} has other phones or pdfs than {model.path}")
    require((graph / "HCLG.fst").is_file(), f"{graph} has no HCLG.fst; for a lookahead graph, {USE_OWN_SCRIPT}")
    print(f"Graph:     {graph}")
    writer.add_graph(graph)

    if model.ivector_dimension:
        extractor = Path(options.extractor or search.find_extractor(model))
        require(search.is_compatible_extractor(extractor, model), f"{model.path} was not trained with {extractor}")
        print(f"Extractor: {extractor}")
        writer.add_extractor(extractor)
    else:
        _refuse_options(options, ("extractor",), f"{model.path}, which takes no i-vectors")

    path = Path(options.feature_config or os.path.relpath(search.find_feature_config(model)))
    config = FeatureConfig(path, options.feature_type)
    cause = f"{config.path} gives {config.dimension} columns, which do not fit {model.path}"
    require(model.accepts_dimension(config.dimension), f"{cause}; with pitch, {USE_OWN_SCRIPT}")
    return config


def _import_recogniser(options: SystemOptions, writer: SystemWriter) -> FeatureConfig | None:
    """Returns the features that it takes, or None if it takes audio."""
    if not options.model:
        _refuse_options(options, ("graph", "extractor", "lm_weight"), "--decode-command")
        require(options.feature_config or not options.pitch_config, "--pitch-config needs --feature-config")
        writer.add_outside_decoder("command")
        return FeatureConfig(Path(options.feature_config), options.feature_type) if options.feature_config else None
    if _is_vosk_model(Path(options.model)):
        _refuse_options(options, ("graph", "extractor", "feature_config", "pitch_config", "lm_weight"), "a Vosk model")
        print(f"Model:     Vosk, from {options.model}")
        writer.add_outside_decoder("vosk")
        return None
    return _import_kaldi_model(options, writer)


def _can_use_stored_features(data: Path, config: FeatureConfig, options: SystemOptions) -> bool:
    """The user's own features give their own number, dither included. They also show whether `config` is theirs."""
    if not (data / "feats.scp").is_file():
        return False
    extra_columns = read_stored_dimension(data) - config.dimension
    fits_dimension = 0 < extra_columns <= _MAX_PITCH_COLUMNS if options.pitch_config else extra_columns == 0
    if options.model and not fits_dimension:
        return False  # They are for another model, such as the GMM before a chain model.
    if not (fits_dimension and matches_stored_features(config, data)):
        advice = "give the right --feature-config and --pitch-config, or a copy of the directory without feats.scp"
        raise GvtsError(f"{data}/feats.scp does not hold the plain features of {config.path}; {advice}")
    return True


@define_tool("<data-dir> <new-dir>", SystemOptions)
def run(line: CommandLine) -> None:
    """Example: --model=exp/chain/tdnn1a data/test work/evaluate/system"""
    options = SystemOptions.from_values(line.user_options)
    require(options.feature_config or not options.feature_type, "--feature-type needs --feature-config")
    data, target = map(Path, line.arguments)
    writer = SystemWriter(target)
    config = _import_recogniser(options, writer)
    if config:
        print(f"Features:  {config.kind}, from {config.path}")
        writer.add_features(config, uses_stored=_can_use_stored_features(data, config, options))
    else:
        print("Features:  none, as the recogniser takes audio")

    enhancer_link = options.enhancer
    if options.enhancer and options.enhancer not in SHIPPED_MODELS:
        resolve_model(options.enhancer)
        enhancer_link = writer.link_file(Path(options.enhancer), "enhancer.gvts")
    builder = RowBuilder(data, config, options.pitch_config, options.enhancer, enhancer_link, options.skip_bad)
    writer.add_rows(builder.list_rows())
