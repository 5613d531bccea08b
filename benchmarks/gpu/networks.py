"""The networks in PyTorch, and their translation to a symbol with the same weights."""

import json
from pathlib import Path

import numpy as np
import torch
import torchvision
from torch import Tensor, nn

from benchmarks.gpu.cases import UNITS, WORDS, Case


class LanguageModel(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding(WORDS, UNITS)
        self.lstm = nn.LSTM(UNITS, UNITS, num_layers=2)
        self.scores = nn.Linear(UNITS, WORDS)

    def forward(self, words: Tensor) -> Tensor:
        return self.scores(self.lstm(self.words(words))[0]).flatten(0, 1)


def seeded(case: Case) -> nn.Module:
    torch.manual_seed(0)
    if case.network == "lstm":
        return LanguageModel()
    network = torchvision.models.resnet50()
    # Untrained statistics normalize nothing, so the branches are damped to stay within float16.
    for name, parameter in network.named_parameters():
        if name.endswith("bn3.weight"):
            nn.init.constant_(parameter, 0.2)
    return network


class Graph:
    """Symbol JSON, and the values of its parameters."""

    def __init__(self) -> None:
        self.nodes: list[dict[str, object]] = []
        self.values: dict[str, Tensor] = {}

    def add(self, op: str, *inputs: int | Tensor, name: str = "", **attributes: object) -> int:
        entries = [[x if isinstance(x, int) else self.parameter(x), 0, 0] for x in inputs]
        name = name or f"node{len(self.nodes)}"
        text = {key: str(value) for key, value in attributes.items()}
        self.nodes.append({"op": op, "name": name, "attrs": text, "inputs": entries})
        return len(self.nodes) - 1

    def parameter(self, value: Tensor) -> int:
        name = f"p{len(self.values)}_weight"
        self.values[name] = value.detach()
        return self.add("null", name=name)

    def convolve(self, x: int, layer: nn.Conv2d, norm: nn.BatchNorm2d, relu: bool) -> int:
        window = {"kernel": layer.kernel_size, "stride": layer.stride, "pad": layer.padding}
        x = self.add(
            "Convolution", x, layer.weight, num_filter=layer.out_channels, no_bias=True, **window
        )
        statistics = norm.weight, norm.bias, norm.running_mean, norm.running_var
        x = self.add("BatchNorm", x, *statistics, eps=norm.eps, fix_gamma=False)
        return self.add("relu", x) if relu else x

    def dense(self, x: int, layer: nn.Linear) -> int:
        return self.add(
            "FullyConnected", x, layer.weight, layer.bias, num_hidden=layer.out_features
        )

    def resnet(self, x: int, net: nn.Module) -> int:
        x = self.convolve(x, net.conv1, net.bn1, relu=True)
        x = self.add("Pooling", x, kernel=(3, 3), stride=(2, 2), pad=(1, 1), pool_type="max")
        for block in (*net.layer1, *net.layer2, *net.layer3, *net.layer4):
            y = self.convolve(x, block.conv1, block.bn1, relu=True)
            y = self.convolve(y, block.conv2, block.bn2, relu=True)
            y = self.convolve(y, block.conv3, block.bn3, relu=False)
            if block.downsample:
                x = self.convolve(x, block.downsample[0], block.downsample[1], relu=False)
            x = self.add("relu", self.add("elemwise_add", y, x))
        x = self.add("Pooling", x, kernel=(1, 1), global_pool=True, pool_type="avg")
        return self.dense(x, net.fc)

    def language_model(self, x: int, net: nn.Module, batch_size: int) -> int:
        x = self.add("Embedding", x, net.words.weight, input_dim=WORDS, output_dim=UNITS)
        parts = sorted(net.lstm.named_parameters(), key=lambda part: "bias" in part[0])
        packed = torch.cat([value.flatten() for _, value in parts])
        state = self.add("_zeros", shape=(2, batch_size, UNITS), dtype="float32")
        x = self.add("RNN", x, packed, state, state, mode="lstm", num_layers=2, state_size=UNITS)
        return self.dense(self.add("Reshape", x, shape=(-1, UNITS)), net.scores)


def write_files(case: Case, folder: Path) -> None:
    """Writes symbol.json, parameters.npz and batch.npz."""
    graph, network, random = Graph(), seeded(case), np.random.default_rng(0)
    x = graph.add("null", name="data")
    if case.network == "lstm":
        x = graph.language_model(x, network, case.shape[1])
        data = random.integers(WORDS, size=case.shape).astype(np.float32)
        labels = random.integers(WORDS, size=data.size)
    else:
        x = graph.resnet(x, network)
        data = random.standard_normal(case.shape, np.float32)
        labels = random.integers(1000, size=len(data))
    x = graph.add("SoftmaxOutput", x, graph.add("null", name="softmax_label"))
    variables = [i for i, node in enumerate(graph.nodes) if node["op"] == "null"]
    symbol = {"nodes": graph.nodes, "arg_nodes": variables, "heads": [[x, 0, 0]]}
    version = {"attrs": {"mxnet_version": ["int", 10901]}}
    (folder / "symbol.json").write_text(json.dumps(symbol | version))
    np.savez(folder / "parameters", **{name: x.numpy() for name, x in graph.values.items()})
    np.savez(folder / "batch", data=data, labels=labels)
