"""A worker process, seen from the tests."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness import MOXIE_LIBRARY
from operators.case import Case, Variation
from operators.results import Description

PATIENCE = 120  # Seconds, for a case that takes milliseconds.
SETTINGS = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONFAULTHANDLER": "1",
    "PYTHONPATH": os.pathsep.join(map(str, Path(__file__).resolve().parents[1:3])),
}
MXNET_SETTINGS = {
    # Its plain kernels cover the most cases, and are the same on every CPU.
    "MXNET_MKLDNN_ENABLED": "0",
    "MXNET_USE_MKLDNN_RNN": "0",
    "MXNET_SUBGRAPH_BACKEND": "NONE",
    "MXNET_ENGINE_TYPE": "NaiveEngine",
    # Memory that it leaves unwritten is then wrong every time, not just sometimes.
    "MALLOC_PERTURB_": "165",
}


class CrashError(Exception):
    pass


class Library:
    """Starts again after a crash."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._start()

    def _start(self) -> None:
        environment = {**os.environ, **SETTINGS}
        environment.pop("MXNET_LIBRARY_PATH", None)
        if self.name == "Moxie":
            MOXIE_LIBRARY.stat()  # Without it, the package would fall back on its own.
            environment["MXNET_LIBRARY_PATH"] = str(MOXIE_LIBRARY)
        else:
            environment |= MXNET_SETTINGS
            if "MKLDNN" in self.name:
                del environment["MXNET_MKLDNN_ENABLED"]
            environment.pop("LD_PRELOAD", None)  # A sanitizer would stop at MXNet's own faults.
        self._connection, theirs = multiprocessing.Pipe()
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-m", "operators.worker", str(theirs.fileno())],
            env=environment,
            pass_fds=[theirs.fileno()],
            stdout=self._log,
            stderr=self._log,
        )
        theirs.close()
        self._catalog: dict[str, Description] | None = None

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._connection.close()
        self._log.close()

    @property
    def catalog(self) -> dict[str, Description]:
        """By each name and alias."""
        if self._catalog is None:
            self._catalog = self.receive()
        return self._catalog

    def send(self, operator: str, case: Case, variation: Variation, kernels: bool) -> None:
        assert operator in self.catalog
        self._connection.send((operator, replace(case, reference=None), variation, kernels))

    def receive(self) -> Any:
        try:
            if self._connection.poll(PATIENCE):
                return self._connection.recv()
            what = "hung"
        except (EOFError, ConnectionError):
            what = f"ended with status {self._process.wait()}"
        self._log.seek(0)
        log = self._log.read().partition("Extension modules")[0][-1200:]
        self.close()
        self._start()
        raise CrashError(f"{self.name}'s process {what}\n{log}")
