"""As worker.py, for `factorization`. A timed call trains on the whole file, reading included.

Usage: python -m benchmarks.factorization_worker ENGINE SETTINGS FILE WIDTH
"""

import importlib
import itertools
import os
import sys
from typing import Any

import numpy as np

from benchmarks.factorization import BATCH_SIZE, FACTORS, ROWS
from benchmarks.worker import memory_mib, reply, take_turns
from harness import MOXIE_LIBRARY

WEIGHTS = ("w_weight", "v_weight")


def network(sym: Any, width: int, stype: str) -> Any:
    x = sym.var("data", stype="csr")
    w = sym.var("w_weight", shape=(width, 1), stype=stype)
    v = sym.var("v_weight", shape=(width, FACTORS), stype=stype)
    own = sym.dot(sym.square(x), sym._internal._square_sum(v, axis=1, keepdims=True))
    pairs = sym.sum(sym.square(sym.dot(x, v)), axis=1, keepdims=True) - own
    return sym.LogisticRegressionOutput(sym.dot(x, w) + 0.5 * pairs, name="softmax")


def main(engine: str, settings: str, path: str, width: str) -> None:
    if engine == "moxie":
        os.environ["MXNET_LIBRARY_PATH"] = str(MOXIE_LIBRARY.resolve(strict=True))
    mx = importlib.import_module("mxnet")
    version = importlib.import_module(f"benchmarks.engines.{engine}").version()
    imports_mib = memory_mib("VmRSS")

    class Waves(mx.init.Initializer):  # type: ignore[name-defined,misc]
        def _init_weight(self, _name: str, weight: Any) -> None:
            waves = 0.01 * mx.nd.cos(mx.nd.arange(100 * weight.shape[1])).reshape(100, -1)
            weight[:] = waves.tile((weight.shape[0] // 100, 1))

    short, batches = (
        mx.io.LibSVMIter(data_libsvm=file, data_shape=(int(width),), batch_size=BATCH_SIZE)
        for file in (f"{path}.short", path)
    )
    module = mx.mod.Module(network(mx.sym, int(width), "row_sparse"))
    module.bind(batches.provide_data, batches.provide_label)
    module.init_params(Waves())
    store = mx.kv.create("local") if settings.endswith(", store") else None
    module.init_optimizer(store, "adam", {"learning_rate": 0.001})

    def rows_of(batch: Any) -> dict[str, Any]:
        return dict.fromkeys(WEIGHTS, batch.data[0].indices)

    # On several threads, MXNet's reader gives some rows of a long file twice.
    def one_pass(source: Any = batches) -> Any:
        source.reset()
        for batch in itertools.islice(source, ROWS // BATCH_SIZE):
            if store:
                module.prepare(batch, rows_of)
            module.forward_backward(batch)
            module.update()
        mx.nd.waitall()
        return module.get_outputs()[0].asnumpy()

    reply(version=version, imports_mib=imports_mib, output=np.ravel(one_pass(short)).tolist())
    take_turns(one_pass)


if __name__ == "__main__":
    main(*sys.argv[1:])
