from pathlib import Path

import numpy as np
import pytest
from cli_support import (
    moxie,
    stripes,
    write_csv,
    write_linear_symbol,
    write_params,
    write_photos,
)

from harness.arrays import write_idx


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def mnist(tmp_path_factory) -> Path:
    """300 compressed training images and 70 plain test images; neither fills its last batch."""
    folder = tmp_path_factory.mktemp("mnist")
    for stem, count, suffix in [("train", 300, ".gz"), ("t10k", 70, "")]:
        images, labels = stripes(count, seed=count)
        write_idx(folder / f"{stem}-images-idx3-ubyte{suffix}", images)
        write_idx(folder / f"{stem}-labels-idx1-ubyte{suffix}", labels)
    return folder


@pytest.fixture(scope="session")
def lenet(mnist, tmp_path_factory) -> Path:
    """The prefix of a LeNet that has been trained for three epochs."""
    prefix = tmp_path_factory.mktemp("lenet") / "net"
    moxie("train", "lenet", "--data", mnist, "--epochs", 3, "--batch-size", 32, "-o", prefix)
    return prefix


@pytest.fixture(scope="session")
def photos(tmp_path_factory) -> Path:
    """20 photos in each of three classes, among the stray files that real folders have."""
    folder = tmp_path_factory.mktemp("photos") / "мои фото"
    write_photos(folder, ["cats", "dogs", "猫, big"], 20, seed=1)
    for stray in ["notes.txt", ".DS_Store", "cats/Thumbs.db", "dogs/._1.jpg"]:
        (folder / stray).write_text("no image")
    return folder


@pytest.fixture
def linear(in_empty_folder) -> np.ndarray:
    """Writes the checkpoint `linear`, 11 rows x.csv and labels y.csv. Gives the right outputs."""
    random = np.random.default_rng(1)
    weight, bias, rows = (random.normal(size=shape) for shape in [(3, 5), (3,), (11, 5)])
    write_linear_symbol("linear-symbol.json", units=3)
    write_params("linear-0010.params", {"arg:fc_weight": weight, "arg:fc_bias": bias})
    write_csv("x.csv", rows)
    write_csv("y.csv", np.arange(11) % 3)
    return rows @ weight.T + bias
