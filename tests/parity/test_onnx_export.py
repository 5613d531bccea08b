"""What `moxie convert` writes gives MXNet's outputs in ONNX Runtime, for any batch size."""

import json
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest
from oracle import MXNET_LIBRARY, predict
from test_models import (
    MODELS,
    assert_same_detections,
    needs_models,
    seeded_detector,
    with_seeded_weights,
)

from cli.cli_support import error_of, moxie
from harness import ROOT, networks
from harness.arrays import assert_close, random_batch
from harness.packages import output_of

pytestmark = pytest.mark.usefixtures("in_folder")

RUN = """
import numpy, onnx, onnxruntime
onnx.checker.check_model("model.onnx", full_check=True)
session = onnxruntime.InferenceSession("model.onnx")
numpy.savez("outputs.npz", *session.run(None, {"data": numpy.load("data.npy")}))
"""


def in_onnx_runtime(batch):
    np.save("data.npy", batch)
    output_of(ROOT / ".deps/onnx/bin/python", "-c", RUN)
    return list(np.load("outputs.npz").values())


def export(symbol, params, shape):
    moxie("convert", symbol, params, "model.onnx", "--shape", f"data={','.join(map(str, shape))}")


def check(symbol, params, shape, mean=0.0, deviation=1.0, rows=(1, 3)):
    export(symbol, params, shape)
    for count in rows:
        batch = mean + deviation * random_batch([count if x == -1 else x for x in shape], count)
        (expected,) = predict(MXNET_LIBRARY, symbol, params, [batch])
        for index, pair in enumerate(zip(in_onnx_runtime(batch), expected, strict=True)):
            assert_close(f"output {index} of {count} rows", *pair, 1e-4)


@needs_models
@pytest.mark.parametrize(
    ("folder", "shape", "rows"),
    [
        ("mobileface-v1", (-1, 1, 100, 100), [3]),
        ("mobileface-v3", (-1, 3, 112, 112), [1]),
        ("lffd-plate-small", (1, 3, -1, -1), [160, 201]),
    ],
    ids=str,
)
def test_published_model(folder, shape, rows):
    (symbol,), (params,) = ((MODELS / folder).glob(pattern) for pattern in ("*.json", "*.params"))
    check(symbol, params, shape, 128, 40, rows)


@needs_models
@pytest.mark.parametrize(("folder", "row"), [("squeezenet-v11", (3, 224, 224)), ("legacy", (200,))])
def test_published_graph_with_seeded_weights(folder, row):
    (symbol,) = (MODELS / folder).glob("*.json")
    check(*with_seeded_weights(symbol, (1, *row), Path()), (-1, *row), rows=[2])


@needs_models
def test_published_language_model():
    graph = json.loads((MODELS / "lstm-ptb/lstm_ptb-symbol.json").read_text())
    (label,) = (node for node in graph["nodes"] if node["name"] == "softmax_label")
    label["attr"] = {"__shape__": "(7, 3)"}
    Path("symbol.json").write_text(json.dumps(graph))
    check(*with_seeded_weights("symbol.json", (7, 3), Path()), (7, 3), 5e3, 1e3, rows=[1])


@needs_models
def test_published_detector():
    (symbol,), shape = (MODELS / "mobileface-yolo3").glob("*.json"), (2, 160, 224, 3)
    params = seeded_detector(mx.sym.load(str(symbol)), shape, Path("seeded.params"))
    export(symbol, params, (-1, *shape[1:]))
    batch = 128 + 40 * random_batch(shape, 1)
    assert_same_detections(
        in_onnx_runtime(batch), predict(MXNET_LIBRARY, symbol, params, [batch])[0]
    )


@needs_models
def test_published_model_in_numpy_shape_mode():
    features = np.random.default_rng(0).integers(0, 3816, (5, 34)).astype(np.float32)
    with mx.np_shape():
        scores = mx.sym.load(str(MODELS / "deepfm-npshape/deepfm-symbol.json")).get_children()
        scores.save("scores.json")  # The sigmoid would saturate.
        params = MODELS / "deepfm-npshape/deepfm-0001.params"
        arrays = {name[4:]: array for name, array in mx.nd.load(str(params)).items()}
        expected = scores.eval(data=mx.nd.array(features), **arrays)[0].asnumpy()
    export("scores.json", params, (-1, 34))
    assert_close("The output", in_onnx_runtime(features)[0], expected, 1e-4)


def layers():
    """Each takes (N, 4, 6, 6). Most have no counterpart in ONNX, and are traced."""
    x, sym = mx.sym.var("data"), mx.sym
    window = {"kernel": (3, 3), "stride": (2, 2)}
    yield sym.Deconvolution(x, **window, pad=(1, 1), adj=(1, 0), num_filter=2, name="spread")
    yield sym.Pooling(x, **window, pool_type="avg", pooling_convention="full")
    yield sym.Pooling(x, **window, pool_type="sum", pad=(1, 1))
    yield sym.UpSampling(x, scale=2, sample_type="nearest")
    yield sym.contrib.BilinearResize2D(x, height=9, width=4)
    yield sym.InstanceNorm(x, name="instance") + sym.LayerNorm(x, axis=1, name="layer")
    yield sym.BatchNorm(x, axis=3, fix_gamma=False, name="last") + sym.BatchNorm(x, name="fixed")
    yield sym.LeakyReLU(x, act_type="elu") * sym.LeakyReLU(x, act_type="gelu")
    yield sym.pad(x, mode="reflect", pad_width=(0, 0, 0, 0, 1, 2, 2, 0))
    yield sym.reverse(x, axis=(0, 3)).slice(begin=(None, 1), end=(None, 4), step=(None, 2))
    yield sym.log_softmax(x, axis=1).reshape((-3, -2)).tile((2, 1, 1))
    yield sym.topk(x, k=2, ret_typ="value") + sym.argmax(x, axis=3, keepdims=True).repeat(2, axis=3)
    yield sym.where(x > 0, sym.round(3 * x) % 2, sym.cumsum(x, axis=1))
    yield sym.one_hot(sym.abs(x).sum(axis=(2, 3)) / 9, depth=5)


def test_operators_that_onnx_lacks():
    symbol = mx.sym.Group(list(layers()))
    networks.save_seeded(symbol, (2, 4, 6, 6), Path("net"), 1)
    check("net-symbol.json", "net-0000.params", (-1, 4, 6, 6))


def test_all_that_cannot_be_written_is_listed():
    x = mx.sym.var("data")
    symbol = mx.sym.FullyConnected(mx.sym.gammaln(x), num_hidden=2, name="fc").mean(axis=0)
    networks.save_seeded(symbol, (2, 3), Path("net"), 1)
    message = error_of("convert", "net", "model.onnx", "--shape", "-1,3")
    assert "gammaln (a special function), mean (an open axis; give its size)" in message
    assert not Path("model.onnx").exists()
