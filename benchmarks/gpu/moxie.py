"""Moxie, through its C ABI."""

import os
from ctypes import POINTER, byref, c_char_p, c_int64, c_uint, c_uint64, c_void_p
from pathlib import Path

import numpy as np

from benchmarks.gpu.cases import LEARNING_RATE, MOMENTUM, Case, Runner
from harness import MOXIE_LIBRARY
from harness.abi import EMPTY_LIST, Library, c_array, c_list, c_strings
from harness.arrays import Array


def pairs(**options: object) -> tuple[object, ...]:
    return c_int64(len(options)), c_strings(options), c_strings(options.values())


def prepare(case: Case, folder: Path, on_gpu: bool, settings: str) -> Runner:
    library = Library(MOXIE_LIBRARY)
    symbol = library.create("MXSymbolCreateFromFile", os.fsencode(folder / "symbol.json"))
    names = c_int64(1), c_strings(["data"]), c_int64(1), c_strings(["softmax_label"])
    options = pairs(device="gpu(0)" if on_gpu else "cpu(0)", precision=case.precision)
    module = library.create("MoxieModuleCreate", symbol, *names, *EMPTY_LIST, *options)
    parameters = np.load(folder / "parameters.npz")
    arrays = c_array(c_void_p, [library.array(value) for value in parameters.values()])
    count = c_int64(len(arrays))
    library.call("MoxieModuleSetParameters", module, count, c_strings(parameters), arrays, 0)

    def on_device(value: Array) -> tuple[object, ...]:
        shape = c_array(c_uint, value.shape)
        array = library.create("MXNDArrayCreate", shape, value.ndim, 2 if on_gpu else 1, 0, 0)
        return c_list(library.write(array, value))

    batch = np.load(folder / "batch.npz")
    data = on_device(batch["data"])
    if case.trains:
        rescale = 1 / len(batch["labels"])
        sgd = pairs(learning_rate=LEARNING_RATE, momentum=MOMENTUM, rescale_grad=rescale)
        optimizer = library.create("MoxieOptimizerCreate", b"sgd", *sgd)
        library.call("MoxieModuleSetOptimizer", module, optimizer)
        function, arguments = "MoxieModuleStep", (*data, *on_device(batch["labels"]))
    else:
        function, arguments = "MoxieModuleForward", (*data, *EMPTY_LIST, 0)

    def probabilities() -> Array:
        outputs = POINTER(c_void_p)()
        library.call("MoxieModuleGetOutputs", module, byref(c_int64()), byref(outputs))
        return library.read(c_void_p(outputs[0]))

    def used_bytes() -> int:
        free, total = c_uint64(), c_uint64()
        library.call("MXGetGPUMemoryInformation64", 0, byref(free), byref(total))
        return total.value - free.value

    version = c_char_p()
    library.call("MoxieGetVersion", byref(version))
    return Runner(
        f"Moxie {(version.value or b'').decode()}",
        lambda: library.call(function, module, *arguments),
        lambda: library.call("MXNDArrayWaitAll"),
        probabilities,
        used_bytes,
    )
