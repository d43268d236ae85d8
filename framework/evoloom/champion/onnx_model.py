"""A network as an ONNX model. It computes in float64, as training did, between float32 inputs and outputs."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from evoloom.champion.network import TIE, Network
from evoloom.champion.outputs import MARK
from evoloom.errors import import_extra

OPSET, IR_VERSION = 17, 8  # of ONNX 1.12, so that older runtimes load it


class _Graph:
    """Call it to add a node. An input is an earlier node's name, or an array that becomes a constant."""

    def __init__(self) -> None:
        self.onnx = import_extra("onnx", "Exporting to ONNX", "onnx")
        self.types = self.onnx.TensorProto
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        output = output or f"{operator.lower()}_{len(self.nodes)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(self.onnx.helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(self.onnx.numpy_helper.from_array(np.asarray(value), name))
        return name


def onnx_model(network: Network, about: Mapping[str, Any]) -> bytes:
    """The model, from a batch of ``observation`` (and of ``action_mask``, if the task has one) to ``action``."""
    node = _Graph()
    values = _inputs(node, network)
    for depth, (weights, biases) in enumerate(network.layers):
        values = node("Gemm", node("Tanh", values) if depth else values, weights, biases, transB=1)
    actions, helper = network.actions, node.onnx.helper
    kind = node.types.INT64 if actions.discrete else node.types.FLOAT
    node("Cast", (_choices if actions.discrete else _amounts)(node, network, values), to=kind, output="action")
    inputs = [helper.make_tensor_value_info("observation", node.types.FLOAT, ["batch", network.observations.size])]
    if network.masked:
        inputs.append(helper.make_tensor_value_info("action_mask", node.types.BOOL, ["batch", int(actions.levels[0])]))
    outputs = [helper.make_tensor_value_info("action", kind, ["batch", actions.size])]
    model = helper.make_model(
        helper.make_graph(node.nodes, "champion", inputs, outputs, node.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name=MARK,
        doc_string=json.dumps(about),
    )
    return bytes(model.SerializeToString())


def _inputs(node: _Graph, network: Network) -> str:
    (centre, factor, limit), channels = network.scaling, network.observations
    seen = node("Cast", "observation", to=node.types.DOUBLE)
    scaled = node("Min", node("Max", node("Mul", node("Sub", seen, centre), factor), -limit), limit)
    if not channels.levels.any():
        return scaled
    sources = np.arange(channels.size).repeat(np.maximum(channels.levels, 1))
    hot_at = np.arange(len(sources)) - network.first_inputs[sources] + channels.start[sources]
    hot = node("Cast", node("Equal", node("Gather", seen, sources, axis=1), hot_at), to=node.types.DOUBLE)
    return node("Where", channels.levels[sources] > 0, hot, node("Gather", scaled, sources, axis=1))


def _choices(node: _Graph, network: Network, outputs: str) -> str:
    levels = network.actions.levels
    if network.masked:
        outputs = node("Where", "action_mask", outputs, -np.inf)
    # A row for each channel. A short row repeats its last choice, which then never comes first.
    rows = network.first_outputs[:, None] + np.minimum(np.arange(levels.max()), levels[:, None] - 1)
    table = node("Gather", outputs, rows, axis=1)
    near = node("GreaterOrEqual", table, node("Sub", node("ReduceMax", table, axes=[2]), TIE))
    first = node("ArgMax", node("Cast", near, to=node.types.FLOAT), axis=2, keepdims=0)
    return node("Add", first, network.actions.start.astype(np.int64))


def _amounts(node: _Graph, network: Network, outputs: str) -> str:
    actions = network.actions
    low, high = np.where(actions.bounded, actions.low, 0.0), np.where(actions.bounded, actions.high, 0.0)
    stretched = node("Add", node("Mul", node("Tanh", outputs), (high - low) / 2), (high + low) / 2)
    return node("Min", node("Max", node("Where", actions.bounded, stretched, outputs), actions.low), actions.high)
