"""Jobs for Moxie's updaters, metrics and initializers, each for a process of its own."""

from collections.abc import Mapping, Sequence
from ctypes import POINTER, byref, c_char_p, c_double, c_int64, c_void_p

import numpy as np

from harness import MOXIE_LIBRARY
from harness.abi import Library, c_list, c_strings
from harness.arrays import Array

Options = Mapping[str, object]


def _create(library: Library, kind: str, name: str, options: Options) -> c_void_p:
    pairs = c_int64(len(options)), c_strings(options), c_strings(options.values())
    return library.create(f"Moxie{kind}Create", name.encode(), *pairs)


def update(name: str, options: Options, weight: Array, gradients: Sequence[Array]) -> Array:
    """The weight after an update with each gradient."""
    library = Library(MOXIE_LIBRARY)
    updater = library.create("MoxieUpdaterCreate", _create(library, "Optimizer", name, options))
    array = library.array(weight)
    for gradient in gradients:
        operands = array, library.array(gradient)
        library.call("MoxieUpdaterUpdate", updater, c_int64(0), *operands, c_int64(1))
    return library.read(array)


def measure(
    name: str, options: Options, batches: Sequence[tuple[Array, Array]]
) -> tuple[str, float]:
    """The metric's name and value after batches of labels and outputs."""
    library = Library(MOXIE_LIBRARY)
    metric = _create(library, "Metric", name, options)
    for labels, output in batches:
        lists = *c_list(library.array(labels)), *c_list(library.array(output))
        library.call("MoxieMetricUpdate", metric, *lists, c_int64(0))
    count, names, values = c_int64(), POINTER(c_char_p)(), POINTER(c_double)()
    library.call("MoxieMetricGetAll", metric, byref(count), byref(names), byref(values))
    return names[0].decode(), values[0]


def initialize(name: str, options: Options, parameter: str, size: int) -> Array:
    library = Library(MOXIE_LIBRARY)
    array = library.array(np.zeros(size, np.float32))
    initializer = _create(library, "Initializer", name, options)
    library.call("MoxieInitializerApply", initializer, parameter.encode(), array)
    return library.read(array)
