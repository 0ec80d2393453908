"""Noise-robust speech features by generalised Vector Taylor Series, or by a shipped network.

>>> features = gvts.compensate(samples, sample_rate, method="gvts2")
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gvts.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    """Import on first use: the command must set the BLAS thread count before NumPy loads."""
    if name == "__version__":
        return import_module("gvts.version").VERSION
    if name == "__all__" or not name.startswith("_"):
        api = import_module("gvts.api")
        if name == "__all__" or name in api.__all__:
            return getattr(api, name)
    raise AttributeError(f"module 'gvts' has no attribute '{name}'")
