"""Just enough of the C ABI, through ctypes, to predict, differentiate and train.

Few handles are freed: each user of this module is a short process of its own, since one process
cannot hold both MXNet's library and Moxie's.
"""

import ctypes
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from ctypes import (
    POINTER,
    byref,
    c_char,
    c_char_p,
    c_int,
    c_int64,
    c_size_t,
    c_uint,
    c_void_p,
    pointer,
)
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


def c_data(shape: Shape) -> tuple[object, ...]:
    """A list of one input, as moxie.h takes it."""
    extents = c_array(c_int64, shape)
    return c_int64(1), c_strings(["data"]), c_array(c_int, [len(shape)]), byref(pointer(extents))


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

    def shape(self, array: c_void_p) -> list[int]:
        rank, extents = c_int(), POINTER(c_int)()
        self.call("MXNDArrayGetShapeEx", array, byref(rank), byref(extents))
        return extents[: rank.value]

    def read(self, array: c_void_p) -> Array:
        value = np.empty(self.shape(array), np.float32)
        self.call("MXNDArraySyncCopyToCPU", array, value.ctypes, c_size_t(value.size))
        return value


class Predictor:
    """The predict API, for a checkpoint of epoch 0 with one input and one output."""

    def __init__(self, library: Library, prefix: Path, shape: Shape) -> None:
        self.library = library
        checkpoint = os.fsencode(prefix), c_int64(0)
        self.handle = library.create("MoxiePredictorLoad", *checkpoint, *CPU, *c_data(shape), None)
        extents, rank = POINTER(c_uint)(), c_uint()
        library.call("MXPredGetOutputShape", self.handle, 0, byref(extents), byref(rank))
        self.output = np.empty(extents[: rank.value], np.float32)
        self.output_buffer = self.output.ctypes.data_as(c_void_p), self.output.size

    def predict(self, data: Array) -> Array:
        """The next call overwrites the result. Python's share of the time is kept small."""
        c = self.library.functions
        if (
            c.MXPredSetInput(self.handle, b"data", byref(c_char.from_buffer(data.data)), data.size)
            or c.MXPredForward(self.handle)
            or c.MXPredGetOutput(self.handle, 0, *self.output_buffer)
        ):
            raise RuntimeError(c.MXGetLastError().decode())
        return self.output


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
        rows: int | None = None,
    ) -> None:
        """Given `rows`, outputs are matrices that are cut to so many."""
        self.library = library
        self.rows = rows
        self.data = library.empty(shape)
        self.labels: c_void_p | None = None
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
        self.labels = self.labels or self.library.empty(labels.shape)
        return *c_list(write(self.data, data)), *c_list(write(self.labels, labels))

    def _output(self) -> Array:
        count, outputs = c_int64(), POINTER(c_void_p)()
        self.library.call("MoxieModuleGetOutputs", self.handle, byref(count), byref(outputs))
        handle = c_void_p(outputs[0])
        handles = [handle]
        *leading, columns = self.library.shape(handle)
        if self.rows and math.prod(leading) > self.rows:
            shape = c_array(c_int, [self.rows, columns])
            handles.append(self.library.create("MXNDArrayReshape", handle, 2, shape))
        output = self.library.read(handles[-1])
        for each in handles:
            self.library.call("MXNDArrayFree", each)
        return output
