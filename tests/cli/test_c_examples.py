import importlib.util
from pathlib import Path

import numpy as np
import pytest
from cli_support import columns, moxie, run

from harness import BUILD, MOXIE_LIBRARY

PREDICT = BUILD / "examples" / "predict"
TRAIN = BUILD / "examples" / "train"
MXNET_LIBRARY = Path(importlib.util.find_spec("mxnet").origin).with_name("libmxnet.so")


def predict(library, prefix, epoch, values):
    files = [f"{prefix}-symbol.json", f"{prefix}-{epoch:04}.params"]
    result = run(PREDICT, library, *files, *values.shape, input=" ".join(map(str, values.flat)))
    assert result.returncode == 0, result.stderr
    return np.array(result.stdout.split(), dtype=float).reshape(len(values), -1)


def test_what_train_saves_predicts_alike_in_both_libraries():
    result = run(TRAIN, "ring")
    assert result.returncode == 0, result.stderr
    assert float(result.stdout.split()[-1]) > 0.95
    points = np.array([[0.1, -0.2], [0.9, 0.9], [-0.4, 0.1], [-1, 0.3]])
    ours = predict(MOXIE_LIBRARY, "ring", 20, points)
    assert list(ours.argmax(axis=1)) == [0, 1, 0, 1]
    np.testing.assert_allclose(ours, predict(MXNET_LIBRARY, "ring", 20, points), atol=1e-5)


def test_mxnet_runs_what_the_program_trained(lenet):
    images = np.random.default_rng(3).random((2, 1, 28, 28))
    np.savetxt("x.csv", images.reshape(2, -1), delimiter=",")
    table = columns(moxie("predict", lenet, "--data", "x.csv", "--raw").stdout)
    theirs = predict(MXNET_LIBRARY, lenet, 3, images)
    np.testing.assert_allclose(table["output0_1"], theirs[:, 1], atol=1e-5)


@pytest.mark.parametrize(
    ("library", "shape", "values", "message"),
    [
        ("missing.so", "1 5", "", "missing.so"),
        ("libc.so.6", "1 5", "", "MXGetLastError"),
        (MOXIE_LIBRARY, "", "", "usage"),
        (MOXIE_LIBRARY, "1 five", "", "five"),
        (MOXIE_LIBRARY, "1 6", "", "the library says"),
        (MOXIE_LIBRARY, "1 5", "1 2 3 4", "fewer"),
        (MOXIE_LIBRARY, "1 5", "1 2 3 4 5 6", "more"),
        (MOXIE_LIBRARY, "1 5", "1 2 3 4 0,5", "0,5"),
    ],
    ids=lambda value: Path(value).name,
)
def test_predict_reports_mistakes(linear, library, shape, values, message):
    files = ["linear-symbol.json", "linear-0010.params"]
    result = run(PREDICT, library, *files, *shape.split(), input=values)
    assert result.returncode == 1
    assert message in result.stderr
