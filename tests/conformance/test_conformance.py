"""One job, which job.c describes, gives one result in every language."""

from pathlib import Path

import mxnet as mx
import numpy as np
import pytest

from harness import networks
from harness.arrays import assert_close
from harness.packages import command_for, output_of

JOBS = {
    "c": "job.c",
    "cpp": "job.cc",
    "java": "Job.java",
    "scala": "Job.scala",
    "perl": "job.pl",
    "r": "job.R",
    "julia": "job.jl",
}
KINDS = ["module", "layers"]
SHAPE = (100, 1, 12, 12)
LABELS = np.arange(SHAPE[0]) % 10
# Each class is a pattern under noise, plain enough to be learnt in eight steps.
RNG = np.random.default_rng(0)
DATA = (RNG.normal(size=(10, *SHAPE[1:]))[LABELS] + RNG.normal(0, 0.3, SHAPE)).astype(np.float32)


def network():
    x = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 2), num_filter=6, name="conv")
    x = mx.sym.relu(mx.sym.BatchNorm(x, fix_gamma=False, name="norm"))
    return networks.classifier(mx.sym.Dropout(x, p=0.25))


class Folder:
    """Where the jobs run. Each trains when its checkpoints are first asked for."""

    def __init__(self, path):
        self.path = path
        self.commands = {}
        network().save(str(path / "net-symbol.json"))
        networks.save_parameters(path / "data.params", {"data": DATA, "label": LABELS})

    def checkpoint(self, language, kind):
        if language not in self.commands:
            command = command_for(Path(__file__).with_name(JOBS[language]), self.path)
            output_of(*command, "train", language, cwd=self.path)
            self.commands[language] = command
        return f"{language}-{kind}"

    def weights(self, language, kind):
        return networks.load_parameters(
            self.path / f"{self.checkpoint(language, kind)}-0002.params"
        )

    def predictions(self, language):
        prefixes = [self.checkpoint(each, kind) for each in JOBS for kind in KINDS]
        output_of(*self.commands[language], "predict", language, *prefixes, cwd=self.path)
        return networks.load_parameters(self.path / f"{language}-outputs.params")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return Folder(tmp_path_factory.mktemp("conformance"))


@pytest.fixture(scope="module")
def predictions_of_c(folder):
    return folder.predictions("c")


@pytest.mark.parametrize("language", list(JOBS)[1:])
def test_weights_are_those_of_c(folder, language):
    np.testing.assert_equal(folder.weights(language, "module"), folder.weights("c", "module"))
    # A language may name its layers' parameters in its own way; their shapes tell them apart.
    theirs, ours = (
        {value.shape: value for value in folder.weights(each, "layers").values()}
        for each in (language, "c")
    )
    assert len(ours) == 4
    np.testing.assert_equal(theirs, ours)


@pytest.mark.parametrize("language", list(JOBS)[1:])
def test_each_language_opens_all_checkpoints(folder, predictions_of_c, language):
    np.testing.assert_equal(folder.predictions(language), predictions_of_c)


def test_mxnet_opens_all_checkpoints_and_they_have_learnt(folder, predictions_of_c):
    assert len(predictions_of_c) == len(JOBS) * len(KINDS)
    for prefix, output in predictions_of_c.items():
        symbol, arguments, states = mx.model.load_checkpoint(str(folder.path / prefix), 2)
        executor = symbol.simple_bind(mx.cpu(), "null", data=SHAPE)
        executor.copy_params_from(arguments, states)
        assert_close(prefix, output, executor.forward(data=DATA)[0].asnumpy(), 1e-4)
        assert np.mean(output.argmax(axis=1) == LABELS) > 0.5
