"""Writes PREFIX.onnx from PREFIX-symbol.json and PREFIX.npz, for the layers of a ResNet.

Usage: python -m benchmarks.write_onnx PREFIX EXTENT...
"""

import sys
from pathlib import Path

import numpy as np
import onnx

from benchmarks.layers import Layer, read_layers
from harness.arrays import Shape


def window(layer: Layer) -> dict[str, object]:
    return {"kernel_shape": layer["kernel"], "strides": layer["stride"], "pads": layer["pad"] * 2}


def translate(layer: Layer) -> list[onnx.NodeProto]:
    def node(operator: str, **attributes: object) -> list[onnx.NodeProto]:
        return [onnx.helper.make_node(operator, layer.inputs, [layer.name], **attributes)]

    match layer.kind:
        case "Convolution":
            return node("Conv", **window(layer))
        case "BatchNorm":
            return node("BatchNormalization", epsilon=layer["eps"])
        case "relu":
            return node("Relu")
        case "elemwise_add":
            return node("Add")
        case "max_pool":
            return node("MaxPool", **window(layer))
        case "global_avg_pool":
            return node("GlobalAveragePool")
        case "FullyConnected":
            data, *parameters = layer.inputs
            rows = f"{layer.name}_rows"
            return [
                onnx.helper.make_node("Flatten", [data], [rows]),
                onnx.helper.make_node("Gemm", [rows, *parameters], [layer.name], transB=1),
            ]
    raise NotImplementedError(f"{layer.kind} has no translation to ONNX")


def write_onnx(prefix: Path, shape: Shape) -> None:
    layers = read_layers(prefix)
    weights = np.load(f"{prefix}.npz")
    graph = onnx.helper.make_graph(
        [node for layer in layers for node in translate(layer)],
        prefix.name,
        [onnx.helper.make_tensor_value_info("data", onnx.TensorProto.FLOAT, shape)],
        [onnx.helper.make_tensor_value_info(layers[-1].name, onnx.TensorProto.FLOAT, None)],
        [onnx.numpy_helper.from_array(value, name) for name, value in weights.items()],
    )
    operators = [onnx.helper.make_opsetid("", 17)]
    onnx.save(onnx.helper.make_model_gen_version(graph, opset_imports=operators), f"{prefix}.onnx")


if __name__ == "__main__":
    write_onnx(Path(sys.argv[1]), [int(extent) for extent in sys.argv[2:]])
