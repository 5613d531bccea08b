"""What a worker sends back."""

from dataclasses import dataclass
from typing import Any

# By name: "listed outputs", "inferred shapes", "partial types from first", "eager output 0",
# "recorded gradient 1", "bound input 3" (its value afterwards), and so on.
Results = dict[str, Any]


@dataclass(frozen=True)
class Refusal:
    """Stands for all the results whose names start with its own."""

    message: str


@dataclass(frozen=True)
class Description:
    name: str
    doc: str
    count_key: str
    arguments: dict[str, str]  # Their types, in order.

    def attributes(self) -> dict[str, str]:
        inputs = ("NDArray", "Symbol")
        return {key: kind for key, kind in self.arguments.items() if not kind.startswith(inputs)}
