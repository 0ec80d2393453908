"""The enhancers by their names for `--method`."""

from gvts.enhancers.base import Enhancer
from gvts.enhancers.neural.enhancer import NetworkEnhancer
from gvts.enhancers.vts.gvts import Gvts1, Gvts2
from gvts.enhancers.vts.hmm import HmmVts

ENHANCERS: dict[str, type[Enhancer]] = {
    "gvts1": Gvts1,
    "gvts2": Gvts2,
    "hmm": HmmVts,
    "network": NetworkEnhancer,
}
