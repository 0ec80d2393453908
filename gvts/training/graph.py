"""A trained network to the ONNX graph that a model stores, and back."""

import copy
import logging
import warnings

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from gvts.errors import GvtsError
from gvts.model.network import Network
from gvts.model.shipped import NETWORK_DEFAULTS
from gvts.training.batches import ANALYSIS
from gvts.training.context import LAG
from gvts.training.network import Block, GainNetwork

_OPSET = 20
_LEVELS = 63  # With more, the 16-bit sums of a CPU without VNNI could overflow.
_MAX_DEVIATIONS = 7  # Of a layer norm's input. Units beyond this are very rare, and saturate.
_LIVE_1_INPUT_COUNT = 13  # Its design has no state for blocks that look ahead.


class _Quantiser(nn.Module):
    """To 8 bits. The scale is fixed, so that a step's result does not depend on the other steps of a call."""

    scale: Tensor

    def __init__(self, norm: nn.LayerNorm) -> None:
        super().__init__()
        self.register_buffer("scale", (_MAX_DEVIATIONS * norm.weight.abs() + norm.bias).max().detach() / 255)

    def forward(self, rows: Tensor) -> Tensor:
        return torch.onnx.ops.symbolic("QuantizeLinear", [rows, self.scale], dtype=torch.uint8, shape=rows.shape)


class _IntegerLinear(nn.Module):
    """A linear layer in integers, which makes it several times as fast and a quarter of the size."""

    levels: Tensor
    scales: Tensor

    def __init__(self, layer: nn.Linear, input_scale: float) -> None:
        super().__init__()
        weights = layer.weight.detach().T
        self.bias = layer.bias
        self.input_scale = input_scale
        self.register_buffer("scales", weights.abs().amax(0).clamp(1e-12) / _LEVELS)
        self.register_buffer("levels", (weights / self.scales).round().to(torch.int8).contiguous())

    def forward(self, rows: Tensor) -> Tensor:
        shape = *rows.shape[:-1], len(self.scales)
        sums = torch.onnx.ops.symbolic("MatMulInteger", [rows, self.levels], dtype=torch.int32, shape=shape)
        products = sums.float() * (self.scales * self.input_scale)
        return products if self.bias is None else products + self.bias


def _quantise_block(block: Block) -> None:
    """These layers have nearly all of the weights and take most of the time."""
    block.quantiser = quantiser = _Quantiser(block.norm)
    for name in ("taps", "pooled") if block.pools else ("taps",):
        setattr(block, name, _IntegerLinear(getattr(block, name), float(quantiser.scale)))


def export_network(trained: GainNetwork, keep_floats: bool = False) -> Network:
    network = copy.deepcopy(trained).cpu().eval()
    for block in network.blocks:
        if isinstance(block, Block) and not keep_floats:
            _quantise_block(block)
    group = network.group
    log_bands = torch.zeros(1, 50, group, ANALYSIS.num_mel_bins)
    past = tuple(torch.zeros(part.shape, dtype=part.dtype) for part in network(log_bands)[1:])
    shapes = {1: torch.export.Dim.DYNAMIC}, (None,) * len(past)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        # Optimising would rename the weights, which `restore_network` finds by name. ONNX Runtime does it on loading.
        program = torch.onnx.export(
            network, (log_bands, past), dynamic_shapes=shapes, opset_version=_OPSET, optimize=False, verbose=False
        )
    assert program
    model = program.model_proto
    graph = model.graph
    # The exporter's notes hold paths of the machine that trained it.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
    graph.ClearField("value_info")
    lag = group * LAG if network.live else None
    return Network(model.SerializeToString(), ANALYSIS, group, lag, **NETWORK_DEFAULTS)


def restore_network(stored: Network) -> GainNetwork:
    graph = onnx.load_from_string(stored.graph).graph
    inline = (array for array in graph.initializer if array.data_location == onnx.TensorProto.DEFAULT)
    weights = {array.name: torch.tensor(numpy_helper.to_array(array)) for array in inline}
    try:
        for layer in [name.removesuffix("levels") for name in weights if name.endswith(".levels")]:
            weights[f"{layer}weight"] = (weights.pop(f"{layer}levels") * weights.pop(f"{layer}scales")).T
        width = len(weights["norm.weight"])
        lookahead = 0 if len(graph.input) == _LIVE_1_INPUT_COUNT else 1
        network = GainNetwork(ANALYSIS.num_mel_bins, width, stored.is_causal, stored.group, lookahead)
        network.load_state_dict({name: weights[name] for name in network.state_dict()})
    except KeyError, RuntimeError:
        raise GvtsError("the model to start from has a network of another design") from None
    return network
