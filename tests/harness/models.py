"""Whole models through the C ABI, with arrays of any dtype and any number of inputs."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from harness.abi import CPU, EMPTY_LIST, NO_GRADIENT, WRITE_GRADIENT, Library, c_array, c_strings
from harness.arrays import Shape

Tensor = NDArray[Any]
Tensors = Mapping[str, Tensor]

# NumPy knows bfloat16 once ml_dtypes has been imported.
DTYPES = dict(
    enumerate(["float32", "float64", "float16", "uint8", "int32", "int8", "int64", "bool"])
)
DTYPES[12] = "bfloat16"
CODES = {name: code for code, name in DTYPES.items()}


def to_handle(library: Library, value: Tensor) -> c_void_p:
    value = np.asarray(value, order="C")
    shape = c_array(c_uint, value.shape), value.ndim
    handle = library.create("MXNDArrayCreateEx", *shape, *CPU, 0, CODES[value.dtype.name])
    library.call("MXNDArraySyncCopyFromCPU", handle, value.ctypes, c_size_t(value.size))
    return handle


def from_handle(library: Library, handle: c_void_p) -> Tensor:
    code = c_int()
    library.call("MXNDArrayGetDType", handle, byref(code))
    value = np.empty(library.shape(handle), DTYPES[code.value])
    library.call("MXNDArraySyncCopyToCPU", handle, value.ctypes, c_size_t(value.size))
    return value


def c_handles(handles: Sequence[c_void_p]) -> tuple[object, ...]:
    return c_int64(len(handles)), c_array(c_void_p, handles)


def c_options(options: Mapping[str, object]) -> tuple[object, ...]:
    return c_int64(len(options)), c_strings(options), c_strings(options.values())


def c_named(arrays: Mapping[str, c_void_p]) -> tuple[object, ...]:
    return c_int64(len(arrays)), c_strings(arrays), c_array(c_void_p, list(arrays.values()))


def c_shapes(shapes: Mapping[str, Shape]) -> tuple[object, ...]:
    ranks = c_array(c_int, [len(shape) for shape in shapes.values()])
    extents = c_array(POINTER(c_int64), [c_array(c_int64, shape) for shape in shapes.values()])
    return c_int64(len(shapes)), c_strings(shapes), ranks, extents


def load_arrays(library: Library, path: Path) -> dict[str, c_void_p]:
    count, arrays = c_uint(), POINTER(c_void_p)()
    names = library.names("MXNDArrayLoad", os.fsencode(path), byref(count), byref(arrays))
    return {name: c_void_p(arrays[i]) for i, name in enumerate(names)}


def save_arrays(library: Library, path: Path, arrays: Mapping[str, c_void_p]) -> None:
    _, names, handles = c_named(arrays)
    library.call("MXNDArraySave", os.fsencode(path), len(arrays), handles, names)


class Model:
    def __init__(self, library: Library, symbol: c_void_p, arrays: Mapping[str, c_void_p]) -> None:
        self.library = library
        self.symbol = symbol
        self.parameters = {
            name.removeprefix("arg:").removeprefix("aux:"): array for name, array in arrays.items()
        }

    @classmethod
    def load(cls, library: Library, prefix: Path, epoch: int = 0) -> Self:
        symbol = library.create("MXSymbolCreateFromFile", os.fsencode(f"{prefix}-symbol.json"))
        return cls(library, symbol, load_arrays(library, Path(f"{prefix}-{epoch:04}.params")))

    @classmethod
    def returned_by(cls, library: Library, function: str, *arguments: object) -> Self:
        results = symbol, count, names, arrays = (
            c_void_p(),
            c_int64(),
            POINTER(c_char_p)(),
            POINTER(c_void_p)(),
        )
        library.call(function, *arguments, *map(byref, results))
        return cls(
            library, symbol, {names[i].decode(): c_void_p(arrays[i]) for i in range(count.value)}
        )

    @classmethod
    def from_onnx(cls, library: Library, path: Path) -> Self:
        return cls.returned_by(library, "MoxieOnnxImport", os.fsencode(path))

    def to_onnx(self, path: Path, shapes: Mapping[str, Shape]) -> None:
        model = self.symbol, *c_named(self.parameters)
        self.library.call("MoxieOnnxExport", os.fsencode(path), *model, *c_shapes(shapes), None)

    def save(self, prefix: Path) -> None:
        place = os.fsencode(prefix), c_int64(0)
        self.library.call("MoxieCheckpointSave", *place, self.symbol, *c_named(self.parameters))

    def arguments(self) -> list[str]:
        return self.library.names("MXSymbolListArguments", self.symbol)

    def operators(self) -> list[str]:
        """Those of ONNX go by their own names, after "onnx."."""
        text = c_char_p()
        self.library.call("MXSymbolSaveToJSON", self.symbol, byref(text))
        nodes = [node for node in json.loads(text.value or b"")["nodes"] if node["op"] != "null"]
        return [f"onnx.{x['attrs']['type']}" if x["op"] == "_onnx" else x["op"] for x in nodes]

    def bind(self, inputs: Tensors, gradients: Mapping[str, c_void_p]) -> c_void_p:
        library = self.library
        arrays = self.parameters | {name: to_handle(library, x) for name, x in inputs.items()}
        arguments = self.arguments()
        states = library.names("MXSymbolListAuxiliaryStates", self.symbol)
        return library.create(
            "MXExecutorBind",
            self.symbol,
            *CPU,
            len(arguments),
            c_array(c_void_p, [arrays[name] for name in arguments]),
            c_array(c_void_p, [gradients.get(name) for name in arguments]),
            c_array(c_uint, [WRITE_GRADIENT if x in gradients else NO_GRADIENT for x in arguments]),
            len(states),
            c_array(c_void_p, [arrays[name] for name in states]),
        )

    def run(self, inputs: Tensors) -> list[Tensor]:
        executor = self.bind(inputs, {})
        self.library.call("MXExecutorForward", executor, 0)
        count, outputs = c_uint(), POINTER(c_void_p)()
        self.library.call("MXExecutorOutputs", executor, byref(count), byref(outputs))
        return [from_handle(self.library, c_void_p(x)) for x in outputs[: count.value]]

    def gradients(self, inputs: Tensors, heads: Sequence[Tensor]) -> dict[str, Tensor]:
        """Of all the arguments among the parameters."""
        library = self.library
        gradients = {
            name: to_handle(library, np.zeros_like(from_handle(library, self.parameters[name])))
            for name in self.arguments()
            if name in self.parameters
        }
        executor = self.bind(inputs, gradients)
        library.call("MXExecutorForward", executor, 1)
        handles = c_array(c_void_p, [to_handle(library, head) for head in heads])
        library.call("MXExecutorBackward", executor, len(heads), handles)
        return {name: from_handle(library, handle) for name, handle in gradients.items()}

    def trainer(
        self, data: str, precision: str, sgd: Mapping[str, object]
    ) -> Callable[[Tensor, Tensor], Tensor]:
        """Puts a softmax loss on the model. Each call is a step, and gives the probabilities."""
        library = self.library
        creator = library.create("NNGetOpHandle", b"SoftmaxOutput")
        loss = library.create("MXSymbolCreateAtomicSymbol", creator, 0, None, None)
        library.call("MXSymbolCompose", loss, b"softmax", 1, None, byref(self.symbol))
        session = Session(
            Model(library, loss, self.parameters), [data], precision, ["softmax_label"]
        )
        optimizer = library.create("MoxieOptimizerCreate", b"sgd", *c_options(sgd))
        library.call("MoxieModuleSetOptimizer", session.handle, optimizer)
        return session.step


class Session:
    """A model in a Module, which compiles it once for each shape."""

    def __init__(
        self,
        model: Model,
        inputs: Sequence[str],
        precision: str = "float32",
        labels: Sequence[str] = (),
    ) -> None:
        self.library = library = model.library
        names = c_int64(len(inputs)), c_strings(inputs), c_int64(len(labels)), c_strings(labels)
        options = c_options({"precision": precision})
        self.handle = library.create(
            "MoxieModuleCreate", model.symbol, *names, *EMPTY_LIST, *options
        )
        library.call("MoxieModuleSetParameters", self.handle, *c_named(model.parameters), 0)

    def run(self, *inputs: Tensor) -> list[Tensor]:
        data = [to_handle(self.library, value) for value in inputs]
        self.library.call("MoxieModuleForward", self.handle, *c_handles(data), *EMPTY_LIST, 0)
        return self._outputs(data)

    def step(self, data: Tensor, labels: Tensor) -> Tensor:
        batch = [to_handle(self.library, value) for value in (data, labels)]
        self.library.call(
            "MoxieModuleStep", self.handle, *c_handles(batch[:1]), *c_handles(batch[1:])
        )
        return self._outputs(batch)[0]

    def _outputs(self, used: list[c_void_p]) -> list[Tensor]:
        count, outputs = c_int64(), POINTER(c_void_p)()
        self.library.call("MoxieModuleGetOutputs", self.handle, byref(count), byref(outputs))
        handles = [c_void_p(output) for output in outputs[: count.value]]
        results = [from_handle(self.library, handle) for handle in handles]
        for handle in used + handles:
            self.library.call("MXNDArrayFree", handle)
        return results

    def quantized(self, *data: Tensor, **options: object) -> Model:
        """It calibrates on one batch."""
        arrays = c_handles([to_handle(self.library, value) for value in data])
        size = c_options({"batch_size": len(data[0])})
        iterator = self.library.create("MoxieArrayIteratorCreate", *arrays, *EMPTY_LIST, *size)
        arguments = self.handle, iterator, *c_options(options)
        return Model.returned_by(self.library, "MoxieModuleQuantize", *arguments)
