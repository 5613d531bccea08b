"""Just enough of the C ABI, through ctypes, to predict, differentiate and train.

Few handles are freed: each user of this module is a short process of its own, since one process
cannot hold both MXNet's library and Moxie's.
"""

import ctypes
import os
from collections.abc import Iterable, Mapping, Sequence
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from harness.arrays import Array, Shape

CPU = (1, 0)
NO_GRADIENT, WRITE_GRADIENT = 0, 1
EMPTY_LIST = (c_int64(0), None)
NO_OPTIONS = (c_int64(0), None, None)


def c_array(element: Any, values: Sequence[object]) -> Any:
    return (element * len(values))(*values)


def c_strings(values: Iterable[object]) -> Any:
    return c_array(c_char_p, [str(value).encode() for value in values])


def c_list(handle: c_void_p) -> tuple[c_int64, Any]:
    return c_int64(1), byref(handle)


class Library:
    def __init__(self, path: Path) -> None:
        self.functions = ctypes.CDLL(str(path))
        self.functions.MXGetLastError.restype = c_char_p
        # MXNet registers its oldest operators only when asked for this list.
        self.names("MXListAllOpNames")

    def call(self, name: str, *arguments: object) -> None:
        if getattr(self.functions, name)(*arguments) != 0:
            raise RuntimeError(f"{name}: {self.functions.MXGetLastError().decode()}")

    def create(self, name: str, *arguments: object) -> c_void_p:
        """Calls a function whose last parameter receives a handle."""
        handle = c_void_p()
        self.call(name, *arguments, byref(handle))
        return handle

    def names(self, name: str, *arguments: object) -> list[str]:
        count, names = c_uint(), POINTER(c_char_p)()
        self.call(name, *arguments, byref(count), byref(names))
        return [names[i].decode() for i in range(count.value)]

    def empty(self, shape: Shape) -> c_void_p:
        return self.create("MXNDArrayCreate", c_array(c_uint, shape), len(shape), *CPU, 0)

    def write(self, array: c_void_p, value: Array) -> c_void_p:
        value = np.ascontiguousarray(value, np.float32)
        self.call("MXNDArraySyncCopyFromCPU", array, value.ctypes, c_size_t(value.size))
        return array

    def array(self, value: Array) -> c_void_p:
        return self.write(self.empty(value.shape), value)

    def read(self, array: c_void_p) -> Array:
        rank, extents = c_int(), POINTER(c_int)()
        self.call("MXNDArrayGetShapeEx", array, byref(rank), byref(extents))
        value = np.empty(extents[: rank.value], np.float32)
        self.call("MXNDArraySyncCopyToCPU", array, value.ctypes, c_size_t(value.size))
        return value


class Predictor:
    """The predict API, for a checkpoint of epoch 0 with one input and one output."""

    def __init__(self, library: Library, prefix: Path, shape: Shape) -> None:
        self.library = library
        graph = Path(f"{prefix}-symbol.json").read_bytes()
        weights = Path(f"{prefix}-0000.params").read_bytes()
        inputs = 1, c_strings(["data"]), c_array(c_uint, [0, len(shape)]), c_array(c_uint, shape)
        self.handle = library.create("MXPredCreate", graph, weights, len(weights), *CPU, *inputs)
        extents, rank = POINTER(c_uint)(), c_uint()
        library.call("MXPredGetOutputShape", self.handle, 0, byref(extents), byref(rank))
        self.output_shape = extents[: rank.value]

    def predict(self, data: Array) -> Array:
        output = np.empty(self.output_shape, np.float32)
        self.library.call("MXPredSetInput", self.handle, b"data", data.ctypes, data.size)
        self.library.call("MXPredForward", self.handle)
        self.library.call("MXPredGetOutput", self.handle, 0, output.ctypes, output.size)
        return output


