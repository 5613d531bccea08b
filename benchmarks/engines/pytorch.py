"""PyTorch, eager or compiled, on a module rebuilt from the symbol."""

import operator
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import fx, nn
from torch.fx.experimental.optimization import fuse
from torch.utils.mkldnn import to_mkldnn

from benchmarks.layers import Layer, lstm_weights, read_layers
from benchmarks.plan import CHECKED_ROWS, SGD, Case, Run
from harness.arrays import Array


def version() -> str:
    return str(torch.__version__)


def translate(layer: Layer, shapes: list[tuple[int, ...]]) -> nn.Module:
    match layer.kind:
        case "Convolution":
            filters, channels, *kernel = shapes[0]
            groups = layer["num_group"]
            window = kernel, layer["stride"], layer["pad"]
            return nn.Conv2d(channels * groups, filters, *window, 1, groups, len(shapes) > 1)
        case "BatchNorm":
            return nn.BatchNorm2d(shapes[0][0], layer["eps"])
        case "FullyConnected":
            return nn.Linear(shapes[0][1], shapes[0][0])
        case "Embedding":
            return nn.Embedding(*shapes[0])
        case "RNN":
            return nn.LSTM(shapes[0][1], layer["state_size"], layer["num_layers"])
        case "relu":
            return nn.ReLU(inplace=True)
        case "clip":
            return nn.Hardtanh(layer["a_min"], layer["a_max"], inplace=True)
        case "max_pool":
            return nn.MaxPool2d(layer["kernel"], layer["stride"], layer["pad"])
        case "avg_pool":
            return nn.AvgPool2d(layer["kernel"], layer["stride"], layer["pad"])
        case "global_avg_pool":
            return nn.AdaptiveAvgPool2d(1)
        case "Flatten":
            return nn.Flatten()
        case "Dropout":
            return nn.Dropout(layer["p"])
        case "SoftmaxOutput":
            return nn.LogSoftmax(dim=-1)
    raise NotImplementedError(f"{layer.kind} has no translation to PyTorch")


def build(layers: list[Layer], arrays: Mapping[str, Array]) -> fx.GraphModule:
    graph = fx.Graph()
    values = {"data": graph.placeholder("data")}
    modules = {}

    def call(layer: Layer, inputs: tuple[fx.Node, ...]) -> fx.Node:
        match layer.kind:
            case "elemwise_add":
                return graph.call_method("add_", inputs)
            case "Concat":
                return graph.call_function(torch.cat, (inputs, 1))
            case "SwapAxis":
                return graph.call_method("transpose", (*inputs, 0, 1))
            case "Embedding":
                inputs = (graph.call_method("long", inputs),)
            case "FullyConnected" if layer["flatten"]:
                inputs = (graph.call_method("flatten", (*inputs, 1)),)
        weights = [arrays[name] for name in layer.inputs if name in arrays]
        if layer.kind == "RNN":
            weights = [each for cell in lstm_weights(layer, weights[0]) for each in cell]
        module = modules[layer.name] = translate(layer, [each.shape for each in weights])
        # Both list a layer's parameters in the same order.
        state = dict(zip(module.state_dict(), map(torch.from_numpy, weights), strict=False))
        module.load_state_dict(state, strict=False)
        result = graph.call_module(layer.name, inputs)
        return graph.call_function(operator.getitem, (result, 0)) if layer.kind == "RNN" else result

    for layer in layers:
        inputs = tuple(values[name] for name in layer.inputs if name in values)
        values[layer.name] = call(layer, inputs)
    graph.output(values[layers[-1].name])
    return fx.GraphModule(modules, graph)


def laid_out(x: torch.Tensor, settings: str) -> torch.Tensor:
    if settings == "oneDNN layout":
        return x.to_mkldnn()
    is_last = x.dim() == 4 and settings != "contiguous"
    return x.to(memory_format=torch.channels_last) if is_last else x


def inference(network: nn.Module, settings: str) -> Run:
    network = fuse(network.eval(), inplace=True, no_trace=True)
    if settings == "oneDNN layout":
        network = to_mkldnn(network)
    else:
        network = network.to(memory_format=torch.channels_last)
    if settings == "compiled":
        network = torch.compile(network, options={"freezing": True, "cpp_wrapper": True})

    def predict(data: Array, _: Array) -> Array:
        with torch.inference_mode():
            output: Array = network(laid_out(torch.from_numpy(data), settings)).to_dense().numpy()
        return output

    return predict


def training(network: nn.Module, settings: str) -> Run:
    if settings != "contiguous":
        network = network.to(memory_format=torch.channels_last)
    # As in MXNet, biases and the parameters of a recurrent layer do not decay.
    named = [(name.endswith(".weight"), each) for name, each in network.named_parameters()]
    groups = [
        {"params": [each for decays, each in named if decays], "weight_decay": SGD["wd"]},
        {"params": [each for decays, each in named if not decays]},
    ]
    optimizer = torch.optim.SGD(groups, SGD["learning_rate"], SGD["momentum"], fused=True)

    def forward(data: torch.Tensor, labels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        scores = network(data).flatten(0, -2)
        loss = nn.functional.nll_loss(scores, labels.long().flatten(), reduction="sum")
        return loss / len(data), scores[:CHECKED_ROWS].detach().exp()

    run = torch.compile(forward) if settings == "compiled" else forward

    def step(data: Array, labels: Array) -> Array:
        optimizer.zero_grad()
        loss, output = run(laid_out(torch.from_numpy(data), settings), torch.from_numpy(labels))
        loss.backward()
        optimizer.step()
        probabilities: Array = output.numpy()
        return probabilities

    return step


def prepare(case: Case, prefix: Path, settings: str) -> Run:
    network = build(read_layers(prefix), np.load(f"{prefix}.npz"))
    return (training if case.trains else inference)(network, settings)
