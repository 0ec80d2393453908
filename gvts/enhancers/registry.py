"""The methods by their names for `--method`."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from gvts.enhancers.base import MethodOptions
from gvts.enhancers.hmm.enhancer import HmmEnhancer, HmmOptions
from gvts.enhancers.identity import IdentityEnhancer
from gvts.enhancers.network import NetworkEnhancer, StrengthOptions
from gvts.enhancers.vts.enhancer import Gvts1Options, Gvts2Options, GvtsEnhancer


class Method(NamedTuple):
    create_enhancer: Callable[..., Any]  # From the model, the options and the output's settings
    options_type: type[MethodOptions] = MethodOptions
    needs_model_bands: bool = False  # True if it reads the model's bands, so that the output inherits their settings
    estimates_environment: bool = False  # True if it returns an `Estimate`
    accepted_estimates: tuple[str, ...] = ()  # The fields of `GivenEstimates` that it can use


_VtsMethod = partial(Method, needs_model_bands=True, estimates_environment=True)
METHODS = {
    "gvts1": _VtsMethod(GvtsEnhancer, Gvts1Options, accepted_estimates=("noise",)),
    "gvts2": _VtsMethod(GvtsEnhancer, Gvts2Options, accepted_estimates=("noise", "channel")),
    "hmm": _VtsMethod(HmmEnhancer, HmmOptions),
    "network": Method(NetworkEnhancer, StrengthOptions),
    "none": Method(IdentityEnhancer),
}