class Executor:
    """A symbol bound to copies of `values`, with a gradient for each argument but the labels."""

    def __init__(self, library: Library, graph: str, values: Mapping[str, Array]) -> None:
        self.library = library
        symbol = library.create("MXSymbolCreateFromJSON", graph.encode())
        arguments = library.names("MXSymbolListArguments", symbol)
        states = library.names("MXSymbolListAuxiliaryStates", symbol)
        self.states = {name: library.array(values[name]) for name in states}
        self.gradients = {
            name: library.array(np.zeros_like(values[name]))
            for name in arguments
            if not name.endswith("label")
        }
        requests = [WRITE_GRADIENT if name in self.gradients else NO_GRADIENT for name in arguments]
        self.handle = library.create(
            "MXExecutorBind",
            symbol,
            *CPU,
            len(arguments),
            c_array(c_void_p, [library.array(values[name]) for name in arguments]),
            c_array(c_void_p, [self.gradients.get(name) for name in arguments]),
            c_array(c_uint, requests),
            len(states),
            c_array(c_void_p, list(self.states.values())),
        )

    def forward(self, is_training: bool) -> list[Array]:
        self.library.call("MXExecutorForward", self.handle, int(is_training))
        count, outputs = c_uint(), POINTER(c_void_p)()
        self.library.call("MXExecutorOutputs", self.handle, byref(count), byref(outputs))
        return [self.library.read(c_void_p(output)) for output in outputs[: count.value]]

    def backward(self, output_gradients: Sequence[Array]) -> None:
        heads = c_array(c_void_p, [self.library.array(value) for value in output_gradients])
        self.library.call("MXExecutorBackward", self.handle, len(heads), heads)


class Module:
    """Moxie's Module, for a classifier's checkpoint of epoch 0."""

    def __init__(
        self,
        library: Library,
        prefix: Path,
        shape: Shape,
        options: Mapping[str, object],
        optimizer: str = "sgd",
    ) -> None:
        self.library = library
        self.data, self.labels = library.empty(shape), library.empty(shape[:1])
        symbol = library.create("MXSymbolCreateFromFile", os.fsencode(f"{prefix}-symbol.json"))
        inputs = c_int64(1), c_strings(["data"]), c_int64(1), c_strings(["softmax_label"])
        self.handle = library.create("MoxieModuleCreate", symbol, *inputs, *EMPTY_LIST, *NO_OPTIONS)
        library.call("MoxieModuleLoadCheckpoint", self.handle, os.fsencode(prefix), c_int64(0), 0)
        pairs = c_int64(len(options)), c_strings(options), c_strings(options.values())
        handle = library.create("MoxieOptimizerCreate", optimizer.encode(), *pairs)
        library.call("MoxieModuleSetOptimizer", self.handle, handle)

    def step(self, data: Array, labels: Array) -> Array:
        self.library.call("MoxieModuleStep", self.handle, *self._batch(data, labels))
        return self._output()

    def step_in_parts(self, data: Array, labels: Array) -> Array:
        self.library.call("MoxieModuleForward", self.handle, *self._batch(data, labels), 1)
        output = self._output()
        self.library.call("MoxieModuleBackward", self.handle, *EMPTY_LIST)
        self.library.call("MoxieModuleUpdate", self.handle)
        return output

    def predict(self, data: Array) -> Array:
        inputs = c_list(self.library.write(self.data, data))
        self.library.call("MoxieModuleForward", self.handle, *inputs, *EMPTY_LIST, 0)
        return self._output()

    def save(self, prefix: Path) -> None:
        self.library.call("MoxieModuleSaveCheckpoint", self.handle, os.fsencode(prefix), c_int64(0))

    def _batch(self, data: Array, labels: Array) -> tuple[object, ...]:
        write = self.library.write
        return *c_list(write(self.data, data)), *c_list(write(self.labels, labels))

    def _output(self) -> Array:
        count, outputs = c_int64(), POINTER(c_void_p)()
        self.library.call("MoxieModuleGetOutputs", self.handle, byref(count), byref(outputs))
        handle = c_void_p(outputs[0])
        output = self.library.read(handle)
        self.library.call("MXNDArrayFree", handle)
        return output
