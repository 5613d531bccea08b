"""Several workers against one process, and against MXNet."""

import subprocess
import sys
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest

from harness import jobs, networks

WORKERS = Path(__file__).parent / "workers"
MODULES = [sys.executable, WORKERS / "modules.py"]
PACKAGE = [sys.executable, WORKERS / "mxnet_package.py"]
SHAPE = (48, 20)


def write_job(middle=lambda x: x):
    """Its gradients take three buckets."""
    x = mx.sym.var("data")
    for name in ("fc1", "fc2", "fc3"):
        x = mx.sym.tanh(mx.sym.FullyConnected(middle(x), num_hidden=300, name=name))
    networks.save_seeded(networks.classifier(x), SHAPE, Path("net"), gain=0.7)
    rng = np.random.default_rng(0)
    np.save("data.npy", rng.normal(size=SHAPE).astype(np.float32))
    np.save("labels.npy", rng.integers(10, size=SHAPE[0]).astype(np.float32))


def weights(stem):
    return networks.load_parameters(next(Path().glob(f"{stem}*.params")))


def assert_like_one_process(stem, workers):
    one, first = weights(f"{stem}-0-of-1"), weights(f"{stem}-0-of-{workers}")
    assert len(one) == 8
    for name, value in one.items():
        np.testing.assert_allclose(first[name], value, rtol=0, atol=1e-5, err_msg=name)
    for rank in range(1, workers):
        np.testing.assert_equal(weights(f"{stem}-{rank}-of-{workers}"), first)


def test_fused_and_separate_steps_on_unequal_shares():
    write_job()
    # MXNet's loop, so that the one process is no reference of our own.
    module = mx.mod.Module.load("net", 0)
    batches = mx.io.NDArrayIter(np.load("data.npy"), np.load("labels.npy"), 12)
    options = {"learning_rate": 0.05, "momentum": 0.9, "wd": 0.01}
    module.fit(batches, optimizer_params=options, num_epoch=1)
    jobs.run(3, *MODULES, "steps")
    for way in ("step", "step_in_parts"):
        module.save_params(f"{way}-0-of-1.params")
        assert_like_one_process(way, 3)


@pytest.mark.parametrize(("workers", "kind"), [(2, "dist_sync"), (4, "dist_device_sync")])
def test_mxnets_package_trains_as_mxnet_does_alone(workers, kind):
    write_job()
    subprocess.run([*PACKAGE, "local"], check=True)
    assert jobs.run(workers, *PACKAGE, kind).count("MXNET_UPDATE_ON_KVSTORE=0") == workers
    assert_like_one_process("module", workers)
    assert_like_one_process("gluon", workers)


def test_workers_may_be_at_different_buckets():
    write_job()
    jobs.run(2, *MODULES, "buckets")
    np.testing.assert_equal(weights("buckets-0"), weights("buckets-1"))
    assert np.any(weights("buckets-0")["arg:fc1_bias"] != weights("net")["arg:fc1_bias"])


def test_a_shorter_epoch_ends_a_synchronous_fit():
    write_job()
    output = jobs.run(2, *MODULES, "unequal_epochs", "dist_sync", fails=True)
    assert "worker 0 is at the end of epoch 0, but worker 1 is at a training step" in output


def test_asynchronous_workers_fit_as_long_as_each_likes():
    write_job()
    jobs.run(2, *MODULES, "unequal_epochs", "dist_async")
    module = mx.mod.Module.load("unequal-1", 0)
    batches = mx.io.NDArrayIter(np.load("data.npy")[:16], np.load("labels.npy")[:16], 16)
    module.bind(batches.provide_data, batches.provide_label, for_training=False)
    assert module.score(batches, "accuracy")[0][1] > 0.5  # Guessing gives 0.1.


def test_resuming_within_an_epoch_restores_each_workers_own_state():
    write_job(lambda x: mx.sym.Dropout(mx.sym.BatchNorm(x), p=0.2))
    for _ in ("whole", "resumed"):
        jobs.run(2, *MODULES, "resuming")
    for stem in ("whole-1", "resumed-0", "resumed-1"):
        np.testing.assert_equal(weights(stem), weights("whole-0"))
    assert not np.array_equal(
        weights("saved")["arg:fc1_weight"], weights("whole-0")["arg:fc1_weight"]
    )


def test_shards_make_up_the_batches_of_one_process():
    assert "found 2 of 2" in jobs.run(1, sys.executable, WORKERS / "sharding.py")


def test_sums_start_before_the_backward_pass_ends():
    output = jobs.run(2, sys.executable, WORKERS / "overlap.py", fails=True)
    assert "worker 0 is at a barrier, but worker 1 is at the sum of fc1_bias" in output
