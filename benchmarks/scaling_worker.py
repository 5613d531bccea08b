"""One of the two workers of `scaling`. Takes a folder and a number of rounds."""

import json
import random
import sys
import time
from pathlib import Path

import numpy as np

from harness import MOXIE_LIBRARY
from harness.abi import Library, Module
from harness.jobs import Store

STEPS_IN_TURN = 4


def main() -> None:
    folder, rounds = Path(sys.argv[1]), int(sys.argv[2])
    data, labels = np.load(folder / "data.npy"), np.load(folder / "labels.npy")
    library = Library(MOXIE_LIBRARY)
    store = Store(library, "dist_sync")
    options = {"learning_rate": 0.01, "momentum": 0.9}
    own, shared = (Module(library, folder / "model", data.shape[1:], options) for _ in range(2))
    library.call("MoxieModuleSetKVStore", shared.handle, store.handle)
    modules = {"alone": own if store.rank == 0 else None, "apart": own, "together": shared}

    times: dict[str, list[float]] = {name: [] for name in modules}
    order = random.Random(0)
    for _ in range(rounds + 1):
        for name in order.sample(list(modules), len(modules)):
            store.barrier()
            for step in range(STEPS_IN_TURN):
                start = time.perf_counter()
                if module := modules[name]:
                    module.step(data[step % len(data)], labels[step % len(data)])
                times[name].append(time.perf_counter() - start)
    warm = {name: each[STEPS_IN_TURN:] for name, each in times.items()}
    (folder / f"times-{store.rank}.json").write_text(json.dumps(warm))


if __name__ == "__main__":
    main()
