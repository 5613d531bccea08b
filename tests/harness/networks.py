"""Networks and seeded weights, made with MXNet's own package."""

import fcntl
import hashlib
import itertools
import math
from collections.abc import Mapping
from pathlib import Path

import mxnet as mx
import numpy as np

from harness import BUILD
from harness.arrays import Array, Shape


def classifier(features: mx.sym.Symbol) -> mx.sym.Symbol:
    scores = mx.sym.FullyConnected(features, num_hidden=10, name="scores")
    return mx.sym.SoftmaxOutput(scores, name="softmax")


def lenet() -> mx.sym.Symbol:
    """The classic 20-50-500 network, for 1x28x28 images."""
    x = mx.sym.var("data")
    for name, filters in (("conv1", 20), ("conv2", 50)):
        x = mx.sym.Convolution(x, kernel=(5, 5), num_filter=filters, name=name)
        x = mx.sym.Activation(x, act_type="relu")
        x = mx.sym.Pooling(x, pool_type="max", kernel=(2, 2), stride=(2, 2))
    x = mx.sym.FullyConnected(mx.sym.Flatten(x), num_hidden=500, name="hidden")
    return classifier(mx.sym.Activation(x, act_type="relu"))


def mlp() -> mx.sym.Symbol:
    """So small that the cost of a call shows. It has no softmax."""
    x = mx.sym.var("data")
    for name, units in (("fc1", 128), ("fc2", 64)):
        x = mx.sym.Activation(
            mx.sym.FullyConnected(x, num_hidden=units, name=name), act_type="relu"
        )
    return mx.sym.FullyConnected(x, num_hidden=10, name="scores")


def small_resnet(blocks_per_width: int = 1) -> mx.sym.Symbol:
    """Blocks of three widths, joined by strided projections. Three of each make ResNet-20."""

    def layer(x: mx.sym.Symbol, name: str, filters: int, size: int, stride: int) -> mx.sym.Symbol:
        window = {"kernel": (size,) * 2, "stride": (stride,) * 2, "pad": (size // 2,) * 2}
        x = mx.sym.Convolution(x, num_filter=filters, no_bias=True, name=name, **window)
        return mx.sym.BatchNorm(x, fix_gamma=False, name=f"{name}_norm")

    x = mx.sym.relu(layer(mx.sym.var("data"), "stem", 16, 3, 1))
    for filters, block in itertools.product((16, 32, 64), range(blocks_per_width)):
        name, stride = f"w{filters}b{block}_", 2 if filters > 16 and block == 0 else 1
        shortcut = x if stride == 1 else layer(x, f"{name}shortcut", filters, 1, stride)
        x = mx.sym.relu(layer(x, f"{name}1", filters, 3, stride))
        x = mx.sym.relu(layer(x, f"{name}2", filters, 3, 1) + shortcut)
    return classifier(mx.sym.Pooling(x, pool_type="avg", global_pool=True))


def seeded_parameter(name: str, shape: Shape, gain: float, rng: np.random.Generator) -> Array:
    """No value is 0 or 1, as the defaults are, since those hide faults in folding."""
    if name.endswith("weight"):
        deviation = gain * math.sqrt(2 / math.prod(shape[1:]))
    elif name.endswith(("gamma", "var")):
        return rng.uniform(0.5, 1.5, shape).astype(np.float32)
    else:
        deviation = 0.03 if name.endswith("parameters") else 0.1
    return rng.standard_normal(shape, np.float32) * np.float32(deviation)


def seeded_parameters(
    symbol: mx.sym.Symbol, data_shape: Shape, gain: float = 1.0
) -> dict[str, Array]:
    """Named as in a checkpoint. `gain` scales weights that would keep a ReLU network's variance."""
    rng = np.random.default_rng(0)
    arguments, _, states = symbol.infer_shape(data=tuple(data_shape))
    names = [f"arg:{name}" for name in symbol.list_arguments()]
    names += [f"aux:{name}" for name in symbol.list_auxiliary_states()]
    return {
        name: seeded_parameter(name, shape, gain, rng)
        for name, shape in zip(names, arguments + states, strict=True)
        if name != "arg:data" and not name.endswith("label")
    }


def save_parameters(path: Path, parameters: Mapping[str, Array]) -> None:
    mx.nd.save(str(path), {name: mx.nd.array(value) for name, value in parameters.items()})


def load_parameters(path: Path) -> dict[str, Array]:
    return {name: value.asnumpy() for name, value in mx.nd.load(str(path)).items()}


def save_seeded(symbol: mx.sym.Symbol, data_shape: Shape, prefix: Path, gain: float) -> Path:
    """Writes a checkpoint for epoch 0, and returns its prefix."""
    symbol.save(f"{prefix}-symbol.json")
    save_parameters(Path(f"{prefix}-0000.params"), seeded_parameters(symbol, data_shape, gain))
    return prefix


# The side of each network's images, and the gain that keeps its outputs near 1.
ZOO = {
    "resnet18_v1": (224, 0.7),
    "resnet50_v1": (224, 0.65),
    "resnet18_v2": (224, 0.7),
    "mobilenetv2_1.0": (224, 0.85),
    "vgg16": (224, 0.95),
    "squeezenet1.0": (224, 1.0),
    "inceptionv3": (299, 0.95),
}


def write_seeded(name: str, prefix: Path) -> None:
    side, gain = ZOO[name]
    network = mx.gluon.model_zoo.vision.get_model(name)
    network.initialize(mx.init.Zero())
    network.hybridize()
    network(mx.nd.zeros((1, 3, side, side)))
    rng = np.random.default_rng(0)
    for key, parameter in network.collect_params().items():
        parameter.set_data(mx.nd.array(seeded_parameter(key, parameter.shape, gain, rng)))
    network.export(str(prefix))


def export_from_zoo(name: str) -> Path:
    """Returns the prefix of a checkpoint for epoch 0, which is kept until this file changes."""
    recipe = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()
    folder = BUILD / "models"
    folder.mkdir(parents=True, exist_ok=True)
    stamp = folder / f"{name}.recipe"
    with stamp.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # tests run in several processes
        if stamp.read_text() != recipe:
            stamp.write_text("")
            write_seeded(name, folder / name)
            stamp.write_text(recipe)
    return folder / name
