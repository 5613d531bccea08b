"""Runs the built programs, and writes small files for them without Moxie's help."""

import csv
import io
import json
import os
import struct
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from harness import BUILD

MOXIE = BUILD / "bin" / "moxie"


def run(*command: object, **options: Any) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    return subprocess.run(words, capture_output=True, text=True, timeout=300, **options)


def moxie(*arguments: object) -> subprocess.CompletedProcess[str]:
    result = run(MOXIE, *arguments)
    assert result.returncode == 0, result.stderr
    return result


def shell(*command: object) -> subprocess.CompletedProcess[str]:
    """Runs a script that finds `moxie` on its path."""
    result = run(*command, env={**os.environ, "PATH": f"{MOXIE.parent}:{os.environ['PATH']}"})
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


def records(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(text)))


def score_of(*arguments: object) -> float:
    """The accuracy or root mean squared error that `moxie predict` reports."""
    return float(moxie("predict", *arguments).stderr.split()[1])


def checkpoints(prefix: str) -> list[str]:
    return sorted(path.name for path in Path().glob(f"{prefix}-*.params"))


def write_rows(path: str | Path, rows: list[list[object]], separator: str = ",") -> None:
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(rows)


def write_csv(path: str | Path, rows: np.ndarray) -> None:
    np.savetxt(path, rows, delimiter=",", fmt="%.9g")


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


SPECIES = ["birch", 'oak, "red"', "松"]


def trees(count: int, seed: int) -> list[list[object]]:
    """A table sorted by species, which girth and age tell. Height follows from age and soil."""
    random = np.random.default_rng(seed)
    rows: list[list[object]] = [["id", "girth", "species", "soil", "age", "note", "height"]]
    for i in range(count):
        kind = 3 * i // count
        girth = round(0.002 * kind + random.uniform(0.001, 0.002), 5)
        age = int(random.integers(10_000, 50_000))
        soil = str(random.choice(["clay", "sand"]))
        height = round(1000 + age / 100 + 150 * (soil == "clay"), 2)
        rows.append([i + 1, girth, SPECIES[kind], soil, age, f"plot {i}\nseen", height])
    return rows


def write_photos(folder: Path, classes: list[str], count: int, seed: int) -> None:
    """Photos of many sizes and formats. Each class has its own pattern, in any colours."""
    random = np.random.default_rng(seed)
    for kind, name in enumerate(classes):
        (folder / name).mkdir(parents=True)
        for i in range(count):
            width, height = random.integers(90, 140, 2).tolist()
            image = Image.new("RGB", (width, height), tuple(random.integers(0, 90, 3).tolist()))
            colour = tuple(random.integers(160, 255, 3).tolist())
            draw = ImageDraw.Draw(image)
            for at in range(int(random.integers(0, 20)), 140, 24):
                if kind != 1:
                    draw.rectangle((0, at, width, at + 7), colour)
                if kind != 0:
                    draw.rectangle((at, 0, at + 7, height), colour)
            image.save(folder / name / f"{i}{['.PNG', '.jpg', ' copy.JPEG'][i % 3]}")
