"""Stores, and what becomes of a job when a worker leaves it."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from harness import MOXIE_LIBRARY, jobs

STORES = [sys.executable, Path(__file__).parent / "workers/stores.py"]


@pytest.mark.parametrize(
    ("job", "workers"),
    [
        ("synchronous", 3),
        ("asynchronous", 3),
        ("rank_0_ends_first", 2),
        ("one_ends_long_before_the_other", 2),
    ],
)
def test_every_worker_finishes(job, workers):
    assert jobs.run(workers, *STORES, job).count("finished") == workers


def test_the_worker_that_has_ended_is_named():
    output = jobs.run(2, *STORES, "one_has_fewer_batches", fails=True)
    assert "worker 0 is at the end of its program, but worker 1 is at the sum of key 'w'" in output


def test_a_killed_worker_ends_the_job():
    assert "signal 9" in jobs.run(2, *STORES, "one_is_signalled", "SIGKILL", fails=True)


def test_a_stuck_worker_ends_the_job():
    output = jobs.run(2, *STORES, "one_is_signalled", "SIGSTOP", fails=True, MOXIE_DIST_TIMEOUT="3")
    assert "gave up after 3 seconds (MOXIE_DIST_TIMEOUT)" in output


def alone(code, **variables):
    """What a process without a launcher prints."""
    start = (
        "from harness.abi import Library; from harness.jobs import Store; import numpy as np;"
        f"library = Library({str(MOXIE_LIBRARY)!r});"
    )
    return subprocess.run(
        [sys.executable, "-c", start + code],
        env=os.environ | jobs.ENVIRONMENT | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
    ).stdout


def test_without_a_launcher_a_job_has_one_worker():
    code = "print(Store(library, 'dist_async').workers)"
    assert alone(code) == "1\n"
    assert "expected 4 workers, as DMLC_NUM_WORKER" in alone(code, DMLC_NUM_WORKER="4")


@pytest.mark.parametrize("missing", ["libmoxie_mpi.so", "libmpi.so.12"])
def test_without_mpi_only_distributed_stores_fail(missing):
    if missing != "libmoxie_mpi.so":
        plugin = MOXIE_LIBRARY.with_name("libmoxie_mpi.so").read_bytes()
        Path("libmoxie_mpi.so").write_bytes(plugin.replace(b"libmpi.so.12\0", b"libmpi.so.99\0"))
    code = "print(Store(library, 'local').workers, flush=True); Store(library, 'dist_sync')"
    output = alone(code, MOXIE_PLUGIN_DIR=str(Path.cwd()))
    assert output.startswith("1\n")
    assert "cannot open shared object file" in output
    assert "install conda-forge's mpich" in output


def test_two_bits_in_one_process_are_mxnets():
    terms = np.random.default_rng(0).normal(0, 0.4, (4, 2, 37)).astype(np.float32)
    np.save("terms.npy", terms)
    code = """
import mxnet as mx, numpy as np
store = mx.kv.create("device")
store.set_gradient_compression({"type": "2bit", "threshold": 0.5})
store.init(0, out := mx.nd.zeros(37))
for pair in np.load("terms.npy"):
    store.push(0, [mx.nd.array(term, mx.cpu(i)) for i, term in enumerate(pair)])
    store.pull(0, out)
    print(out.asnumpy().tolist())
"""
    theirs = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "-1.0" in theirs
    assert jobs.run(1, sys.executable, "-c", code) == theirs
