"""From a user's options to the typed settings of a front end. Each option takes effect or is refused."""

from dataclasses import asdict, dataclass, fields
from functools import lru_cache
from typing import Any

from gvts.enhancers.base import MethodOptions
from gvts.enhancers.network import StrengthOptions
from gvts.enhancers.registry import METHODS
from gvts.enhancers.vts.enhancer import Gvts2Options
from gvts.errors import require
from gvts.features.encoders import OUTPUT_SETTINGS
from gvts.features.settings import AudioSettings, BandSettings, FbankSettings, GmfccSettings, PlpSettings
from gvts.front_end import AudioFrontEnd, FeatureFrontEnd, FrontEndSettings
from gvts.model.clean_model import CleanModel, ModelReference, resolve_model
from gvts.model.shipped import DEFAULT_LIVE_MODEL, DEFAULT_MODEL, GVTS_MODELS, SHIPPED_MODELS
from gvts.options import Options, check_options, format_flag, format_option, make_option, select_options

PAPER_METHODS = "gvts1", "gvts2"
# These describe the input or shape the output, so they do not change the bands that a VTS method reads.
_MODEL_INDEPENDENT_SETTINGS = frozenset(
    {"allow_downsample", "allow_upsample", "dither", "vtln_warp", "snip_edges", "use_log_fbank"}
    | {"use_energy", "raw_energy", "energy_floor", "htk_compat", "cepstral_lifter", "gmn", "num_ceps"}
    | {"lpc_order", "compress_factor", "cepstral_scale"}
)
_PRIOR_SETTINGS = frozenset({"lp_precision", "lp_gain_shape", "lp_gain_scale"})
# Gains could serve other values of these as well, but the result would not be the method that they ask for.
_METHOD_SETTINGS = _PRIOR_SETTINGS | {"alpha", "spectrum", "lp_order", "lp_method"}


@dataclass(frozen=True)
class FlowOptions(Options):
    live: bool = make_option(False, "Give what a stream would, by a causal network and filter")
    dereverberate: bool = make_option(True, "Apply WPE first; by default only for the network and --method=none")


@dataclass(frozen=True)
class AudioMethodOptions(FlowOptions):
    method: str = make_option("network", "What gives the gains", choices=("network", *PAPER_METHODS, "none"))


@dataclass(frozen=True)
class FrontEndOptions(FlowOptions):
    heading = "Output"

    method: str = make_option("network", "The default is hmm if the model has no network", choices=tuple(METHODS))
    output: str = make_option("gmfcc", "Features to make of the enhanced spectrum", choices=tuple(OUTPUT_SETTINGS))
    inherit: bool = make_option(True, "Take unstated settings from the model, not Kaldi; false for a network's mfcc")


_METHOD_GROUPS = [method.options_type for method in METHODS.values()]
_OUTPUT_GROUPS = FbankSettings, PlpSettings, GmfccSettings
FEATURE_OPTION_GROUPS: list[type[Options]] = [FrontEndOptions, *_METHOD_GROUPS, *_OUTPUT_GROUPS]
AUDIO_OPTION_GROUPS = AudioMethodOptions, StrengthOptions, AudioSettings, Gvts2Options


def states_sample_rate(user_options: dict[str, Any]) -> bool:
    """If so, features are computed at --sample-frequency or its default, whatever the audio's rate is."""
    return any(map(user_options.get, ("sample_frequency", "allow_downsample", "allow_upsample")))


def selects_gmm_by_rate(reference: ModelReference, user_options: dict[str, Any]) -> bool:
    return not reference and user_options.get("method") in PAPER_METHODS and not states_sample_rate(user_options)


