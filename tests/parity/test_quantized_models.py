"""Graphs that MXNet has quantized and fused run on integers, and give its outputs."""

import json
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


def in_moxie(inputs):
    return Model.load(Library(MOXIE_LIBRARY), Path("net")).run(inputs)


def assert_agree(symbol, arguments, states, batch, tolerance):
    """Both round each layer to 8 bits, and a rounding that falls the other way spreads."""
    mx.model.save_checkpoint("net", 0, symbol, arguments, states)
    executor = symbol.bind(mx.cpu(), arguments | {"data": mx.nd.array(batch)}, aux_states=states)
    expected = [output.asnumpy() for output in executor.forward()]
    with new_process() as process:
        actual = process.submit(in_moxie, {"data": batch}).result()
    for ours, theirs in zip(actual, expected, strict=True):
        assert ours.shape == theirs.shape and theirs.std() > 0
        assert np.linalg.norm(ours - theirs) < tolerance * np.linalg.norm(theirs - theirs.mean())
    shape = ",".join(map(str, batch.shape))
    assert "int8" in moxie("bench", "net", "--shape", shape, "--runs", 1, "--profile").stdout


def seeded(symbol, shape, gain=1.0):
    parts = {"arg": {}, "aux": {}}
    for key, value in networks.seeded_parameters(symbol, shape, gain).items():
        if value.ndim == 4:
            # A filter's extreme is scaled to 127.5. Only a positive one cannot round both ways.
            ends = value.max((1, 2, 3), keepdims=True) + value.min((1, 2, 3), keepdims=True)
            value = value * np.sign(ends)
        parts[key[:3]][key[4:]] = mx.nd.array(value)
    return parts.values()


def layers_apart(symbol):
    """Its fused layers side by side, and the outputs that their new inputs stand for."""
    nodes, inner = json.loads(symbol.tojson())["nodes"], symbol.get_internals()
    outputs = {}
    for output in inner:
        outputs.setdefault(output.name, []).append(output)
    kept, heads, cut = [], [], {}
    for layer in (node for node in nodes if node["op"].startswith("_sg_mkldnn")):
        for entry in layer["inputs"]:
            source = nodes[entry[0]]
            if source["op"] != "null":
                name = f"cut{len(cut)}"
                cut[name] = outputs[source["name"]][entry[1]]
                source = {"op": "null", "name": name, "inputs": []}
            entry[:2] = len(kept), 0
            kept.append(source)
        heads.append([len(kept), 0, 0])
        kept.append(layer)
    variables = [index for index, node in enumerate(kept) if node["op"] == "null"]
    version = {"mxnet_version": ["int", 10901]}
    graph = {"nodes": kept, "arg_nodes": variables, "heads": heads, "attrs": version}
    return graph, cut, [outputs[kept[head[0]]["name"]][0] for head in heads]


@needs_models
@pytest.mark.parametrize(("folder", "side"), [("int8-mobilenet", 224), ("int8-ssd-mobilenet", 512)])
def test_published_graph(folder, side):
    """Over many layers roundings drift apart, so each gets the inputs that it had in MXNet."""
    (path,) = (MODELS / folder).glob("*.json")
    symbol, batch = mx.sym.load(str(path)), random_batch((1, 3, side, side), 0)
    arguments, states = seeded(symbol, batch.shape)
    graph, cut, results = layers_apart(symbol)

    def in_mxnet(outputs):
        given = arguments | {"data": mx.nd.array(batch)}
        executor = mx.sym.Group(outputs).bind(mx.cpu(), given, aux_states=states)
        return [output.asnumpy() for output in executor.forward()]

    # A layer with a sum overwrites its operand, so each output is found alone.
    inputs = {name: in_mxnet([output])[0] for name, output in cut.items()}
    mx.model.save_checkpoint("net", 0, symbol, arguments, states)
    with new_process() as process:
        whole = process.submit(in_moxie, {"data": batch}).result()
        assert [x.shape for x in whole] == symbol.infer_shape(data=batch.shape)[1]
        Path("net-symbol.json").write_text(json.dumps(graph))
        actual = process.submit(in_moxie, inputs).result()
    assert len(actual) > 20
    for ours, result in zip(actual, results, strict=True):
        (theirs,) = in_mxnet([result])
        assert ours.dtype == theirs.dtype and theirs.std() > 0
        np.testing.assert_allclose(ours, np.float32(theirs), 0, 1, err_msg=result.name)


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
