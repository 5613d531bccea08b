"""Times two workers of one core each against one, and keeps what `projection` needs."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import models
from benchmarks.contestant import ENVIRONMENT
from benchmarks.plan import CASES
from benchmarks.projection import MEASUREMENTS
from harness import jobs, networks

CASE = CASES["resnet20-train"]
ROWS = {
    "alone": ("One", 1),
    "apart": ("Two, each with a model of its own", 2),
    "together": ("Two, with `dist_sync`", 2),
}


def measure(rounds: int) -> str:
    print("Timing two workers against one", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        prefix = models.write_files(CASE, Path(folder), with_onnx=False)
        worker = [sys.executable, "-m", "benchmarks.scaling_worker", folder, str(rounds)]
        subprocess.run(
            [str(jobs.MPIEXEC), "-n", "2", "-bind-to", "hwthread", *worker],
            env=ENVIRONMENT | jobs.ENVIRONMENT | {"MPIEXEC_TIMEOUT": "3600"},
            check=True,
        )
        both = [json.loads(Path(folder, f"times-{rank}.json").read_text()) for rank in (0, 1)]
        # A step is over when the slower worker's is.
        times = {name: np.maximum(both[0][name], both[1][name]) for name in ROWS}
        parameters = networks.load_parameters(Path(f"{prefix}-0000.params"))

    measured = {
        "title": CASE.title,
        "seconds": np.median(times["alone"]),
        "deviation": np.std(times["alone"]),
        "bytes": sum(value.nbytes for name, value in parameters.items() if name.startswith("arg:")),
    }
    MEASUREMENTS.write_text(json.dumps(measured))
    lines = [
        f"### {CASE.title}, in workers of one core",
        "",
        "| Workers | ms per step | Images/s | Of one worker's rate, for each |",
        "|---|--:|--:|--:|",
    ]
    for name, (title, workers) in ROWS.items():
        low, median, high = np.percentile(times[name], [25, 50, 75])
        lines.append(
            f"| {title} | {1e3 * median:.1f} ({1e3 * low:.1f} to {1e3 * high:.1f}) "
            f"| {workers * CASE.shape[0] / median:,.1f} | {measured['seconds'] / median:.0%} |"
        )
    return "\n".join(lines)
