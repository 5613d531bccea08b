"""One engine on one case, alone on the card. Prints its results as JSON."""

import importlib
import json
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.gpu.cases import CASES, CHECKED_ROWS

ROUNDS = 7
ROUND_SECONDS = 0.5


def main(engine: str, settings: str, name: str, folder: str, device: str) -> None:
    on_gpu = device == "gpu"
    module = importlib.import_module(f"benchmarks.gpu.{engine}")
    runner = module.prepare(CASES[name], Path(folder), on_gpu, settings)

    def seconds_per_run(runs: int) -> float:
        start = time.perf_counter()
        for _ in range(runs):
            runner.queue()
        runner.wait()
        return (time.perf_counter() - start) / runs

    # The second output of a training shows its first update.
    seconds_per_run(2)
    output = runner.probabilities()[:CHECKED_ROWS]
    result = {"version": runner.version, "output": output.tolist()}
    if on_gpu:
        seconds_per_run(10)
        runs = max(3, int(ROUND_SECONDS / seconds_per_run(3)))
        result["seconds"] = np.median([seconds_per_run(runs) for _ in range(ROUNDS)])
        result["mib"] = runner.used_bytes() / 2**20
    print(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
