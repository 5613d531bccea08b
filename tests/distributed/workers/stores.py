"""Each function is a job, which makes its own assertions. The argument names one."""

import os
import re
import signal
import sys
import time
from contextlib import contextmanager
from ctypes import CDLL, c_void_p
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_equal

from harness import MOXIE_LIBRARY
from harness.abi import Library
from harness.jobs import Store

library = Library(MOXIE_LIBRARY)


@contextmanager
def refused(pattern):
    try:
        yield
    except RuntimeError as error:
        assert re.search(pattern, str(error)), error
    else:
        raise AssertionError(f"nothing failed with {pattern}")


def signal_handlers():
    """The kernel's own mask of the signals that are caught, but for those that glibc keeps."""
    status = Path("/proc/self/status").read_text()
    return int(re.search(r"SigCgt:\s*(\w+)", status)[1], 16) & (2**31 - 1)


def to_bfloat16(x):
    fraction, exponent = np.frexp(x)
    return np.ldexp(np.round(fraction * 256) / 256, exponent).astype(np.float32)


def two_bits(x, residual):
    residual += x
    sent = 0.75 * ((residual >= 0.75).astype(np.float32) - (residual <= -0.75))
    residual -= sent
    return sent


def synchronous():
    handlers = signal_handlers()
    store = Store(library, "dist_sync")
    assert signal_handlers() == handlers
    rank, workers = store.rank, store.workers
    assert (rank, workers) == (int(os.environ["PMI_RANK"]), 3)

    store.init("w", np.full((2, 3), rank + 5))
    assert_equal(store.pull("w", (2, 3)), 5)
    store.push("w", np.full((2, 3), rank + 1))
    assert_equal(store.pull("w", (2, 3)), 6)
    store.set_optimizer("sgd", {"learning_rate": 0.5})
    store.push("w", np.full((2, 3), rank))
    assert_equal(store.pull("w", (2, 3)), 4.5)

    # Disagreements fail for all, and leave the job usable.
    with refused("workers 0, 2 are at a barrier, but worker 1 is at the sum of key 'w'"):
        store.push("w", np.ones((2, 3))) if rank == 1 else store.barrier()
    with refused(r"worker 0 is at the first value of key 'v', float32 \(1,?\)"):
        store.init("v", np.ones(rank + 1))
    with refused("other names, types or settings"):
        other = Store(library, "dist_sync", type="bf16" if rank else "none")
        other.init("w", np.ones(2))
        other.push("w", np.ones(2))

    if (child := os.fork()) == 0:
        with refused("forked"):
            store.barrier()
        CDLL(None).exit(0)
    assert os.waitpid(child, 0)[1] == 0

    rng = np.random.default_rng(0)
    for count in (1, 2, 100, 100_003):
        halves = Store(library, "dist_device_sync", type="bf16")
        bits = Store(library, "dist_sync", type="2bit", threshold=0.75)
        residuals = np.zeros((workers, count), np.float32)
        for each in (halves, bits):
            each.init("g", np.full(count, 0.1))
            assert_equal(each.pull("g", (count,)), np.float32(0.1))
        for terms in rng.normal(0, 0.5, (3, workers, count)).astype(np.float32):
            halves.push("g", terms[rank])
            assert_equal(halves.pull("g", (count,)), to_bfloat16(to_bfloat16(terms).sum(axis=0)))
            bits.push("g", terms[rank])
            assert_equal(bits.pull("g", (count,)), two_bits(terms, residuals).sum(axis=0))
    with refused("threshold above 0"):
        Store(library, "dist_sync", type="2bit", threshold=0)
    with refused("no servers"):
        library.call("MXKVStoreRunServer", store.handle, c_void_p(), c_void_p())


def asynchronous():
    for compression, step in [({}, 0.8), ({"type": "2bit", "threshold": 0.5}, 0.5)]:
        store = Store(library, "dist_async", **compression)
        for key in "abcd":
            store.init(key, np.full(5, store.rank + 10))
        with refused("one of Moxie's optimizers"):
            store.push("a", np.ones(5))
        store.set_optimizer("sgd", {"learning_rate": 0.25})
        with refused("key 'a': expected a gradient of float32"):
            store.push("a", np.ones(4))
        for key in "abcd" * (store.rank + 1):
            store.push(key, np.full(5, 0.8))
        store.barrier()
        for key in "abcd":
            assert_allclose(store.pull(key, (5,)), 10 - 6 * 0.25 * step, 1e-6)
        library.call("MXKVStoreFree", store.handle)


def rank_0_ends_first():
    store = Store(library, "dist_async")
    for key in "ab":
        store.init(key, np.zeros(3))
    store.set_optimizer("sgd", {"learning_rate": 1})
    if store.rank == 0:
        library.call("MXKVStoreFree", store.handle)
        return
    with refused("worker 0 is at the end of its program"):
        store.barrier()
    for key in "ab" * 20:
        store.push(key, np.ones(3))
    assert_equal([store.pull(key, (3,)) for key in "ab"], np.full((2, 3), -20))


def one_ends_long_before_the_other():
    if Store(library, "dist_sync").rank == 1:
        time.sleep(1)


def one_has_fewer_batches():
    store = Store(library, "dist_sync")
    store.init("w", np.zeros(3))
    for _ in range(3 + store.rank):
        store.push("w", np.ones(3))


def one_is_signalled(name):
    store = Store(library, "dist_sync")
    store.barrier()
    if store.rank == 1:
        os.kill(os.getpid(), signal.Signals[name])
    store.barrier()


globals()[sys.argv[1]](*sys.argv[2:])
print("finished")
