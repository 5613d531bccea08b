"""Graphs that MXNet has quantized and fused run on integers, and give its outputs."""

from pathlib import Path

import mxnet as mx
import numpy as np
import pytest
from mxnet.contrib import quantization
from test_models import MODELS, needs_models

from cli.cli_support import moxie
from harness import MOXIE_LIBRARY, networks
from harness.abi import Library
from harness.arrays import random_batch
from harness.isolated import new_process
from harness.models import Model

pytestmark = pytest.mark.usefixtures("in_folder")


def in_moxie(batch):
    return Model.load(Library(MOXIE_LIBRARY), Path("net")).run({"data": batch})


def assert_agree(symbol, arguments, states, batch, tolerance):
    """Both round each layer to 8 bits, and a rounding that falls the other way spreads."""
    mx.model.save_checkpoint("net", 0, symbol, arguments, states)
    executor = symbol.bind(mx.cpu(), arguments | {"data": mx.nd.array(batch)}, aux_states=states)
    expected = [output.asnumpy() for output in executor.forward()]
    with new_process() as process:
        actual = process.submit(in_moxie, batch).result()
    for ours, theirs in zip(actual, expected, strict=True):
        assert ours.shape == theirs.shape and theirs.std() > 0
        assert np.linalg.norm(ours - theirs) < tolerance * np.linalg.norm(theirs - theirs.mean())
    shape = ",".join(map(str, batch.shape))
    assert "int8" in moxie("bench", "net", "--shape", shape, "--runs", 1, "--profile").stdout


def seeded(symbol, shape, gain=1.0):
    parts = {"arg": {}, "aux": {}}
    for key, value in networks.seeded_parameters(symbol, shape, gain).items():
        parts[key[:3]][key[4:]] = mx.nd.array(value)
    return parts.values()


@needs_models
@pytest.mark.parametrize(("folder", "side"), [("int8-mobilenet", 224), ("int8-ssd-mobilenet", 512)])
def test_published_graph(folder, side):
    (path,) = (MODELS / folder).glob("*.json")
    symbol, shape = mx.sym.load(str(path)), (1, 3, side, side)
    # Seeded weights give the detector scores that are too close to rank, so its boxes are left out.
    real = [x for x in symbol.get_internals() if "dequantize" in x.name]
    assert_agree(
        mx.sym.Group(real), *seeded(mx.sym.Group(real), shape), random_batch(shape, 0), 0.1
    )
    mx.model.save_checkpoint("net", 0, symbol, *seeded(symbol, shape))
    with new_process() as process:
        outputs = process.submit(in_moxie, random_batch(shape, 0)).result()
    assert [x.shape for x in outputs] == symbol.infer_shape(data=shape)[1]


@pytest.mark.parametrize("granularity", ["tensor-wise", "channel-wise"])
@pytest.mark.parametrize("sum_is_first", [False, True])
def test_a_network_that_mxnet_quantizes(granularity, sum_is_first):
    def layer(x, name):
        x = mx.sym.Convolution(x, kernel=(3, 3), pad=(1, 1), num_filter=16, name=name)
        return mx.sym.BatchNorm(x, fix_gamma=False, name=f"{name}_norm")

    x = mx.sym.Activation(layer(mx.sym.var("data"), "a"), "relu")
    terms = [layer(mx.sym.Activation(layer(x, "b"), "relu"), "c"), x]
    x = mx.sym.Activation(mx.sym.elemwise_add(*terms[:: -1 if sum_is_first else 1]), "relu")
    x = mx.sym.Activation(
        mx.sym.FullyConnected(layer(x, "d").flatten(), num_hidden=32, name="e"), "relu"
    )
    symbol, batch = mx.sym.FullyConnected(x, num_hidden=8, name="f"), random_batch((8, 3, 6, 6), 0)
    options = {"calib_mode": "naive", "calib_data": mx.io.NDArrayIter(batch, batch_size=8)}
    options |= {"label_names": [], "quantized_dtype": "auto", "quantize_granularity": granularity}
    model = quantization.quantize_model_mkldnn(symbol, *seeded(symbol, batch.shape), **options)
    assert_agree(*model, batch, 0.05)
