"""Moxie's Module follows MXNet's, step by step, from the same weights and batches."""

from pathlib import Path

import mxnet as mx
import numpy as np
import pytest

from harness import isolated, networks
from harness.arrays import assert_close, labelled_batches
from harness.mxnet_module import MXNetModule

STEPS = 20
TOLERANCE = 1e-3
# At a larger rate, a change in the inputs' last bits takes MXNet's own weights past the tolerance.
# The decay is large, so that leaving it out or applying it to the wrong parameters shows.
SGD = {"learning_rate": 0.003, "momentum": 0.9, "wd": 0.05}


@pytest.fixture(scope="module")
def process():
    with isolated.new_process() as pool:
        yield pool


def losses(outputs, batches):
    return np.array(
        [
            -np.log(output[np.arange(len(labels)), labels.astype(int)]).mean()
            for output, (_, labels) in zip(outputs, batches, strict=True)
        ]
    )


def parameters(prefix):
    return networks.load_parameters(Path(f"{prefix}-0000.params"))


@pytest.mark.parametrize("in_parts", [False, True], ids=["step", "forward-backward-update"])
@pytest.mark.parametrize(
    ("network", "shape", "gain"),
    [(networks.lenet, (64, 1, 28, 28), 0.7), (networks.small_resnet, (32, 3, 16, 16), 1.0)],
    ids=["lenet", "small-resnet"],
)
def test_sgd_follows_mxnet(network, shape, gain, in_parts, process, tmp_path):
    start = networks.save_seeded(network(), shape, tmp_path / "start", gain)
    batches = labelled_batches(shape, STEPS)

    reference = MXNetModule(start, shape, SGD)
    expected_losses = losses([reference.step(*batch) for batch in batches], batches)
    reference.save(tmp_path / "mxnet")
    assert expected_losses[-5:].mean() < expected_losses[:5].mean() - 100 * TOLERANCE

    job = process.submit(isolated.train, start, tmp_path / "moxie", batches, SGD, in_parts)
    outputs, prediction = job.result()

    np.testing.assert_allclose(losses(outputs, batches), expected_losses, rtol=0, atol=TOLERANCE)

    actual, expected = parameters(tmp_path / "moxie"), parameters(tmp_path / "mxnet")
    assert actual.keys() == expected.keys()
    for name in expected:
        assert_close(name, actual[name], expected[name], TOLERANCE)

    reloaded = MXNetModule(tmp_path / "moxie", shape, SGD).predict(batches[0][0])
    assert_close("the prediction from Moxie's checkpoint", prediction, reloaded, 1e-4)


def check_optimizer(process, folder, optimizer, options, mxnet_options):
    shape = (8, 6)
    # MXNet's Nadam advances its momentum schedule once for each weight, so it is right for one.
    scores = mx.sym.FullyConnected(
        mx.sym.var("data"), num_hidden=10, no_bias=optimizer == "nadam", name="scores"
    )
    network = mx.sym.SoftmaxOutput(scores, name="softmax")
    start = networks.save_seeded(network, shape, folder / "start", 1.0)
    batches = labelled_batches(shape, 12)
    reference = MXNetModule(start, shape, mxnet_options, optimizer)
    for batch in batches:
        reference.step(*batch)
    reference.save(folder / "mxnet")

    for in_parts in (False, True):
        end = folder / "moxie"
        process.submit(isolated.train, start, end, batches, options, in_parts, optimizer).result()
        actual, expected = parameters(end), parameters(folder / "mxnet")
        for name, first in parameters(start).items():
            assert_close(name, actual[name] - first, expected[name] - first, 2e-4)


@pytest.mark.parametrize("common", [{"wd": 0}, {"wd": 0.1, "clip_gradient": 0.08}], ids=str)
@pytest.mark.parametrize(
    ("optimizer", "own"),
    [
        ("adadelta", {}),
        ("adadelta", {"rho": 0.7, "epsilon": 0.01}),
        ("adagrad", {}),
        ("adagrad", {"eps": 0.1}),
        ("adam", {}),
        ("adamax", {}),
        ("adamax", {"beta1": 0.7, "beta2": 0.8}),
        ("dcasgd", {}),
        ("dcasgd", {"learning_rate": 0.5, "lamda": 20}),
        ("ftml", {}),
        ("ftml", {"beta1": 0.7, "beta2": 0.8, "epsilon": 0.01}),
        ("ftrl", {}),
        ("ftrl", {"lamda1": 0.2, "beta": 0.5}),
        ("lamb", {}),
        ("lamb", {"bias_correction": False, "lower_bound": 1, "upper_bound": 2}),
        ("lbsgd", {"momentum": 0.9}),
        ("nadam", {}),
        ("nadam", {"beta1": 0.7, "beta2": 0.8, "epsilon": 0.01, "schedule_decay": 2}),
        ("nag", {}),
        ("nag", {"momentum": 0.9, "wd": 0}),  # MXNet's momentum decays the weight after the step.
        ("rmsprop", {}),
        ("rmsprop", {"centered": True, "gamma1": 0.8, "gamma2": 0.7, "clip_weights": 0.5}),
        ("signum", {"wd_lh": 0.2}),
        ("signum", {"momentum": 0}),
    ],
    ids=str,
)
def test_optimizers_follow_mxnet(optimizer, own, common, process, tmp_path):
    check_optimizer(process, tmp_path, optimizer, common | own, common | own)


@pytest.mark.parametrize(
    "warmup",
    [
        {},
        {"warmup_steps": 3, "warmup_begin_lr": 0.1},
        {"warmup_steps": 3, "warmup_mode": "constant"},
    ],
    ids=str,
)
@pytest.mark.parametrize(
    ("kind", "own"),
    [
        ("Factor", {"step": 2, "factor": 0.5, "stop_factor_lr": 0.05}),
        ("MultiFactor", {"step": [2, 7], "factor": 0.5}),
        ("Poly", {"max_update": 9, "pwr": 3, "final_lr": 0.05}),
        ("Cosine", {"max_update": 9, "final_lr": 0.05}),
    ],
    ids=str,
)
def test_schedules_follow_mxnet(kind, own, warmup, process, tmp_path):
    schedule = getattr(mx.lr_scheduler, f"{kind}Scheduler")(base_lr=0.5, **own, **warmup)
    options = {"learning_rate": 0.5, "lr_scheduler": kind.lower(), **own, **warmup}
    check_optimizer(process, tmp_path, "sgd", options, {"lr_scheduler": schedule})