def resolve_feature_settings(
    reference: ModelReference, user_options: dict[str, Any], audio_rate: float | None = None
) -> FrontEndSettings[BandSettings]:
    """`audio_rate` stands in for --sample-frequency, unless the options or a model of the user's fix the rate."""
    options = FrontEndOptions.from_values(user_options)
    rate = user_options.get("sample_frequency") if states_sample_rate(user_options) else audio_rate

    # 1. The model and the method
    model, name = _select_model(reference, options.method, options.live, rate)
    method = user_options.get("method", "network" if model.network else "hmm")
    method_options = _resolve_method_options(model, method, options.output, user_options)
    needs_model_bands = METHODS[method].needs_model_bands

    # 2. The output's settings: Kaldi's defaults, then the model's, then the user's. Each must have an effect.
    inherits = user_options.get("inherit", needs_model_bands or options.output != "mfcc")
    values = _list_inherited_settings(model, options.output, user_options, needs_model_bands) if inherits else {}
    if rate and method != "hmm" and (name in SHIPPED_MODELS or options.output in ("mfcc", "fbank")):
        values["sample_frequency"] = rate
    if options.live:
        require(not user_options.get("gmn"), "--gmn needs the whole utterance, so it cannot go with --live")
        values["gmn"] = False
    output = OUTPUT_SETTINGS[options.output].from_values(values | user_options)

    _check_unused_settings(model, options.output, user_options, uses_alpha=inherits or needs_model_bands)

    # 3. Whether the method gives the bands themselves, or gains for the spectrum
    applies_gains = method == "network"
    for setting, message in _list_contradictions(model, output).items() if needs_model_bands else ():
        require(method in PAPER_METHODS and setting not in _METHOD_SETTINGS, message)
        applies_gains = True
    dereverberates = _resolve_dereverberation(model, method, user_options)
    return FrontEndSettings(model, name, method, method_options, output, applies_gains, dereverberates, options.live)


def resolve_audio_settings(
    reference: ModelReference, user_options: dict[str, Any], audio_rate: float
) -> FrontEndSettings[AudioSettings]:
    options = AudioMethodOptions.from_values(user_options)
    model, name = _select_model(reference, options.method, options.live, audio_rate)
    method_options = _resolve_method_options(model, options.method, "audio", user_options)
    recorded = {"max_reduction": model.network.max_reduction} if model.network and options.method == "network" else {}
    output = AudioSettings.from_values({**recorded, **user_options, "sample_frequency": audio_rate})
    require(options.method != "none" or "max_reduction" not in user_options, "--max-reduction is not for --method=none")
    dereverberates = _resolve_dereverberation(model, options.method, user_options)
    return FrontEndSettings(model, name, options.method, method_options, output, True, dereverberates, options.live)


def _resolve_dereverberation(model: CleanModel, method: str, user_options: dict[str, Any]) -> bool:
    """The VTS methods stay the paper's by default. A strength or a limit of 0 asks for no change."""
    is_disabled = 0 in (user_options.get("strength"), user_options.get("max_reduction"))
    is_recorded = method == "network" and model.get_network().dereverberates and not is_disabled
    return bool(user_options.get("dereverberate", is_recorded or method == "none"))


def _select_model(reference: ModelReference, method: str, is_live: bool, rate: float | None) -> tuple[CleanModel, str]:
    if method == "none":  # Its model gives only the feature settings, so it needs no network.
        return resolve_model_and_name(reference or GVTS_MODELS[16000])
    require(not is_live or method == "network", f"--live is for --method=network, not {method}")
    if not reference and method in PAPER_METHODS:
        reference = GVTS_MODELS[8000 if rate and rate < 16000 else 16000]
    return resolve_model_and_name(reference, is_live)


def resolve_model_and_name(reference: ModelReference, is_live: bool = False) -> tuple[CleanModel, str]:
    reference = reference or (DEFAULT_LIVE_MODEL if is_live else DEFAULT_MODEL)
    model = resolve_model(reference)
    is_usable = not is_live or (model.network and model.network.is_causal)
    require(is_usable, "--live needs a causal network, and this model needs whole utterances; see `gvts train --live`")
    return model, "" if reference is model else str(reference)


