"""From a user's options to the typed settings of a front end. Each option takes effect or is refused."""

from dataclasses import asdict, dataclass, fields
from functools import lru_cache
from typing import Any

from gvts.enhancers.registry import ENHANCERS
from gvts.errors import require
from gvts.features.encoders import OUTPUT_SETTINGS
from gvts.features.settings import AudioSettings, BandSettings, FbankSettings, GmfccSettings, PlpSettings
from gvts.front_end import FrontEnd, FrontEndSettings
from gvts.model.clean_model import CleanModel
from gvts.model.format2 import resolve_refiner_options
from gvts.model.shipped import (
    DEFAULT_LIVE_MODEL,
    DEFAULT_MODEL,
    GVTS_MODELS,
    SHIPPED_MODELS,
    ModelReference,
    resolve_model,
)
from gvts.options import Options, check_options, format_flag, format_value, make_option, select_options

PAPER_METHODS = "gvts1", "gvts2"
# These describe the input or shape the output, so they may differ from the model's even for the VTS methods.
_MODEL_INDEPENDENT_SETTINGS = frozenset(
    {"allow_downsample", "allow_upsample", "dither", "vtln_warp", "snip_edges", "use_log_fbank"}
    | {"use_energy", "raw_energy", "energy_floor", "htk_compat", "cepstral_lifter", "gmn"}
    | {"lpc_order", "compress_factor", "cepstral_scale"}
)


@dataclass(frozen=True)
class LiveOptions(Options):
    live: bool = make_option(False, "Give what a stream would, by a causal network")


@dataclass(frozen=True)
class FrontEndOptions(LiveOptions):
    heading = "Output"

    method: str = make_option("network", "The default is hmm if the model has no network", choices=tuple(ENHANCERS))
    output: str = make_option("gmfcc", "Features to make of the enhanced spectrum", choices=tuple(OUTPUT_SETTINGS))
    inherit: bool = make_option(True, "Take unstated settings from the model, not Kaldi; false for a network's mfcc")


_METHOD_GROUPS = [enhancer.options_type for enhancer in ENHANCERS.values()]
FEATURE_OPTION_GROUPS: tuple[type[Options], ...] = (
    FrontEndOptions,
    *_METHOD_GROUPS,
    FbankSettings,
    PlpSettings,
    GmfccSettings,
)


def states_sample_rate(user_options: dict[str, Any]) -> bool:
    """If so, features are computed at --sample-frequency or its default, whatever the audio's rate is."""
    return any(map(user_options.get, ("sample_frequency", "allow_downsample", "allow_upsample")))


def resolve_feature_settings(
    reference: ModelReference, user_options: dict[str, Any], audio_rate: float | None = None
) -> FrontEndSettings[BandSettings]:
    """If there is no model, `audio_rate` selects among those that are shipped for the paper's methods."""
    options = FrontEndOptions.from_values(user_options)
    is_usable = not options.live or options.method == "network"
    require(is_usable, f"--live is for --method=network, not {options.method}")
    if not reference and options.method in PAPER_METHODS:
        rate = user_options.get("sample_frequency") if states_sample_rate(user_options) else audio_rate
        reference = GVTS_MODELS.get(rate or 0, GVTS_MODELS[16000])
    model, model_name = resolve_model_and_name(reference, options.live)
    method = user_options.get("method", "network" if model.network else "hmm")
    if options.live:
        require(not user_options.get("gmn"), "--gmn needs the whole utterance, so it cannot go with --live")
        user_options = {**user_options, "gmn": False}
    method_options = _resolve_method_options(model, method, options.output, user_options)
    output = _resolve_output(model, options.output, user_options, ENHANCERS[method].needs_model_bands)
    return FrontEndSettings(model, model_name, method, method_options, output)


def resolve_model_and_name(reference: ModelReference, is_live: bool = False) -> tuple[CleanModel, str]:
    default = DEFAULT_LIVE_MODEL if is_live else DEFAULT_MODEL
    model = resolve_model(reference, default)
    is_usable = not is_live or (model.network and model.network.is_causal)
    require(is_usable, "--live needs a causal network, and this model needs whole utterances; see `gvts train --live`")
    return model, "" if reference is model else str(reference or default)


