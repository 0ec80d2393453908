"""Accepting only an ONNX graph that is built as ours are, since a model file may come from anyone.

The graph is read as generic protobuf, which avoids a dependency on the onnx package.
"""

import math
from collections import Counter, defaultdict
from typing import Any

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from gvts.errors import GvtsError, require

# None of these has a subgraph, so a run cannot loop.
_OPERATORS = frozenset(
    b"""Add Cast CastLike Clip Concat Constant CumSum Div DynamicQuantizeLinear Exp Gather Identity LayerNormalization
    MatMul MatMulInteger Max Mul Neg Pad QuantizeLinear Range ReduceMean Relu Reshape SequenceAt Shape
    Sigmoid Slice Softmax Split SplitToSequence Squeeze Sub Tanh Transpose Unsqueeze""".split()
)
_MAX_NODES = 2000
_MAX_MATRIX_PRODUCTS = 64
_MAX_INPUTS = 32
_MAX_TENSOR_SIZE = 3 * 1024 * 1024  # The largest matrix at --network-width=1024
# Field numbers of onnx.proto
_MODEL_GRAPH = 7
_MODEL_FUNCTION = 25
_GRAPH_NODE = 1
_GRAPH_INITIALIZER = 5
_GRAPH_INPUT = 11
_GRAPH_SPARSE_INITIALIZER = 15
_NODE_OPERATOR = 4
_NODE_ATTRIBUTE = 5
_NODE_DOMAIN = 7
_ATTRIBUTE_SPARSE_TENSOR = 22
_TENSOR_DIMENSION = 1


def _parse_fields(message: bytes) -> dict[int, list[Any]]:
    fields = defaultdict(list)
    for field in UnknownFieldSet(Empty.FromString(message)):
        fields[field.field_number].append(field.data)
    return fields


def check_graph(content: bytes) -> None:
    try:
        _check_model(_parse_fields(content))
    except GvtsError:
        raise
    except DecodeError, TypeError, ValueError:
        raise GvtsError("the graph is not an ONNX graph") from None


def _check_model(model: dict[int, list[Any]]) -> None:
    (graph,) = map(_parse_fields, model[_MODEL_GRAPH])
    require(len(graph[_GRAPH_NODE]) <= _MAX_NODES, f"the graph has more than {_MAX_NODES} nodes")
    require(len(graph[_GRAPH_INPUT]) <= _MAX_INPUTS, f"the graph has more than {_MAX_INPUTS} inputs")
    if model[_MODEL_FUNCTION] or graph[_GRAPH_SPARSE_INITIALIZER]:
        raise GvtsError("the graph has functions or sparse tensors")
    counts = Counter[bytes]()
    for node in map(_parse_fields, graph[_GRAPH_NODE]):
        (operator,) = node[_NODE_OPERATOR]
        is_dense = not any(_parse_fields(attribute)[_ATTRIBUTE_SPARSE_TENSOR] for attribute in node[_NODE_ATTRIBUTE])
        if operator not in _OPERATORS or not is_dense or any(node[_NODE_DOMAIN]):
            name = operator.decode(errors="replace")
            raise GvtsError(f"the graph uses the operator {name}, which gvts networks do not")
        counts[operator] += 1
    product_count = counts[b"MatMul"] + counts[b"MatMulInteger"]
    require(product_count <= _MAX_MATRIX_PRODUCTS, f"the graph has more than {_MAX_MATRIX_PRODUCTS} matrix products")
    for tensor in map(_parse_fields, graph[_GRAPH_INITIALIZER]):
        check_tensor_shape(tensor[_TENSOR_DIMENSION])


def check_tensor_shape(shape: list[int]) -> None:
    if math.prod(shape) > _MAX_TENSOR_SIZE:
        raise GvtsError(f"the graph has a tensor of shape {shape}, past {_MAX_TENSOR_SIZE} values")
