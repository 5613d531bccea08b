"""Seeded inputs, their files, and the one way in which results are compared."""

import gzip
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
Shape = Sequence[int]


def random_batch(shape: Shape, seed: int) -> Array:
    """Noise around a level of its own for each sample and channel, which survives pooling."""
    rng = np.random.default_rng(seed)
    levels = rng.standard_normal([*shape[:2]] + [1] * (len(shape) - 2))
    batch: Array = (levels + rng.standard_normal(shape)).astype(np.float32)
    return batch


def labelled_batches(shape: Shape, count: int, classes: int = 10) -> list[tuple[Array, Array]]:
    """Batches of data and labels that can be learned: each class is a pattern under noise."""
    rng = np.random.default_rng(0)
    patterns = random_batch((classes, *shape[1:]), seed=1)
    labels = rng.integers(classes, size=(count, shape[0]))
    data = 0.3 * patterns[labels] + 0.6 * rng.standard_normal((count, *shape))
    return list(zip(data.astype(np.float32), labels.astype(np.float32), strict=True))


def assert_close(
    what: str, actual: Array, expected: Array, tolerance: float, least_scale: float = 0.0
) -> None:
    """Allows `tolerance` times the largest expected magnitude, taken as at least `least_scale`."""
    if actual.shape != expected.shape:
        raise AssertionError(f"{what} has shape {actual.shape}, expected {expected.shape}")
    allowed = tolerance * max(float(np.abs(expected).max()), least_scale)
    error = float(np.abs(actual - expected).max())
    if not (np.isfinite(error) and error <= allowed):
        raise AssertionError(f"{what} is off by {error:.3g}, where {allowed:.3g} is allowed")


def write_idx(path: Path, array: NDArray[Any]) -> None:
    header = struct.pack(f">{array.ndim + 1}i", 0x800 + array.ndim, *array.shape)
    contents = header + array.astype(np.uint8).tobytes()
    path.write_bytes(gzip.compress(contents) if path.suffix == ".gz" else contents)
