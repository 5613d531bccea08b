"""The machine's ceilings, and the costs that are not a network's arithmetic."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks import models
from benchmarks.contestant import ENVIRONMENT, Contestant, python
from benchmarks.plan import CASES, CORES, ENGINES
from harness import MOXIE_LIBRARY
from harness.packages import command_for

TORCH_ADD = """
import timeit, torch
a, b = torch.ones(16), torch.ones(16)
print(timeit.timeit("a + b", globals=globals(), number=200_000) / 200_000)
"""

BIND = """
import sys, time, mxnet as mx
x = mx.sym.var("data")
for _ in range(int(sys.argv[1]) // 5):
    x = x + mx.sym.relu(mx.sym.FullyConnected(x, num_hidden=8))
start = time.perf_counter()
executor = x.simple_bind(mx.cpu(), data=(4, 8))
executor.forward(is_train=True)
executor.backward(executor.outputs)
mx.nd.waitall()
print(time.perf_counter() - start)
"""


def number_from(*command: object, line: str = "", **variables: str) -> float:
    words = [str(word) for word in command]
    output = subprocess.check_output(words, input=line, text=True, env=ENVIRONMENT | variables)
    return float(output)


def medians(rounds: int, **measures: Callable[[], float]) -> dict[str, float]:
    samples = [[measure() for measure in measures.values()] for _ in range(rounds)]
    return dict(zip(measures, np.median(samples, axis=0), strict=True))


def measure(rounds: int) -> tuple[str, float]:
    """Returns a table, and the ceiling in FLOP/s."""
    print("Timing the ceilings and overheads", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(__file__).with_name("probes.cc")
        probes = command_for(source, Path(folder), "-O2", "-march=native")
        prefix = models.write_files(CASES["resnet50-1"], Path(folder), with_onnx=True)

        def probe(name: str) -> Callable[[], float]:
            return lambda: number_from(*probes, CORES, line=name)

        def first_result(engine: str) -> float:
            arguments = engine, ENGINES[engine].inference[0], "resnet50-1", folder, prefix
            with closing(Contestant("worker", *arguments)) as contestant:
                return contestant.first_result_seconds

        def bind(nodes: int) -> float:
            library = os.fspath(MOXIE_LIBRARY)
            return number_from(python("oracle"), "-c", BIND, nodes, MXNET_LIBRARY_PATH=library)

        m = medians(
            min(rounds, 7),
            **{name: probe(name) for name in ("flops", "copy", "chain", "add")},
            torch_add=lambda: number_from(python("peers"), "-c", TORCH_ADD),
            start=lambda: first_result("moxie"),
            onnx_start=lambda: first_result("onnxruntime"),
            small=lambda: bind(1000),
            large=lambda: bind(10000),
        )
    rows = [
        (
            "Eager add of 16 floats",
            f"{1e6 * m['add']:.2f} µs",
            f"PyTorch from Python, {1e6 * m['torch_add']:.2f} µs",
            m["add"] / m["torch_add"],
        ),
        (
            "8 elementwise operators on 64 MB, compiled",
            f"{m['chain'] / 1e9:.1f} GB/s",
            f"`memcpy`, {m['copy'] / 1e9:.1f} GB/s",
            m["chain"] / m["copy"],
        ),
        (
            "ResNet-50, from its files to a first result",
            f"{1e3 * m['start']:.0f} ms",
            f"ONNX Runtime, {1e3 * m['onnx_start']:.0f} ms",
            m["start"] / m["onnx_start"],
        ),
        (
            "Binding 10,000 nodes, and a first step",
            f"{1e3 * m['large']:.0f} ms",
            f"1,000 nodes, {1e3 * m['small']:.0f} ms",
            m["large"] / m["small"],
        ),
    ]
    lines = [
        "### Ceilings and overheads",
        "",
        f"The cores do {m['flops'] / 1e9:.0f} GFLOP/s of multiply-adds from registers.",
        "",
        "| What | Moxie | Against | Ratio |",
        "|---|--:|---|--:|",
        *(f"| {what} | {ours} | {other} | {ratio:.2f} |" for what, ours, other, ratio in rows),
    ]
    return "\n".join(lines), m["flops"]
