"""Whole models give MXNet's outputs through the predict API."""

import json
import os
import sys

import mxnet as mx
import numpy as np
import pytest
from oracle import MXNET_LIBRARY, predict

from harness import MOXIE_LIBRARY, ROOT, networks
from harness.arrays import assert_close, random_batch
from harness.packages import output_of

TOLERANCE = 1e-4
MODELS = ROOT.parent / "shared/models"
needs_models = pytest.mark.skipif(not MODELS.is_dir(), reason=f"{MODELS} is absent")


def check_model(symbol, params, shape, mean=0.0, deviation=1.0):
    batches = [mean + deviation * random_batch(shape, seed) for seed in (1, 2)]
    expected = predict(MXNET_LIBRARY, symbol, params, batches)

    # Outputs that have vanished, exploded or forgotten the input would agree by accident.
    assert len(expected[0]) == len(mx.sym.load(str(symbol)).list_outputs())
    for first, second in zip(*expected, strict=True):
        largest = np.abs(first).max()
        assert 1e-5 < largest < 1e3  # A detector scores noise as low as 1e-4.
        assert np.abs(first - second).max() > 100 * TOLERANCE * largest

    actual = predict(MOXIE_LIBRARY, symbol, params, batches)
    for batch, outputs in enumerate(zip(actual, expected, strict=True)):
        for index, pair in enumerate(zip(*outputs, strict=True)):
            assert_close(f"output {index} of batch {batch}", *pair, TOLERANCE)


def with_seeded_weights(symbol, shape, directory):
    params = directory / "seeded.params"
    networks.save_parameters(params, networks.seeded_parameters(mx.sym.load(str(symbol)), shape))
    return symbol, params


@needs_models
@pytest.mark.parametrize(
    ("folder", "shape"),
    [
        ("mobileface-v1", (1, 1, 100, 100)),
        ("mobileface-v1", (3, 1, 100, 100)),
        ("mobileface-v3", (1, 3, 112, 112)),
        ("mobileface-v3", (4, 3, 112, 112)),
        ("lffd-plate-small", (1, 3, 480, 640)),
        ("lffd-plate-small", (2, 3, 201, 255)),
    ],
    ids=str,
)
def test_published_model(folder, shape):
    (symbol,) = (MODELS / folder).glob("*.json")
    (params,) = (MODELS / folder).glob("*.params")
    check_model(symbol, params, shape, mean=128.0, deviation=40.0)


@needs_models
@pytest.mark.parametrize(
    ("folder", "shape"),
    [
        ("squeezenet-v11", (1, 3, 224, 224)),
        ("squeezenet-v11", (2, 3, 227, 227)),
        ("legacy", (1, 200)),
        ("legacy", (5, 200)),
    ],
    ids=str,
)
def test_published_graph_with_seeded_weights(folder, shape, tmp_path):
    (symbol,) = (MODELS / folder).glob("*.json")
    check_model(*with_seeded_weights(symbol, shape, tmp_path), shape)


@needs_models
@pytest.mark.parametrize("shape", [(60, 1), (7, 3)], ids=str)
def test_published_language_model_with_seeded_weights(shape, tmp_path):
    graph = json.loads((MODELS / "lstm-ptb/lstm_ptb-symbol.json").read_text())
    # The labels are flattened, so MXNet cannot infer their shape.
    (label,) = (node for node in graph["nodes"] if node["name"] == "softmax_label")
    label["attr"] = {"__shape__": str(shape)}
    symbol = tmp_path / "symbol.json"
    symbol.write_text(json.dumps(graph))
    # The inputs are indices into 10,000 words.
    check_model(*with_seeded_weights(symbol, shape, tmp_path), shape, mean=5e3, deviation=1e3)


def seeded_detector(graph, shape, path):
    """Seeds what is learned. The grids, anchors and pixel statistics are like the real ones."""
    parameters = networks.seeded_parameters(graph, shape, gain=0.6)
    for name, value in parameters.items():
        if "_offset_" in name:
            value[0, 0] = np.indices(value.shape[2:4])[::-1].transpose(1, 2, 0)
        elif "_anchor_" in name:
            value[...] = 30 + 200 * np.abs(value)
        elif "_init_" in name:
            value[...] = 128 if name.endswith("mean") else 40
    networks.save_parameters(path, parameters)
    return path


def assert_same_detections(*outputs):
    # For each image, 100 rows of a class, a score and a box.
    actual, expected = (np.concatenate(each, axis=-1) for each in outputs)
    assert expected.shape[1:] == (100, 6)
    assert_close("scores", actual[..., 1], expected[..., 1], TOLERANCE)
    for ours, theirs in zip(actual, expected, strict=True):
        found = theirs[theirs[:, 0] >= 0]
        assert len(found) > 20
        assert np.ptp(found[:, 1]) > 100 * TOLERANCE
        # Rounding may swap rows whose scores are nearly equal.
        nearest = np.abs(theirs[:, None] - ours).max(axis=-1).argmin(axis=1)
        for column in range(6):
            assert_close(f"column {column}", ours[nearest, column], theirs[:, column], TOLERANCE)


@needs_models
@pytest.mark.parametrize("shape", [(1, 256, 256, 3), (2, 160, 224, 3)], ids=str)
def test_published_detector_with_seeded_weights(shape, tmp_path):
    (symbol,) = (MODELS / "mobileface-yolo3").glob("*.json")
    params = seeded_detector(mx.sym.load(str(symbol)), shape, tmp_path / "seeded.params")
    batch = 128 + 40 * random_batch(shape, 1)
    outputs = (predict(x, symbol, params, [batch])[0] for x in (MOXIE_LIBRARY, MXNET_LIBRARY))
    assert_same_detections(*outputs)


@pytest.mark.parametrize(
    ("name", "batch"),
    [(name, 1) for name in networks.ZOO]
    + [("resnet18_v2", 3), ("resnet50_v1", 16), ("mobilenetv2_1.0", 5), ("inceptionv3", 2)],
)
def test_gluon_zoo_model(name, batch):
    prefix = networks.export_from_zoo(name)
    side, _ = networks.ZOO[name]
    check_model(f"{prefix}-symbol.json", f"{prefix}-0000.params", (batch, 3, side, side))


@needs_models
@pytest.mark.parametrize("rows", [1, 6])
def test_published_model_in_numpy_shape_mode(rows):
    """MXNet's predict API cannot load it, so its Python package runs it on both libraries."""
    script = f"""
import mxnet as mx, numpy
mx.npx.set_np()
prefix = {str(MODELS / "deepfm-npshape/deepfm")!r}
scores = mx.sym.load(prefix + "-symbol.json").get_children()  # The sigmoid would saturate.
network = mx.gluon.SymbolBlock(scores.as_np_ndarray(), mx.sym.var("data").as_np_ndarray())
network.collect_params().load(prefix + "-0001.params")
features = numpy.random.default_rng(0).integers(0, 3816, ({rows}, 34))
print(*network(mx.np.array(features)).asnumpy().ravel())
"""
    expected, actual = (
        np.array(output_of(sys.executable, "-c", script, env=environment).split(), float)
        for environment in (os.environ, os.environ | {"MXNET_LIBRARY_PATH": str(MOXIE_LIBRARY)})
    )
    assert expected.shape == (rows,)
    assert np.abs(expected).min() > 0.01
    assert_close("output", actual, expected, TOLERANCE)
