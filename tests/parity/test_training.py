"""Moxie's Module follows MXNet's, step by step, from the same weights and batches."""

from pathlib import Path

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
def test_sgd_follows_mxnet(network, shape, gain, in_parts, tmp_path):
    start = networks.save_seeded(network(), shape, tmp_path / "start", gain)
    batches = labelled_batches(shape, STEPS)

    reference = MXNetModule(start, shape, SGD)
    expected_losses = losses([reference.step(*batch) for batch in batches], batches)
    reference.save(tmp_path / "mxnet")
    assert expected_losses[-5:].mean() < expected_losses[:5].mean() - 100 * TOLERANCE

    with isolated.new_process() as process:
        job = process.submit(isolated.train, start, tmp_path / "moxie", batches, SGD, in_parts)
        outputs, prediction = job.result()

    np.testing.assert_allclose(losses(outputs, batches), expected_losses, rtol=0, atol=TOLERANCE)

    actual, expected = parameters(tmp_path / "moxie"), parameters(tmp_path / "mxnet")
    assert actual.keys() == expected.keys()
    for name in expected:
        assert_close(name, actual[name], expected[name], TOLERANCE)

    reloaded = MXNetModule(tmp_path / "moxie", shape, SGD).predict(batches[0][0])
    assert_close("the prediction from Moxie's checkpoint", prediction, reloaded, 1e-4)