def _resolve_method_options(model: CleanModel, method: str, output: str, user_options: dict[str, Any]) -> MethodOptions:
    for name in select_options(user_options, *_METHOD_GROUPS):
        methods = [key for key, other in METHODS.items() if hasattr(other.options_type, name)]
        require(method in methods, f"{format_flag(name)} is for --method={' or '.join(methods)}, not {method}")
    return METHODS[method].options_type.resolve(user_options, model, output)


def _list_recorded_settings(model: CleanModel) -> dict[str, Any]:
    """A model records the settings of gMFCCs. For the other outputs' own settings, it implies Kaldi's defaults."""
    return asdict(FbankSettings()) | asdict(PlpSettings()) | asdict(model.settings)


def _list_inherited_settings(
    model: CleanModel, output: str, user_options: dict[str, Any], needs_model_bands: bool
) -> dict[str, Any]:
    values = asdict(model.settings)
    del values["allow_downsample"], values["allow_upsample"]  # They describe the audio of training.
    if output == "mfcc" or (output == "plp" and not needs_model_bands):
        del values["use_energy"]  # Kaldi's default is true, and that of gMFCCs is false.
    cepstrum_count = user_options.get("num_ceps", model.settings.num_ceps)
    values["lpc_order"] = max(cepstrum_count - 1, PlpSettings.lpc_order)
    return values


def _check_unused_settings(model: CleanModel, output: str, user_options: dict[str, Any], uses_alpha: bool) -> None:
    """One config file may serve training and every output, so such an option may repeat the value that is in effect."""
    stated = select_options(user_options, *OUTPUT_SETTINGS.values())
    for name in stated.keys() - {field.name for field in fields(OUTPUT_SETTINGS[output])}:
        in_effect = _list_recorded_settings(model) | {"gmn": False, "alpha": model.settings.alpha if uses_alpha else 0}
        require(stated[name] == in_effect[name], f"{format_option(name, stated[name])} is not for --output={output}")


def _list_contradictions(model: CleanModel, output: BandSettings) -> dict[str, str]:
    """An error message for each setting with which the output's bands are not the model's."""
    recorded = _list_recorded_settings(model)
    ignored = _MODEL_INDEPENDENT_SETTINGS | (frozenset() if output.spectrum == "lp-map" else _PRIOR_SETTINGS)
    return {
        name: f"{format_option(name, value)} contradicts the model, which has {format_option(name, recorded[name])}; "
        "`gvts train-gmm` makes a model for other settings"
        for name, value in asdict(output).items()
        if name not in ignored and value != recorded[name]
    }


def get_feature_front_end(reference: ModelReference, rate: float, user_options: dict[str, Any]) -> FeatureFrontEnd:
    """For the library, whose callers pass the same options with each utterance. Front ends are cached."""
    check_options(user_options, *FEATURE_OPTION_GROUPS)
    return _build_feature_front_end(_convert_to_cache_key(reference), rate, **user_options)


def get_audio_front_end(reference: ModelReference, rate: float, user_options: dict[str, Any]) -> AudioFrontEnd:
    check_options(user_options, *AUDIO_OPTION_GROUPS)
    return _build_audio_front_end(_convert_to_cache_key(reference), rate, **user_options)


def _convert_to_cache_key(reference: ModelReference) -> CleanModel | str | None:
    """A file may change, so the key is the model that it now holds."""
    if reference is None or (isinstance(reference, str) and reference in ("", *SHIPPED_MODELS)):
        return reference
    return resolve_model(reference)


@lru_cache(maxsize=16)
def _build_feature_front_end(reference: ModelReference, rate: float, /, **user_options: Any) -> FeatureFrontEnd:
    return FeatureFrontEnd(resolve_feature_settings(reference, user_options, rate))


@lru_cache(maxsize=16)
def _build_audio_front_end(reference: ModelReference, rate: float, /, **user_options: Any) -> AudioFrontEnd:
    return AudioFrontEnd(resolve_audio_settings(reference, user_options, rate))
