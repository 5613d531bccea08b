"""Writes PREFIX.onnx from PREFIX-symbol.json and PREFIX.npz.

Usage: python -m benchmarks.write_onnx PREFIX EXTENT...
"""

import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx

from benchmarks.layers import Layer, lstm_weights, read_layers
from harness.arrays import Array, Shape


def window(layer: Layer) -> dict[str, object]:
    return {"kernel_shape": layer["kernel"], "strides": layer["stride"], "pads": layer["pad"] * 2}


def constant(name: str, value: object) -> onnx.NodeProto:
    return onnx.helper.make_node("Constant", [], [name], value=onnx.numpy_helper.from_array(value))


def translate_lstm(layer: Layer, packed: Array) -> list[onnx.NodeProto]:
    def reordered(gates: Array) -> Array:
        return np.concatenate([np.split(gates, 4)[i] for i in (0, 3, 1, 2)])[np.newaxis]

    nodes = [constant("direction_axis", np.array([1]))]
    x = layer.inputs[0]
    for depth, weights in enumerate(lstm_weights(layer, packed), 1):
        w, r, *biases = map(reordered, weights)
        names = [f"{layer.name}_{depth}{part}" for part in "wrby"]
        nodes += map(constant, names, (w, r, np.hstack(biases)))
        size = layer["state_size"]
        nodes.append(onnx.helper.make_node("LSTM", [x, *names[:3]], names[3:], hidden_size=size))
        x = layer.name if depth == layer["num_layers"] else f"{layer.name}_{depth}"
        nodes.append(onnx.helper.make_node("Squeeze", [names[3], "direction_axis"], [x]))
    return nodes


def translate(layer: Layer, weights: Mapping[str, Array]) -> list[onnx.NodeProto]:
    def node(operator: str, *more: str, **attributes: object) -> list[onnx.NodeProto]:
        return [onnx.helper.make_node(operator, [*layer.inputs, *more], [layer.name], **attributes)]

    match layer.kind:
        case "Convolution":
            return node("Conv", group=layer["num_group"], **window(layer))
        case "BatchNorm":
            return node("BatchNormalization", epsilon=layer["eps"])
        case "relu":
            return node("Relu")
        case "elemwise_add":
            return node("Add")
        case "max_pool":
            return node("MaxPool", **window(layer))
        case "avg_pool":
            return node("AveragePool", count_include_pad=1, **window(layer))
        case "clip":
            bounds = {f"{layer.name}_{key}": np.float32(layer[key]) for key in ("a_min", "a_max")}
            return [*map(constant, bounds, bounds.values()), *node("Clip", *bounds)]
        case "Concat":
            return node("Concat", axis=1)
        case "Dropout":
            return node("Identity")
        case "Flatten":
            return node("Flatten")
        case "SwapAxis":
            return node("Transpose", perm=(1, 0, 2))
        case "RNN":
            return translate_lstm(layer, weights[layer.inputs[1]])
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
    nodes = [node for layer in layers for node in translate(layer, weights)]
    used = {name for node in nodes for name in node.input}
    graph = onnx.helper.make_graph(
        nodes,
        prefix.name,
        [onnx.helper.make_tensor_value_info("data", onnx.TensorProto.FLOAT, shape)],
        [onnx.helper.make_tensor_value_info(layers[-1].name, onnx.TensorProto.FLOAT, None)],
        [onnx.numpy_helper.from_array(weights[name], name) for name in weights if name in used],
    )
    operators = [onnx.helper.make_opsetid("", 17)]
    onnx.save(onnx.helper.make_model_gen_version(graph, opset_imports=operators), f"{prefix}.onnx")


if __name__ == "__main__":
    write_onnx(Path(sys.argv[1]), [int(extent) for extent in sys.argv[2:]])
