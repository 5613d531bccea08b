"""Times Moxie and its peers, each in its own process, and prints the results as Markdown."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from benchmarks import input_pipeline, report
from benchmarks.contestant import Contestant, python, race
from benchmarks.plan import CASES, ENGINES, INPUT_CASES, Case
from harness import networks
from harness.arrays import assert_close, labelled_batches


def write_files(case: Case, engines: Sequence[str], folder: Path) -> Path:
    """Converts the network here, so that no contestant's memory counts it. Returns its prefix."""
    data, labels = zip(*labelled_batches(case.shape, 16 if case.trains else 1), strict=True)
    np.save(folder / "data.npy", data)
    np.save(folder / "labels.npy", labels)
    np.savetxt(folder / "shape.txt", case.shape, fmt="%d")
    if case.network in networks.ZOO:
        source = networks.export_from_zoo(case.network)
    else:
        symbol = {"lenet": networks.lenet, "mlp": networks.mlp}[case.network]()
        source = networks.save_seeded(symbol, case.shape, folder / case.network, gain=0.7)

    prefix = folder / "model"
    for suffix in ("-symbol.json", "-0000.params"):
        Path(f"{prefix}{suffix}").symlink_to(f"{source}{suffix}")
    parameters = networks.load_parameters(Path(f"{prefix}-0000.params"))
    np.savez(prefix, **{name.split(":")[1]: value for name, value in parameters.items()})
    if any(engine.startswith("onnxruntime") for engine in engines) and not case.trains:
        command = ["-m", "benchmarks.write_onnx", str(prefix), *map(str, case.shape)]
        subprocess.run([python("peers"), *command], check=True)
    return prefix


def measure(name: str, engines: Sequence[str], rounds: int) -> str:
    case = CASES[name]
    engines = [engine for engine in engines if engine in case.engines]
    print(f"Timing {case.title}", file=sys.stderr)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        prefix = write_files(case, engines, folder)
        contestants = [
            stack.enter_context(
                closing(Contestant("worker", engine, settings, name, folder, prefix))
            )
            for engine in engines
            for settings in (ENGINES[engine].training if case.trains else ENGINES[engine].inference)
        ]
        for each in contestants[1:]:
            what = f"The output of {each.title}, against that of {contestants[0].title},"
            assert_close(what, each.output, contestants[0].output, 1e-3 if case.trains else 1e-4)
        race(contestants, rounds)
        return report.table(case.title, contestants, case.shape[0])


def main() -> None:
    parser = argparse.ArgumentParser("make bench BENCH_FLAGS=", description=__doc__)
    cases = [*CASES, *INPUT_CASES]
    parser.add_argument("--cases", nargs="+", choices=cases, default=cases)
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    parser.add_argument("--rounds", type=int, default=15, help="default: %(default)s")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")

    print(report.heading(options.rounds), flush=True)
    for name in options.cases:
        run = input_pipeline.measure if name in INPUT_CASES else measure
        print(f"\n{run(name, options.engines, options.rounds)}", flush=True)


if __name__ == "__main__":
    main()
