"""As worker.py, for a case of input. A timed call is a whole pass, so nothing is read ahead of it.

Usage: python -m benchmarks.input_worker ENGINE SETTINGS CASE FOLDER
"""

import importlib
import os
import sys
from pathlib import Path

import numpy as np

from benchmarks.plan import INPUT_CASES
from benchmarks.worker import memory_mib, reply, take_turns
from harness import MOXIE_LIBRARY


def main(engine: str, settings: str, case_name: str, folder: str) -> None:
    case = INPUT_CASES[case_name]
    if engine == "moxie":
        os.environ["MXNET_LIBRARY_PATH"] = str(MOXIE_LIBRARY.resolve(strict=True))
    module = "pytorch_input" if engine == "pytorch" else "mxnet_input"
    loaders = importlib.import_module(f"benchmarks.engines.{module}")
    version = importlib.import_module(f"benchmarks.engines.{engine}").version()
    imports_mib = memory_mib("VmRSS")
    one_pass = loaders.prepare(case, Path(folder), settings)

    means = []
    for batch in one_pass():
        values = loaders.to_numpy(batch)
        assert (values.shape, values.dtype) == (case.batch_shape, np.float32)
        means.append(values.reshape(*values.shape[:2], -1).mean(axis=(0, 2)))
    output = [len(means) * case.batch_shape[0], *np.mean(means, axis=0).tolist()]
    reply(version=version, imports_mib=imports_mib, output=output)
    take_turns(lambda: sum(1 for _ in one_pass()))


if __name__ == "__main__":
    main(*sys.argv[1:])
