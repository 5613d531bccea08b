"""Updaters, metrics and initializers agree with MXNet's Python classes."""

import mxnet as mx
import numpy as np
import pytest

from harness import isolated, training_parts
from harness.arrays import assert_close


@pytest.fixture(scope="module")
def process():
    with isolated.new_process() as pool:
        yield pool


@pytest.mark.parametrize("strategy", ["linear", "power2", "sqrt", "lars"])
@pytest.mark.parametrize(
    "own", [{}, {"momentum": 0.9, "begin_epoch": 1, "clip_gradient": 0.2}], ids=str
)
def test_lbsgd_follows_mxnet(strategy, own, process):
    options = own | {"warmup_strategy": strategy, "warmup_epochs": 2, "updates_per_epoch": 5}
    options |= {"batch_scale": 3, "wd": 0.1, "rescale_grad": 0.5}
    start, *gradients = np.random.default_rng(0).normal(size=(15, 4, 3)).astype(np.float32)
    updater = mx.optimizer.get_updater(mx.optimizer.create("lbsgd", **options))
    weight = mx.nd.array(start)
    for gradient in gradients:
        updater(0, mx.nd.array(gradient), weight)
    actual = process.submit(training_parts.update, "lbsgd", options, start, gradients).result()
    assert_close("the change", actual - start, weight.asnumpy() - start, 1e-4)


@pytest.mark.parametrize(
    ("name", "options", "classes"),
    [
        *[(name, {}, 5) for name in ("acc", "ce", "CrossEntropy", "nll_loss", "pcc", "loss")],
        ("NegativeLogLikelihood", {}, 5),
        ("top_k_acc", {"top_k": 3}, 5),
        ("perplexity", {"ignore_label": 1}, 5),
        *[(name, {"average": way}, 2) for name in ("f1", "mcc") for way in ("macro", "micro")],
        *[(name, {}, None) for name in ("mae", "mse", "rmse", "PearsonCorrelation")],
        ("accuracy", {"name": "mine"}, 5),
    ],
    ids=str,
)
def test_metrics_have_mxnets_names_and_values(name, options, classes, process):
    random = np.random.default_rng(1)
    if classes:
        labels = random.integers(classes, size=(3, 40))
        outputs = random.dirichlet(np.ones(classes), size=(3, 40))
    else:
        labels, outputs = random.normal(size=(2, 3, 40))
    batches = list(zip(labels, outputs, strict=True))
    metric = mx.metric.create(name, **options)
    for label, output in batches:
        metric.update([mx.nd.array(label)], [mx.nd.array(output)])
    expected_name, expected = metric.get()
    actual = process.submit(training_parts.measure, name, options, batches).result()
    assert actual == (expected_name, pytest.approx(expected, abs=1e-5))


@pytest.mark.parametrize("mode", ["lstm", "gru", "rnn_tanh"])
@pytest.mark.parametrize("bidirectional", [False, True])
def test_fusedrnn_has_mxnets_layout(mode, bidirectional, process):
    options = {"num_hidden": 3, "num_layers": 2, "mode": mode, "bidirectional": bidirectional}
    options["forget_bias"] = 7
    cell = mx.rnn.FusedRNNCell(**options, prefix="")
    size = cell.unroll(1, mx.sym.var("x"), layout="TNC")[0].infer_shape(x=(1, 1, 5))[0][1][0]

    def ours(init):
        given = options | {"init": init.dumps()}
        job = process.submit(training_parts.initialize, "fusedrnn", given, "parameters", size)
        return job.result()

    expected = mx.nd.zeros(size)
    annotation = mx.init.FusedRNN(mx.init.Constant(2), **options)
    annotation._init_weight(mx.init.InitDesc("parameters"), expected)
    np.testing.assert_array_equal(ours(mx.init.Constant(2)), expected.asnumpy())

    # Only matrices that were drawn one by one, in their own shapes, are each orthogonal.
    parts = cell.unpack_weights({"parameters": mx.nd.array(ours(mx.init.Orthogonal(1)))})
    for name, part in parts.items():
        if name.endswith("weight"):
            matrix = part.asnumpy()
            np.testing.assert_allclose(matrix @ matrix.T, np.eye(3), atol=1e-5, err_msg=name)
