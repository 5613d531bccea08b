"""Starts several workers with mpiexec, and gives them the C ABI's stores."""

import os
import subprocess
from collections.abc import Mapping
from ctypes import byref, c_int, c_int64, c_void_p

import numpy as np

from harness import BUILD, MOXIE_LIBRARY, ROOT
from harness.abi import Library, c_strings
from harness.arrays import Array, Shape

MPIEXEC = BUILD / "bin/mpiexec"
ENVIRONMENT = {
    "MXNET_LIBRARY_PATH": str(MOXIE_LIBRARY),
    "PYTHONPATH": f"{ROOT / 'tests'}:{ROOT}",
    "MOXIE_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MPIEXEC_TIMEOUT": "300",
}


def start(workers: int, *command: object, **variables: str) -> subprocess.Popen[str]:
    """The command may begin with mpiexec's own options."""
    return subprocess.Popen(
        [str(word) for word in (MPIEXEC, "-n", workers, *command)],
        env=os.environ | ENVIRONMENT | variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def run(workers: int, *command: object, fails: bool = False, **variables: str) -> str:
    """All that the job prints."""
    job = start(workers, *command, **variables)
    output = job.communicate()[0]
    assert (job.returncode != 0) == fails and "TIMED OUT" not in output, output
    return output


class Store:
    """With string keys and float32 arrays."""

    def __init__(self, library: Library, kind: str, **compression: object) -> None:
        self.library = library
        self.handle = library.create("MXKVStoreCreate", kind.encode())
        self.rank, self.workers = map(self._number, ("MXKVStoreGetRank", "MXKVStoreGetGroupSize"))
        options = len(compression), c_strings(compression), c_strings(compression.values())
        library.call("MXKVStoreSetGradientCompression", self.handle, *options)

    def init(self, key: str, value: Array) -> None:
        self._transfer("MXKVStoreInitEx", key, self.library.array(value))

    def push(self, key: str, value: Array) -> None:
        self._transfer("MXKVStorePushEx", key, self.library.array(value))

    def pull(self, key: str, shape: Shape) -> Array:
        array = self.library.array(np.zeros(shape, np.float32))
        self._transfer("MXKVStorePullEx", key, array)
        return self.library.read(array)

    def barrier(self) -> None:
        self.library.call("MXKVStoreBarrier", self.handle)

    def set_optimizer(self, name: str, options: Mapping[str, object]) -> None:
        pairs = c_int64(len(options)), c_strings(options), c_strings(options.values())
        optimizer = self.library.create("MoxieOptimizerCreate", name.encode(), *pairs)
        self.library.call("MoxieKVStoreSetOptimizer", self.handle, optimizer)

    def _number(self, function: str) -> int:
        number = c_int()
        self.library.call(function, self.handle, byref(number))
        return number.value

    def _transfer(self, function: str, key: str, array: c_void_p) -> None:
        self.library.call(function, self.handle, 1, c_strings([key]), byref(array), 0)
