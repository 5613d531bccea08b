"""One contestant's process. It prints a line of JSON when ready, and one for each turn.

Usage: python -m benchmarks.worker ENGINE SETTINGS CASE FOLDER PREFIX
Each line of input asks for a turn of that many seconds.
"""

import importlib
import itertools
import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.plan import CASES


def memory_mib(field: str) -> float:
    (kib,) = re.findall(rf"^{field}:\s*(\d+)", Path("/proc/self/status").read_text(), re.MULTILINE)
    return int(kib) / 1024


def reply(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def take_turns(call: Callable[[], object]) -> None:
    for line in sys.stdin:
        calls, elapsed, start = 0, 0.0, time.perf_counter()
        while elapsed < float(line):
            call()
            calls += 1
            elapsed = time.perf_counter() - start
        reply(seconds_per_call=elapsed / calls, peak_mib=memory_mib("VmHWM"))


def main(engine_name: str, settings: str, case_name: str, folder: str, prefix: str) -> None:
    case = CASES[case_name]
    engine = importlib.import_module(f"benchmarks.engines.{engine_name}")
    imports_mib = memory_mib("VmRSS")
    data, labels = (np.load(Path(folder, f"{name}.npy")) for name in ("data", "labels"))
    batches = itertools.cycle(zip(data, labels, strict=True))

    start = time.perf_counter()
    run = engine.prepare(case, Path(prefix), settings)
    output = np.concatenate([run(*next(batches)).copy() for _ in case.tolerances])
    reply(
        first_result_seconds=time.perf_counter() - start,
        flops=engine.flops(case, Path(prefix)) if engine_name == "moxie" else 0,
        version=engine.version(),
        imports_mib=imports_mib,
        output=output.tolist(),
    )
    take_turns(lambda: run(*next(batches)))


if __name__ == "__main__":
    main(*sys.argv[1:])
