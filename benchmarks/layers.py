"""Reads a symbol's JSON, for the engines that cannot."""

import ast
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DEFAULTS = {"stride": "(1, 1)", "pad": "(0, 0)", "global_pool": "False"}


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
    """In order of execution. The last one gives the network's output."""
    nodes = json.loads(Path(f"{prefix}-symbol.json").read_text())["nodes"]
    names = [
        node["name"] if node["op"] == "null" else f"layer{index}"
        for index, node in enumerate(nodes)
    ]
    return [
        Layer(name, node["op"], [names[i] for i, *_ in node["inputs"]], node.get("attrs", {}))
        for name, node in zip(names, nodes, strict=True)
        if node["op"] != "null"
    ]
