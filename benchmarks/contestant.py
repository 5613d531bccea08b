"""The driver's side of a worker."""

import json
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.plan import CORES, ENGINES
from harness import BUILD, ROOT
from harness.packages import ACTIVATED

# Some machines set these for every process, and they slow OpenBLAS down.
UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in UNSET}
# Left to itself, MXNet takes half of the cores.
ENVIRONMENT |= {"OMP_NUM_THREADS": str(CORES), "MOXIE_NUM_THREADS": str(CORES)}

TURN_SECONDS = 0.2
# Between turns, so that the last contestant's idle threads have stopped spinning.
PAUSE_SECONDS = 0.15


def python(environment: str) -> Path:
    return ROOT / ".deps" / environment / "bin/python"


def command_of(worker: str, environment: str) -> list[str | Path]:
    if environment != "java":
        return [python(environment), "-m", f"benchmarks.{worker}"]
    module = BUILD / "maven/benchmarks"
    classpath = f"{module}/classes:{(module / 'classpath').read_text()}"
    return [*map(str, ACTIVATED), "java", "-cp", classpath, "Worker"]


class Contestant:
    """One engine with one choice of settings, ready to run one case."""

    def __init__(self, worker: str, engine: str, settings: str, *arguments: str | Path) -> None:
        self.engine = engine
        self.settings = settings
        self.title = f"{ENGINES[engine].title} ({settings})"
        self.times: list[float] = []
        self.peak_mib = 0.0
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115, closed by close()
        self._process = subprocess.Popen(
            [*command_of(worker, ENGINES[engine].environment), engine, settings, *arguments],
            env=ENVIRONMENT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )
        ready = self._receive()
        self.version: str = ready["version"]
        self.imports_mib: float = ready["imports_mib"]
        self.first_result_seconds: float = ready.get("first_result_seconds", 0)
        self.flops: float = ready.get("flops", 0)
        self.output = np.array(ready["output"], np.float32)

    def take_turn(self, seconds: float) -> float:
        """Runs whole calls for at least that long, and returns the seconds that each took."""
        print(seconds, file=self._process.stdin, flush=True)
        turn = self._receive()
        self.peak_mib = turn["peak_mib"]
        return float(turn["seconds_per_call"])

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._log.close()

    def _receive(self) -> Any:
        assert self._process.stdout
        if line := self._process.stdout.readline():
            return json.loads(line)
        status = self._process.wait()
        self._log.seek(0)
        raise SystemExit(f"{self._log.read()}{self.title} ended with status {status}.")


def race(contestants: Sequence[Contestant], rounds: int) -> None:
    """Short turns in changing order, so that the machine's slow moments fall on all alike."""
    order = random.Random(0)
    for each in contestants:
        each.take_turn(TURN_SECONDS)
    for _ in range(rounds):
        for each in order.sample(contestants, len(contestants)):
            time.sleep(PAUSE_SECONDS)
            each.times.append(each.take_turn(TURN_SECONDS))
