"""The networks that are timed, with seeded weights and data, in every engine's format."""

import subprocess
from collections.abc import Callable
from pathlib import Path

import mxnet as mx
import numpy as np

from benchmarks.contestant import python
from benchmarks.plan import Case
from harness import networks
from harness.arrays import Array, Shape, labelled_batches

UNITS = 650
WORDS = 10000


def lstm_layers(x: mx.sym.Symbol, batch_size: int) -> mx.sym.Symbol:
    """Takes and gives (batch, steps, features)."""
    state = mx.sym.zeros((2, batch_size, UNITS))
    options = {"mode": "lstm", "num_layers": 2, "state_size": UNITS}
    x = mx.sym.RNN(mx.sym.swapaxes(x, 0, 1), mx.sym.var("lstm_parameters"), state, state, **options)
    return mx.sym.swapaxes(x, 0, 1)


def language_model(shape: Shape) -> mx.sym.Symbol:
    """The medium model of Zaremba and others (2014), without dropout."""
    x = mx.sym.Embedding(mx.sym.var("data"), input_dim=WORDS, output_dim=UNITS, name="words")
    x = lstm_layers(x, shape[0])
    x = mx.sym.FullyConnected(x, num_hidden=WORDS, flatten=False, name="scores")
    return mx.sym.SoftmaxOutput(x, preserve_shape=True, name="softmax")


SYMBOLS: dict[str, Callable[[Shape], mx.sym.Symbol]] = {
    "lenet": lambda _: networks.lenet(),
    "mlp": lambda _: networks.mlp(),
    "resnet20": lambda _: networks.small_resnet(blocks_per_width=3),
    "lstm": lambda shape: lstm_layers(mx.sym.var("data"), shape[0]),
    "language_model": language_model,
}


def batches(case: Case) -> tuple[Array, Array]:
    """Data and labels, each stacked along a new first axis."""
    count = 4 if case.trains else 1
    if case.network == "language_model":
        words = np.random.default_rng(0).integers(WORDS, size=(2, count, *case.shape))
        return words[0].astype(np.float32), words[1].astype(np.float32)
    data, labels = zip(*labelled_batches(case.shape, count), strict=True)
    return np.array(data), np.array(labels)


def write_files(case: Case, folder: Path, with_onnx: bool) -> Path:
    """Converts the network here, so that no contestant's memory counts it. Returns its prefix."""
    for name, array in zip(("data", "labels"), batches(case), strict=True):
        np.save(folder / f"{name}.npy", array)
    np.savetxt(folder / "shape.txt", case.shape, fmt="%d")
    if case.network in networks.ZOO:
        source = networks.export_from_zoo(case.network)
    else:
        symbol = SYMBOLS[case.network](case.shape)
        source = networks.save_seeded(symbol, case.shape, folder / case.network, gain=0.7)

    prefix = folder / "model"
    symbol = mx.sym.load(f"{source}-symbol.json")
    if case.trains and "softmax_label" not in symbol.list_arguments():
        symbol = mx.sym.SoftmaxOutput(symbol, name="softmax")
    symbol.save(f"{prefix}-symbol.json")
    Path(f"{prefix}-0000.params").symlink_to(f"{source}-0000.params")
    parameters = networks.load_parameters(Path(f"{prefix}-0000.params"))
    np.savez(prefix, **{name.split(":")[1]: value for name, value in parameters.items()})
    if with_onnx:
        command = ["-m", "benchmarks.write_onnx", str(prefix), *map(str, case.shape)]
        subprocess.run([python("peers"), *command], check=True)
    return prefix
