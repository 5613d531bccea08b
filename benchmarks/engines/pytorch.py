"""PyTorch in eager mode, on a module rebuilt from the symbol."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import fx, nn
from torch.fx.experimental.optimization import fuse
from torch.utils.mkldnn import to_mkldnn

from benchmarks.layers import Layer, read_layers
from benchmarks.plan import SGD, Case, Run
from harness.arrays import Array


def version() -> str:
    return str(torch.__version__)


def translate(layer: Layer, weights: list[torch.Tensor]) -> nn.Module:
    match layer.kind:
        case "Convolution":
            filters, channels, *kernel = weights[0].shape
            bias = len(weights) > 1
            return nn.Conv2d(channels, filters, kernel, layer["stride"], layer["pad"], bias=bias)
        case "BatchNorm":
            return nn.BatchNorm2d(len(weights[0]), layer["eps"])
        case "FullyConnected":
            return nn.Linear(weights[0].shape[1], weights[0].shape[0])
        case "relu":
            return nn.ReLU(inplace=True)
        case "max_pool":
            return nn.MaxPool2d(layer["kernel"], layer["stride"], layer["pad"])
        case "global_avg_pool":
            return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten())
        case "Flatten":
            return nn.Flatten()
        case "SoftmaxOutput":
            return nn.LogSoftmax(dim=1)
    raise NotImplementedError(f"{layer.kind} has no translation to PyTorch")


def build(layers: list[Layer], arrays: Mapping[str, Array]) -> fx.GraphModule:
    graph = fx.Graph()
    values = {"data": graph.placeholder("data")}
    modules = {}
    for layer in layers:
        inputs = tuple(values[name] for name in layer.inputs if name in values)
        if layer.kind == "elemwise_add":
            values[layer.name] = graph.call_method("add_", inputs)
            continue
        weights = [torch.from_numpy(arrays[name]) for name in layer.inputs if name in arrays]
        module = modules[layer.name] = translate(layer, weights)
        # Both list a layer's parameters in the same order.
        module.load_state_dict(dict(zip(module.state_dict(), weights, strict=False)), strict=False)
        values[layer.name] = graph.call_module(layer.name, inputs)
    graph.output(values[layers[-1].name])
    return fx.GraphModule(modules, graph)


def inference(network: nn.Module, settings: str) -> Run:
    network = fuse(network.eval(), inplace=True, no_trace=True)
    blocked = settings.endswith("oneDNN layout")
    network = to_mkldnn(network) if blocked else network.to(memory_format=torch.channels_last)

    def predict(data: Array, _: Array) -> Array:
        with torch.inference_mode():
            x = torch.from_numpy(data)
            x = x.to_mkldnn() if blocked else x.to(memory_format=torch.channels_last)
            output: Array = network(x).to_dense().numpy()
        return output

    return predict


def training(network: nn.Module, settings: str) -> Run:
    layout = torch.channels_last if settings == "channels last" else torch.contiguous_format
    network = network.to(memory_format=layout)
    weights = [each for each in network.parameters() if each.dim() > 1]
    biases = [each for each in network.parameters() if each.dim() == 1]
    groups = [{"params": weights, "weight_decay": SGD["wd"]}, {"params": biases}]
    optimizer = torch.optim.SGD(groups, SGD["learning_rate"], SGD["momentum"], fused=True)

    def step(data: Array, labels: Array) -> Array:
        optimizer.zero_grad()
        log_probabilities = network(torch.from_numpy(data).to(memory_format=layout))
        nn.functional.nll_loss(log_probabilities, torch.from_numpy(labels).long()).backward()
        optimizer.step()
        probabilities: Array = log_probabilities.detach().exp().numpy()
        return probabilities

    return step


def prepare(case: Case, prefix: Path, settings: str) -> Run:
    network = build(read_layers(prefix), np.load(f"{prefix}.npz"))
    return (training if case.trains else inference)(network, settings)
