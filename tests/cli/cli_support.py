"""Runs the built programs, and writes small files for them without Moxie's help."""

import csv
import gzip
import io
import json
import struct
import subprocess
from pathlib import Path
from typing import Any

import numpy as np

from harness import BUILD

MOXIE = BUILD / "bin" / "moxie"


def run(*command: object, **options: Any) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    return subprocess.run(words, capture_output=True, text=True, timeout=300, **options)


def moxie(*arguments: object) -> subprocess.CompletedProcess[str]:
    result = run(MOXIE, *arguments)
    assert result.returncode == 0, result.stderr
    return result


def error_of(*arguments: object, status: int = 1) -> str:
    """The one line that a failing command must print."""
    result = run(MOXIE, *arguments)
    assert result.returncode == status, result.stderr
    assert result.stderr.startswith("moxie: ")
    assert result.stderr.count("\n") == 1
    return result.stderr


def columns(text: str) -> dict[str, np.ndarray]:
    header, *rows = csv.reader(io.StringIO(text))
    return dict(zip(header, np.array(rows, dtype=float).T, strict=True))


def write_csv(path: str | Path, rows: np.ndarray) -> None:
    np.savetxt(path, rows, delimiter=",", fmt="%.9g")


def write_idx(path: Path, array: np.ndarray) -> None:
    header = struct.pack(f">{array.ndim + 1}i", 0x800 + array.ndim, *array.shape)
    contents = header + array.astype(np.uint8).tobytes()
    path.write_bytes(gzip.compress(contents) if path.suffix == ".gz" else contents)


def write_params(path: str, arrays: dict[str, np.ndarray]) -> None:
    parts = [struct.pack("<3Q", 0x112, 0, len(arrays))]
    for array in arrays.values():
        header = struct.pack(
            f"<I2i{array.ndim}q3i", 0xF993FAC9, 0, array.ndim, *array.shape, 1, 0, 0
        )
        parts += [header, array.astype("<f4").tobytes()]
    parts.append(struct.pack("<Q", len(arrays)))
    parts += [struct.pack("<Q", len(name.encode())) + name.encode() for name in arrays]
    Path(path).write_bytes(b"".join(parts))


def write_linear_symbol(path: str, units: int, name: str = "fc") -> None:
    """One FullyConnected layer over `data`, with no loss."""
    variables = [
        {"op": "null", "name": variable, "inputs": []}
        for variable in ("data", "fc_weight", "fc_bias")
    ]
    layer = {
        "op": "FullyConnected",
        "name": name,
        "attrs": {"num_hidden": str(units)},
        "inputs": [[0, 0, 0], [1, 0, 0], [2, 0, 0]],
    }
    graph = {"nodes": [*variables, layer], "arg_nodes": [0, 1, 2], "heads": [[3, 0, 0]]}
    Path(path).write_text(json.dumps(graph))


def stripes(count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Noisy 28x28 images in four classes, each of which has a bright stripe of its own."""
    random = np.random.default_rng(seed)
    labels = random.integers(0, 4, count)
    images = random.integers(0, 60, (count, 28, 28))
    for image, label in zip(images, labels, strict=True):
        image[7 * label : 7 * label + 4] += 180
    return images, labels
