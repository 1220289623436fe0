"""Take the upper layers out of an activity network's ONNX graph, and graft a tuned copy onto it.

The lower layers make a spectrum of features for each frame. The upper ones read that spectrum,
look across time and give the logits. A grafted network runs both the original and the copy, and
blends their logits, so an output that was not adapted stays exactly as it was.
"""

from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper, parser
from onnx.reference import ReferenceEvaluator

from daylong.algorithms.adaptation.backprop import Arrays, Operation, run
from daylong.algorithms.neural.activity import NEVER, OUTPUTS

_SELDOM = -3.0  # the log odds from which an output that the network lacks is learnt
# `rivals` is 1 for outputs that gain only what the others among them lose, and `others` is 0 for
# those and hugely negative for the rest.
_BLEND = """
<ir_version: 8, opset_import: ["": 17]>
blend (float[] old, float[] new, float[] trust, float[] rivals, float[] others) => (float[] out) {
    difference = Sub(new, old)
    change = Mul(difference, trust)
    changed = Add(old, change)
    old_rivals = Add(old, others)
    changed_rivals = Add(changed, others)
    before = ReduceLogSumExp<axes = [-1]>(old_rivals)
    after = ReduceLogSumExp<axes = [-1]>(changed_rivals)
    gain = Sub(after, before)
    refund = Mul(gain, rivals)
    out = Sub(changed, refund)
}
"""
# From the last convolution's (batch, outputs, 1, time) and the old logits to the blend's inputs.
_JOIN = """
join (float[] answers, float[] logits, float[] widen, float[] never) => (float[] old, float[] new) {
    flat = ReduceMean<axes = [2], keepdims = 0>(answers)
    new = Transpose<perm = [0, 2, 1]>(flat)
    wide = MatMul(logits, widen)
    old = Add(wide, never)
}
"""


class Blend(NamedTuple):
    """How each of `OUTPUTS` is mixed from the original's logit and the tuned copy's."""

    trust: np.ndarray  # the copy's share
    rivals: np.ndarray  # true for outputs whose summed odds stay as the original has them

    def apply(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        given = {"old": old, "new": new, **self.constants(OUTPUTS)}
        return ReferenceEvaluator(parser.parse_model(_BLEND)).run(None, given)[0]  # type: ignore[index]

    def constants(self, outputs: Sequence[str]) -> Arrays:
        trust, rivals = (own[_columns(outputs)].astype(np.float32) for own in self)
        return {"trust": trust, "rivals": rivals, "others": 1e4 * (rivals - 1)}


class Layers(NamedTuple):
    """The upper layers. Their last convolution has a row for each of `OUTPUTS`."""

    operations: list[Operation]
    weights: Arrays

    @property
    def spectrum(self) -> str:
        """The name of their input."""
        return self.operations[0].inputs[0]

    def logits(self, spectrum: np.ndarray) -> np.ndarray:
        return run(self.operations, self.weights | {self.spectrum: spectrum.astype("f")})[0]


def split(network: bytes, outputs: Sequence[str]) -> tuple[bytes, Layers]:
    """Return the lower layers as a network, and the upper ones that were tuned last.

    The lower layers give (batch, features, 1, time). `outputs` are the network's.
    """
    model = onnx.load_from_string(network)
    stored = {own.name: numpy_helper.to_array(own) for own in model.graph.initializer}
    # The exporter stores equal weights once.
    for node in model.graph.node:
        if node.op_type == "Identity" and node.input[0] in stored:
            stored[node.output[0]] = stored[node.input[0]]
    operations = [_as_operation(node) for node in _upper_nodes(model.graph)]
    weights = {name: stored[name] for own in operations for name in own.inputs if name in stored}
    for name, blank in zip(operations[-1].inputs[1:], (0, _SELDOM), strict=True):
        rows = np.full((len(OUTPUTS), *weights[name].shape[1:]), blank, np.float32)
        rows[_columns(outputs)], weights[name] = weights[name], rows
    upper = Layers(operations, weights)
    _end_at(model.graph, upper.spectrum)
    return model.SerializeToString(), upper


def graft(
    network: bytes, outputs: Sequence[str], tuned: Arrays, blend: Blend, wanted: Sequence[str]
) -> bytes:
    """Return the network with upper layers of `tuned` weights blended in.

    Its outputs are `wanted`, which start with the network's own `outputs`.
    """
    model = onnx.load_from_string(network)
    graph, upper = model.graph, _upper_nodes(model.graph)
    widen = np.eye(len(outputs), len(wanted), dtype=np.float32)
    arrays = tuned | blend.constants(wanted) | {"widen": widen, "never": NEVER * (1 - widen.sum(0))}
    arrays |= {name: tuned[name][_columns(wanted)] for name in upper[-1].input[1:]}
    nodes = deepcopy(
        [*upper, *parser.parse_graph(_JOIN).node, *parser.parse_model(_BLEND).graph.node]
    )
    prefix = f"{len(graph.node)}/"  # differs each time that a network is adapted
    names = {name: prefix + name for node in nodes for name in (*node.input, *node.output)}
    names |= {"answers": names[upper[-1].output[0]], "logits": graph.output[-1].name}
    del names[upper[0].input[0]]
    for node in nodes:
        node.name = ""
        node.input[:], node.output[:] = (
            [names.get(name, name) for name in side] for side in (node.input, node.output)
        )
    graph.node.extend(nodes)
    graph.initializer.extend(numpy_helper.from_array(arrays[name], names[name]) for name in arrays)
    _end_at(graph, names["out"])
    return model.SerializeToString()


def _upper_nodes(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """Return the nodes from the first convolution that is flat in frequency to the last one."""
    convolutions = [_as_operation(node) for node in graph.node if node.op_type == "Conv"]
    first = next(own for own in convolutions if own.attributes["kernel_shape"][0] == 1)
    nodes = _behind(graph, convolutions[-1].output, first.inputs[0])
    return [node for node in nodes if node.op_type != "Identity"]


def _behind(graph: onnx.GraphProto, result: str, given: str = "") -> list[onnx.NodeProto]:
    """Return, in order, the nodes that make `result` from the value `given`, or from the input."""
    nodes, needed = [], {result}
    for node in reversed(graph.node):
        if node.output[0] in needed - {given}:
            nodes.append(node)
            needed.update(node.input)
    return nodes[::-1]


def _end_at(graph: onnx.GraphProto, result: str) -> None:
    """Make `result` the only output, and drop all that it does not need."""
    nodes = _behind(graph, result)
    needed = {name for node in nodes for name in node.input}
    weights = [own for own in graph.initializer if own.name in needed]
    output = helper.make_tensor_value_info(result, onnx.TensorProto.FLOAT, None)
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, [output], weights))


def _as_operation(node: onnx.NodeProto) -> Operation:
    attributes = {own.name: helper.get_attribute_value(own) for own in node.attribute}
    return Operation(node.op_type, list(node.input), node.output[0], attributes)


def _columns(outputs: Sequence[str]) -> list[int]:
    return [OUTPUTS.index(name) for name in outputs]
