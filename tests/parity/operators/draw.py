"""The random choices that cases are made of."""

from collections.abc import Sequence
from enum import Enum
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]
T = TypeVar("T")

FLOATS = ("float32", "float32", "float64", "float16")
INTEGERS = ("int32", "int64", "int8", "uint8")
ALL_TYPES = FLOATS * 2 + INTEGERS


class Omitted(Enum):
    DEFAULT = 0


DEFAULT = Omitted.DEFAULT  # As the value of an attribute, leaves it out of the call.


class Draw:
    """Ranges include both ends."""

    def __init__(self, operator: str, rng: np.random.Generator) -> None:
        self.operator = operator
        self.rng = rng

    def chance(self, probability: float = 0.5) -> bool:
        return bool(self.rng.random() < probability)

    def integer(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))

    def integers(self, count: int, low: int, high: int) -> Shape:
        return tuple(self.integer(low, high) for _ in range(count))

    def number(self, low: float, high: float) -> float:
        """One that float32, in which MXNet keeps most attributes, holds exactly."""
        return float(np.float32(self.rng.uniform(low, high)))

    def choice(self, *options: T) -> T:
        return options[self.integer(0, len(options) - 1)]

    def maybe(self, value: T) -> T | Omitted:
        """The value, or now and then the attribute's default."""
        return value if self.chance(0.7) else DEFAULT

    def flag(self) -> bool | Omitted:
        return self.maybe(self.chance())

    def dtype(self, options: Sequence[str] = FLOATS) -> str:
        return self.choice(*options)

    def shape(self, least_rank: int = 1, most_rank: int = 4, *, empty: bool = False) -> Shape:
        """Extents of 1 to 5. With `empty`, one in six shapes has a 0."""
        extents = list(self.integers(self.integer(least_rank, most_rank), 1, 5))
        if empty and extents and self.chance(1 / 6):
            extents[self.integer(0, len(extents) - 1)] = 0
        return tuple(extents)

    def axis(self, rank: int) -> int:
        return self.integer(-rank, rank - 1)

    def axes(self, rank: int, least: int = 1, *, negative: bool = True) -> Shape:
        """Distinct, and in any order."""
        chosen = self.rng.permutation(rank)[: self.integer(least, rank)]
        return tuple(int(axis) - rank * (negative and self.chance()) for axis in chosen)

    def array(
        self, shape: Sequence[int], dtype: str = "float32", low: float = -2, high: float = 2
    ) -> Array:
        if np.dtype(dtype).kind == "f":
            return np.asarray(self.rng.uniform(low, high, shape), dtype)
        least = int(np.ceil(low if np.dtype(dtype).kind == "i" else max(low, 0)))
        return self.whole(shape, dtype, least, int(high))

    def whole(
        self, shape: Sequence[int], dtype: str = "float32", low: int = -2, high: int = 2
    ) -> Array:
        """Whole numbers: indices, labels, or data with ties and zeros."""
        return np.asarray(self.rng.integers(low, high + 1, shape)).astype(dtype)

    def distinct(self, shape: Sequence[int], dtype: str = "float32") -> Array:
        """No ties, as far as the dtype has enough values, and no zeros among floats."""
        order = self.rng.permutation(int(np.prod(shape))).reshape(shape)
        if np.dtype(dtype).kind == "f":
            order = (order - order.size // 2 + 0.5) * 4 / max(order.size, 1)
        return np.asarray(order).astype(dtype)

    def sprinkle(self, array: Array, values: Sequence[float] = (np.nan, np.inf, -np.inf)) -> Array:
        """A copy with about a fifth of the elements replaced, if they are floating-point."""
        if array.dtype.kind != "f":
            return array
        replaced = self.rng.random(array.shape) < 0.2
        return np.where(replaced, self.rng.choice(values, array.shape), array).astype(array.dtype)