def _resolve_method_options(model: CleanModel, method: str, output: str, user_options: dict[str, Any]) -> Options:
    for name in select_options(user_options, *_METHOD_GROUPS):
        methods = [key for key, enhancer in ENHANCERS.items() if hasattr(enhancer.options_type, name)]
        require(method in methods, f"{format_flag(name)} is for --method={' or '.join(methods)}, not {method}")
    # Kaldi's mfcc and fbank must keep their meaning, which VTLN would change.
    defaults = {"keep_level": output == "mfcc", "normalise_voice": output not in ("mfcc", "fbank")}
    implied = resolve_refiner_options(user_options, output) if model.refiner and method == "hmm" else {}
    return ENHANCERS[method].options_type.from_values({**defaults, **user_options, **implied})


def _resolve_output(
    model: CleanModel, output: str, user_options: dict[str, Any], needs_model_bands: bool
) -> BandSettings:
    settings_type, stated = OUTPUT_SETTINGS[output], select_options(user_options, *OUTPUT_SETTINGS.values())
    recorded = {**asdict(FbankSettings()), **asdict(PlpSettings()), **asdict(model.settings)}
    inherits = user_options.get("inherit", needs_model_bands or output != "mfcc")

    # One config file may serve training and every output, so an option that has no effect may repeat the model's value.
    effective = {**recorded, "gmn": False, **({} if inherits or needs_model_bands else {"alpha": 0})}
    for name in stated.keys() - {field.name for field in fields(settings_type)}:
        require(stated[name] == effective[name], f"{_format_option(name, stated)} is not for --output={output}")

    defaults = asdict(settings_type())
    if inherits:
        keeps_energy_default = output == "mfcc" or (output == "plp" and not needs_model_bands)
        excluded = {"allow_downsample", "allow_upsample", *["use_energy"] * keeps_energy_default}
        defaults |= {name: value for name, value in recorded.items() if name not in excluded}
        defaults["lpc_order"] = max(stated.get("num_ceps", recorded["num_ceps"]) - 1, PlpSettings.lpc_order)
    values = {**defaults, **stated}
    for name in values if needs_model_bands else ():
        require(
            name in _MODEL_INDEPENDENT_SETTINGS or values[name] == recorded[name],
            f"{_format_option(name, values)} contradicts the model, which has {_format_option(name, recorded)}; "
            "`gvts train-gmm` makes a model for other settings",
        )
    return settings_type.from_values(values)


def _format_option(name: str, values: dict[str, Any]) -> str:
    return f"{format_flag(name)}={format_value(values[name])}"


def build_audio_front_end(
    reference: ModelReference, rate: float, user_options: dict[str, Any]
) -> FrontEnd[AudioSettings]:
    model, model_name = resolve_model_and_name(reference, LiveOptions.from_values(user_options).live)
    output = AudioSettings.from_values({**user_options, "sample_frequency": rate})
    return FrontEnd(FrontEndSettings(model, model_name, "network", Options(), output))


def get_feature_front_end(
    reference: ModelReference, rate: float, user_options: dict[str, Any]
) -> FrontEnd[BandSettings]:
    """For the library, whose callers state the audio's rate with each call. Front ends are cached."""
    check_options(user_options, *FEATURE_OPTION_GROUPS)
    model = None if reference is None or (isinstance(reference, str) and not reference) else resolve_model(reference)
    follows_rate = model is None or reference in SHIPPED_MODELS or user_options.get("output") in ("mfcc", "fbank")
    return _build_feature_front_end(model, rate, follows_rate, **user_options)


@lru_cache(maxsize=16)
def _build_feature_front_end(
    model: CleanModel | None, rate: float, follows_rate: bool, /, **user_options: Any
) -> FrontEnd[BandSettings]:
    method = FrontEndOptions.from_values(user_options).method
    has_free_rate = not ENHANCERS[method].needs_model_bands and (model is None or model.network)
    if follows_rate and has_free_rate and not states_sample_rate(user_options):
        user_options = {"sample_frequency": rate, **user_options}
    return FrontEnd(resolve_feature_settings(model, user_options, rate))
