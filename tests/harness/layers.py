"""Jobs for Moxie's layers, each for a process of its own."""

import os
from collections.abc import Mapping, Sequence
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_uint, c_void_p
from pathlib import Path
from typing import Any

from harness import MOXIE_LIBRARY
from harness.abi import WRITE_GRADIENT, Library, c_array, c_strings
from harness.arrays import Array

# The name of one of Gluon's classes, and its options.
Recipe = tuple[str, Mapping[str, object]]
# That, and perhaps its children.
Tree = Recipe | tuple[str, Mapping[str, object], Sequence[Recipe]]


def create(library: Library, kind: str, recipe: Recipe) -> c_void_p:
    name, options = recipe
    pairs = c_int64(len(options)), c_strings(options), c_strings(options.values())
    return library.create(f"Moxie{kind}Create", name.encode(), *pairs)


class Layer:
    def __init__(self, library: Library, handle: c_void_p) -> None:
        self.library = library
        self.handle = handle

    @staticmethod
    def of(
        library: Library, name: str, options: Mapping[str, object], children: Sequence[Tree] = ()
    ) -> "Layer":
        layer = Layer(library, create(library, "Layer", (name, options)))
        for child in children:
            layer.call("AddChild", None, Layer.of(library, *child).handle)
        return layer

    def call(self, name: str, *arguments: object) -> None:
        self.library.call(f"MoxieLayer{name}", self.handle, *arguments)

    def parameters(self) -> tuple[c_int64, Any, Any]:
        count, names, handles = c_int64(), POINTER(c_char_p)(), POINTER(c_void_p)()
        self.call("GetParameters", byref(count), byref(names), byref(handles))
        return count, names, handles

    def forward(self, inputs: Sequence[c_void_p], is_training: bool = False) -> list[c_void_p]:
        for mode in ("Recording", "Training"):
            self.library.call(f"MXAutogradSetIs{mode}", int(is_training), byref(c_int()))
        count, outputs = c_int64(), POINTER(c_void_p)()
        given = c_int64(len(inputs)), c_array(c_void_p, inputs)
        self.call("Forward", *given, byref(count), byref(outputs))
        return [c_void_p(output) for output in outputs[: count.value]]


def exercise(
    recipes: Sequence[Tree],
    is_compiled: bool,
    folder: Path,
    inputs: Sequence[Array],
    heads: Sequence[Array],
    optimizer: Recipe,
    steps: int,
) -> dict[str, Array]:
    """Trains from start.params, and leaves end.params and an export. Results are by description."""
    library = Library(MOXIE_LIBRARY)
    net = Layer.of(library, "Sequential", {}, recipes)
    net.call("SetCompiled", int(is_compiled))
    arrays = [library.array(value) for value in inputs]
    # Loading then checks the inferred shapes.
    net.call("Initialize", None, c_int64(0), None, None)
    net.forward(arrays)
    net.call("LoadParameters", os.fsencode(folder / "start.params"), 0)

    gradient = library.array(inputs[0] * 0)
    request = c_uint(WRITE_GRADIENT)
    library.call("MXAutogradMarkVariables", 1, byref(arrays[0]), byref(request), byref(gradient))
    rule = create(library, "Optimizer", optimizer)
    parameters = net.parameters()
    trainer = library.create("MoxieTrainerCreate", rule, *parameters) if parameters[0] else None
    head_arrays = c_array(c_void_p, [library.array(head) for head in heads])
    results: dict[str, Array] = {}
    for step in range(steps):
        outputs = net.forward(arrays, is_training=True)
        results |= {f"output {i} of step {step}": library.read(y) for i, y in enumerate(outputs)}
        library.call("MXAutogradBackward", len(heads), c_array(c_void_p, outputs), head_arrays, 0)
        results[f"input gradient of step {step}"] = library.read(gradient)
        if trainer:
            library.call("MoxieTrainerStep", trainer, c_int64(len(inputs[0])), 0)
    results["prediction"] = library.read(net.forward(arrays)[0])
    net.call("SaveParameters", os.fsencode(folder / "end.params"))
    net.call("Export", c_int64(len(inputs)), os.fsencode(folder / "moxie"), c_int64(0))
    return results


def run_cast(recipes: Sequence[Tree], folder: Path, data: Array, dtype: str) -> None:
    """Compiles with start.params, casts, and leaves end.params and prediction.nd."""
    library = Library(MOXIE_LIBRARY)
    net = Layer.of(library, "Sequential", {}, recipes)
    net.call("SetCompiled", 1)
    net.call("LoadParameters", os.fsencode(folder / "start.params"), 0)
    net.forward([library.array(data)])
    net.call("Cast", dtype.encode())
    net.call("SaveParameters", os.fsencode(folder / "end.params"))
    (output,) = net.forward([library.array(data)])
    library.call("MXNDArraySave", os.fsencode(folder / "prediction.nd"), 1, byref(output), None)


def run_export(prefix: Path, data: Array, saved: Path) -> Array:
    """Imports a checkpoint of epoch 0 as a layer, predicts, and saves the layer's parameters."""
    library = Library(MOXIE_LIBRARY)
    symbol = library.create("MXSymbolCreateFromFile", os.fsencode(f"{prefix}-symbol.json"))
    handle = library.create("MoxieLayerCreateFromSymbol", symbol, c_int64(1), c_strings(["data"]))
    net = Layer(library, handle)
    net.call("LoadParameters", os.fsencode(f"{prefix}-0000.params"), 0)
    net.call("SaveParameters", os.fsencode(saved))
    return library.read(net.forward([library.array(data)])[0])
