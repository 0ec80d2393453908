"""gvts info: what a model contains."""

import hashlib
from dataclasses import asdict

from gvts.cli.tool import define_tool
from gvts.features.settings import GmfccSettings
from gvts.kaldi.config import CommandLine
from gvts.model.clean_model import CleanModel, load_shipped_model, serialise_model
from gvts.model.shipped import DEFAULT_LIVE_MODEL, DEFAULT_MODEL, GVTS_MODELS, SHIPPED_MODELS
from gvts.options import format_option


def _describe_network(model: CleanModel) -> str:
    if not (network := model.network):
        return "one that refines --method=hmm" if model.version == 2 else "none"
    use = f"live, {network.lag} frames behind" if network.is_causal else "for whole utterances"
    size = f"{network.analysis.num_mel_bins} input bands, {len(network.graph) / 1e6:.1f} MB"
    order = ", after dereverberation" if network.dereverberates else ""
    return f"{use}{order}; strength {network.strength:g}, {size}"


def _print_defaults() -> None:
    print("With no model, gvts compensate uses these:")
    rows = [(f"--method=gvts1 or gvts2, at {rate} Hz", name) for rate, name in GVTS_MODELS.items()]
    for condition, name in [*rows, ("--method=network or hmm", DEFAULT_MODEL), ("--live", DEFAULT_LIVE_MODEL)]:
        print(f"  {condition:40}model {name}, alpha {load_shipped_model(name).settings.alpha:g}")
    print()


@define_tool("[<model>]", notes=f"<model> may also name a shipped one: {', '.join(SHIPPED_MODELS)}.")
def run(line: CommandLine) -> None:
    """Example: clean.gvts"""
    if not line.arguments:
        _print_defaults()
    model = CleanModel.load(line.arguments[0] if line.arguments else DEFAULT_MODEL)
    content = serialise_model(model)
    defaults = asdict(GmfccSettings())
    changed = [format_option(name, value) for name, value in asdict(model.settings).items() if value != defaults[name]]
    shipped_names = (name for name in SHIPPED_MODELS if serialise_model(load_shipped_model(name)) == content)
    properties = {
        "Shipped as": next(shipped_names, "none"),
        "Format": model.version,
        "SHA-256": hashlib.sha256(content).hexdigest(),
        "Methods": "network (the default), hmm, gvts1, gvts2" if model.network else "hmm (the default), gvts1, gvts2",
        "Alpha": f"{model.settings.alpha:g}, {'with' if model.settings.gmn else 'without'} GMN",
        "Network": _describe_network(model),
        "Gaussians": f"{len(model.gmm.weights)}, on {model.domain}",
        "Settings": " ".join(changed) or "the defaults of compute-gmfcc",
    }
    print("\n".join(f"{name + ':':12}{value}" for name, value in properties.items()))
