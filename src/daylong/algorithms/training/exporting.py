"""Networks to ONNX files, and their weights back from them."""

import io
import warnings

import onnx
import torch
from torch import nn

from daylong.algorithms.training.layers import Conv


def to_onnx(network: nn.Module) -> bytes:
    """Export a network that reads filterbanks, (batch, time, 80), of any batch size and length."""
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network.eval(),
            (torch.zeros(1, 200, 80),),
            file,  # type: ignore[arg-type]
            input_names=["filterbanks"],
            dynamic_axes={"filterbanks": {0: "batch", 1: "time"}},
            opset_version=17,
            dynamo=False,
        )
    return file.getvalue()


def load_weights(network: nn.Module, exported: bytes) -> None:
    """Copy into an activity network the weights of an exported one that is as wide.

    If the network has more outputs, the further ones keep their own weights.
    """
    graph = onnx.load_from_string(exported).graph
    arrays = {own.name: torch.tensor(onnx.numpy_helper.to_array(own)) for own in graph.initializer}
    # The exporter renames kernels, but leaves them in the order of the layers.
    kernels = (node.input[1] for node in graph.node if node.op_type == "Conv")
    unnamed = [name for name in kernels if name.startswith("onnx::")]
    layers = [name for name, layer in network.named_modules() if isinstance(layer, Conv)]
    for layer, name in zip(layers, unnamed, strict=True):
        arrays[f"{layer}.kernel"] = arrays[name].permute(0, 2, 3, 1).flatten(1)
    for name, value in network.state_dict().items():
        if not name.endswith("num_batches_tracked"):
            # Version 0.1.0 called the head wide.4.
            stored = arrays[name if name in arrays else name.replace("head", "wide.4")]
            (value[: len(stored)] if name.startswith("head") else value).copy_(stored)
