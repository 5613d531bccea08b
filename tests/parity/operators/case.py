"""One call of an operator, and the generators that draw such calls."""

import importlib
import pkgutil
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np

from operators import families
from operators.draw import DEFAULT, Array, Draw


@dataclass(frozen=True)
class Sampling:
    """Outputs are random, so their moments are compared, and gradients are not."""

    runs: int = 1
    axes: Sequence[int] | None = None  # Along which the draws are alike; by default, all.


@dataclass
class Case:
    inputs: Sequence[Array]  # In the order of an eager call, states included.
    attributes: Mapping[str, object] = field(default_factory=dict)
    # The inputs whose gradients are compared. True is all that are floating-point.
    gradients: bool | Sequence[int] = True
    train: bool = True
    # NumPy-shape mode, which is also on whenever an input is a scalar or empty.
    numpy: bool = False
    # The destinations of an eager call: positions of inputs, or arrays.
    out: Sequence[int | Array] = ()
    # How many times the usual rounding error this computation may gather.
    condition: float = 1.0
    random: Sampling | None = None
    # Both libraries must refuse the call.
    fails: bool = False
    # Gives the outputs in MXNet's place, from the inputs. Gradients are its finite differences.
    reference: Callable[..., Array | Sequence[Array]] | None = None
    # What MXNet gets wrong, and how: {"gradient 1": "..."}. A key excludes every result whose name
    # has all its words. An empty or false reason excludes nothing, so it can be conditional.
    faults: Mapping[str, object] = field(default_factory=dict)
    # The storage types of the first inputs. Those of the outputs are always compared.
    storage: Sequence[str] = ()
    # For an operator with subgraphs: makes its symbol, from `mx.sym` and the inputs' variables.
    graph: Callable[..., Any] | None = None
    # How far integer outputs may differ, where they are float32 numbers too large to be exact.
    slack: int = 0
    # Only so many rows of each output are compared, where MXNet leaves the others unwritten.
    rows: int | None = None

    def __post_init__(self) -> None:
        self.inputs = [np.asarray(x) for x in self.inputs]
        self.numpy = self.numpy or any(x.ndim == 0 or x.size == 0 for x in self.inputs)

    def texts(self) -> dict[str, str]:
        return {key: _text(value) for key, value in self.attributes.items() if value is not DEFAULT}

    def differentiated(self) -> list[int]:
        if not self.gradients or self.random or self.fails:
            return []
        chosen = range(len(self.inputs)) if self.gradients is True else self.gradients
        return [i for i in chosen if self.inputs[i].dtype.kind == "f"]

    def excludes(self, result: str) -> bool:
        words = set(result.split())
        return any(reason and set(key.split()) <= words for key, reason in self.faults.items())

    def __str__(self) -> str:
        words = [f"{x.dtype}{list(x.shape)}" for x in self.inputs]
        words += self.storage
        words += [f"{key}={text}" for key, text in self.texts().items()]
        return " ".join(
            words + ["(NumPy shapes)"] * self.numpy + ["(inference)"] * (not self.train)
        )


def _text(value: object) -> str:
    return str(tuple(value.tolist()) if isinstance(value, np.ndarray) else value)


class Variation(Enum):
    """How Moxie is asked. MXNet, whose operators often mishandle the others, is asked plainly."""

    PLAIN = 0
    ADD = 1  # Gradients are added to ones.
    ONE_GRADIENT = 2  # The request of all but one is "null".
    DESTINATIONS = 3  # The eager call is given arrays to write.


def head_gradient(index: int, shape: Sequence[int]) -> Array:
    """The gradient that arrives at an output. Every dtype of float holds it exactly."""
    return np.asarray(np.random.default_rng(index).integers(-96, 97, shape) / 64)


@dataclass(frozen=True)
class Generator:
    operator: str
    function: Callable[[Draw], Case]
    weight: float
    fixed: Mapping[str, str]
    misdescribed: str

    @property
    def family(self) -> str:
        return self.function.__module__.rpartition(".")[2]

    def draw(self, seed: int, index: int) -> Case:
        name = zlib.crc32(f"{self.operator} {self.function.__name__}".encode())
        return self.function(Draw(self.operator, np.random.default_rng([seed, name, index])))


_GENERATORS: dict[str, list[Generator]] = {}


def cases(
    *operators: str,
    weight: float = 1.0,
    fixed: Mapping[str, str] | None = None,
    misdescribed: str = "",
) -> Callable[[Callable[[Draw], Case]], Callable[[Draw], Case]]:
    """Makes a function a generator for these operators, which may have others too.

    `weight` scales the number of cases. `fixed` says why an attribute cannot vary, and
    `misdescribed` why MXNet's list of arguments is not to be compared.
    """

    def register(function: Any) -> Any:
        for operator in operators:
            generator = Generator(operator, function, weight, fixed or {}, misdescribed)
            _GENERATORS.setdefault(operator, []).append(generator)
        return function

    return register


def load_generators() -> dict[str, list[Generator]]:
    for module in pkgutil.iter_modules(families.__path__):
        importlib.import_module(f"{families.__name__}.{module.name}")
    return _GENERATORS
