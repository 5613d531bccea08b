"""Reads a symbol's JSON, for the engines that cannot."""

import ast
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from harness.arrays import Array

DEFAULTS = {
    "stride": "(1, 1)",
    "pad": "(0, 0)",
    "global_pool": "False",
    "num_group": "1",
    "flatten": "True",
    "eps": "0.001",
}


@dataclass(frozen=True)
class Layer:
    name: str
    operator: str
    inputs: list[str]
    attributes: dict[str, str]

    def __getitem__(self, attribute: str) -> Any:
        return ast.literal_eval((DEFAULTS | self.attributes)[attribute])

    @property
    def kind(self) -> str:
        """The operator, or the function that its attributes select."""
        if self.operator == "Pooling":
            return f"{'global_' if self['global_pool'] else ''}{self.attributes['pool_type']}_pool"
        return self.attributes.get("act_type", self.operator)


def read_layers(prefix: Path) -> list[Layer]:
    """In order of execution. The last one gives the output. Zero states are left out."""
    nodes = json.loads(Path(f"{prefix}-symbol.json").read_text())["nodes"]
    names = [
        node["name"] if node["op"] == "null" else f"layer{index}"
        for index, node in enumerate(nodes)
    ]
    return [
        Layer(name, node["op"], [names[i] for i, *_ in node["inputs"]], node.get("attrs", {}))
        for name, node in zip(names, nodes, strict=True)
        if node["op"] not in ("null", "_zeros")
    ]


def lstm_weights(layer: Layer, packed: Array) -> list[list[Array]]:
    """Each layer's two weights and two biases. Its input must have the size of its state."""
    count, size = layer["num_layers"], layer["state_size"]
    matrices, biases = np.split(packed, [count * 8 * size * size])
    parts = zip(matrices.reshape(count, 2, -1, size), biases.reshape(count, 2, -1), strict=True)
    return [[*matrix_pair, *bias_pair] for matrix_pair, bias_pair in parts]
