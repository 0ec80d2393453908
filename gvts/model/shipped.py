"""The names of the shipped models. What a name stands for never changes."""

from pathlib import Path
from typing import Any

DEFAULT_MODEL = "base-5"
DEFAULT_LIVE_MODEL = "live-4"
GVTS_MODELS: dict[float, str] = {16000: "gmm16k-1", 8000: "gmm8k-1"}  # With the paper's settings, by sample rate
_FORMAT_4_DEFAULTS = {"strength": 0.7, "max_reduction": 22.0}
_FORMAT_5_DEFAULTS = {"strength": 0.7, "max_reduction": 22.0, "dereverberates": True}
NETWORK_DEFAULTS: dict[str, Any] = _FORMAT_5_DEFAULTS  # Of a network that a user trains
# These have no file of their own: each is another model with other defaults.
DERIVED_MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "base-5": ("base-3", _FORMAT_5_DEFAULTS),
    "live-4": ("live-2", _FORMAT_5_DEFAULTS),
    "base-4": ("base-3", _FORMAT_4_DEFAULTS),
    "live-3": ("live-2", _FORMAT_4_DEFAULTS),
}
SHIPPED_MODELS = *GVTS_MODELS.values(), *DERIVED_MODELS, "base-3", "live-2", "fast-1", "base-2", "base-1", "live-1"


def get_shipped_path(name: str) -> Path:
    return Path(__file__).with_name("shipped_models") / f"{name}.gvts"
