"""Times Moxie and PyTorch on gpu(0), each in its own process, and prints a table in Markdown."""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from benchmarks.gpu.cases import CASES
from benchmarks.gpu.networks import write_files

CONTESTANTS = [("moxie", ""), ("pytorch", "eager"), ("pytorch", "compiled")]
# Of log probabilities, as a share of their spread.
TOLERANCES = {"float32": 0.01, "float16": 0.02, "bfloat16": 0.1}


def measure(name: str, rehearsal: bool) -> None:
    case = CASES[name]
    if rehearsal and case.network == "resnet50":
        case = replace(case, shape=(min(case.shape[0], 16), 3, 64, 64))
    with tempfile.TemporaryDirectory() as folder:
        write_files(case, Path(folder))
        worker = sys.executable, "-m", "benchmarks.gpu.worker"
        place = name, folder, "cpu" if rehearsal else "gpu"
        results = [
            json.loads(subprocess.check_output([*worker, *contestant, *place]))
            for contestant in CONTESTANTS[: 2 if rehearsal else None]
        ]
    ours, theirs = (np.log(result["output"]) for result in results[:2])
    distance = np.abs(ours - theirs).max() / np.ptp(theirs)
    if not distance <= TOLERANCES[case.precision]:
        raise SystemExit(f"{case.title}: the outputs differ by {distance:.3g} of their spread.")
    print(f"\n### {case.title}\n\nThe outputs agree within {distance:.2g} of their spread.\n")
    if rehearsal:
        return
    print(f"| On {torch.cuda.get_device_name()} | ms | Moxie's speed | MiB |\n|---|--:|--:|--:|")
    for result in results:
        seconds, speed = result["seconds"], result["seconds"] / results[0]["seconds"]
        print(
            f"| {result['version']} | {1e3 * seconds:.3f} | {speed:.2f}x | {result['mib']:,.0f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument(
        "--rehearsal", action="store_true", help="only compare outputs, on the CPU and small images"
    )
    options = parser.parse_args()
    for name in options.cases:
        measure(name, options.rehearsal)


if __name__ == "__main__":
    main()
