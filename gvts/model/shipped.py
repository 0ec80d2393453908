"""The names of the shipped models. What a name stands for never changes."""

from pathlib import Path

DEFAULT_MODEL = "base-4"
DEFAULT_LIVE_MODEL = "live-3"
# Of those two, and of a network that a user trains
DEFAULT_STRENGTH = 0.7
DEFAULT_MAX_REDUCTION_DB = 22.0
GVTS_MODELS: dict[float, str] = {16000: "gmm16k-1", 8000: "gmm8k-1"}  # With the paper's settings, by sample rate
# These have no file of their own: each is another model with its own default strength and limit in dB.
DERIVED_MODELS = {"base-4": ("base-3", 0.7, 22.0), "live-3": ("live-2", 0.7, 22.0)}
SHIPPED_MODELS = *GVTS_MODELS.values(), *DERIVED_MODELS, "base-3", "live-2", "fast-1", "base-2", "base-1", "live-1"


def get_shipped_path(name: str) -> Path:
    return Path(__file__).with_name("shipped_models") / f"{name}.gvts"
