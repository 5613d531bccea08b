"""One job of two workers, which languages/job.cc describes, gives one result in every language."""

from functools import cache
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest

from harness import jobs, networks
from harness.packages import command_for

SOURCES = Path(__file__).with_name("languages")


@pytest.fixture(scope="module")
def weights_of(tmp_path_factory):
    @cache
    def run(source):
        folder = tmp_path_factory.mktemp("job")
        networks.classifier(mx.sym.var("data")).save(str(folder / "net-symbol.json"))
        data = np.random.default_rng(0).normal(size=(48, 5)).astype(np.float32)
        arrays = {"data": data, "label": np.arange(48, dtype=np.float32) % 10}
        networks.save_parameters(folder / "data.params", arrays)
        options = ["-outfile-pattern", folder / "output%r", "-wdir", folder]
        jobs.run(2, *options, *command_for(SOURCES / source, folder))
        for rank in range(2):
            assert (folder / f"output{rank}").read_text().endswith("value 0.5\n")
        return {path.name[:7]: networks.load_parameters(path) for path in folder.glob("*0.params")}

    return run


@pytest.mark.parametrize("source", sorted(path.name for path in SOURCES.iterdir()))
def test_workers_agree_with_each_other_and_with_cpp(weights_of, source):
    weights = weights_of(source)
    np.testing.assert_equal(weights["layers0"], weights["layers1"])
    for name in ("module0", "module1"):
        np.testing.assert_equal(weights[name], weights_of("job.cc")["module0"])


def test_trainers_apply_every_workers_gradient(weights_of):
    # Each row adds 1 to the gradient of the bias, which starts at 0, and the rate is 0.01.
    for name, steps in {"layers0": 1, "shards0": 1 + 3, "shards1": 1 + 4}.items():
        (bias,) = (value for value in weights_of("job.cc")[name].values() if value.ndim == 1)
        np.testing.assert_allclose(bias, -0.01 * steps, rtol=1e-5)
