"""Runs in a process of its own, on either library, and reports what the operators do."""

import contextlib
import ctypes
import sys
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection
from typing import Any

import mxnet as mx
import numpy as np
from mxnet.base import _LIB, check_call

from operators import custom_operator
from operators.case import Case, Variation, head_gradient
from operators.draw import Array
from operators.results import Description, Refusal, Results


def handle_of(operator: str) -> ctypes.c_void_p:
    handle = ctypes.c_void_p()
    check_call(_LIB.NNGetOpHandle(operator.encode(), ctypes.byref(handle)))
    return handle


def describe(operator: str) -> Description:
    name, doc, count_key, returns = (ctypes.c_char_p() for _ in range(4))
    names, types, docs = (ctypes.POINTER(ctypes.c_char_p)() for _ in range(3))
    count = ctypes.c_uint()
    fields = (name, doc, count, names, types, docs, count_key, returns)
    check_call(_LIB.MXSymbolGetAtomicSymbolInfo(handle_of(operator), *map(ctypes.byref, fields)))
    arguments = {names[i].decode(): types[i].decode() for i in range(count.value)}
    texts = [(text.value or b"").decode() for text in (name, doc, count_key)]
    return Description(texts[0], texts[1], texts[2], arguments)


def catalog() -> dict[str, Description]:
    return {name: describe(name) for name in mx.operator.get_all_registered_operators()}


def to_library(array: Array, dtype: Any = None) -> Any:
    result = mx.nd.empty(array.shape, dtype=dtype or array.dtype)
    result._sync_copyfrom(array)  # Several times quicker than mx.nd.array.
    return result


class Observer:
    def __init__(self, operator: str, case: Case, variation: Variation, kernels: bool) -> None:
        self.case, self.variation, self.kernels = case, variation, kernels
        self.handle = handle_of(operator).value
        self.attributes = case.texts()
        if count_key := describe(operator).count_key:
            self.attributes.setdefault(count_key, str(len(case.inputs)))
        self.names = [f"input{i}" for i in range(len(case.inputs))]
        self.wanted = case.differentiated()
        if variation is Variation.ONE_GRADIENT and self.wanted:
            self.wanted = [self.wanted[sum(x.size for x in case.inputs) % len(self.wanted)]]
        self.request = "add" if variation is Variation.ADD else "write"
        self.results: Results = {}

    def observe(self) -> Results:
        stages = [self.listed, self.inferred, self.partial]
        if self.case.fails:
            stages = [self.eager]
        elif self.kernels:
            stages += [self.eager, self.recorded, self.bound]
        if self.case.random:
            mx.random.seed(1)
        with mx.np_shape(self.case.numpy):
            for stage in stages:
                if not self.case.excludes(stage.__name__):
                    with self.attempt(stage.__name__):
                        stage()
        return self.results

    @contextlib.contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        try:
            yield
        except mx.MXNetError as error:
            self.results[name] = Refusal(str(error).strip().splitlines()[-1])
            with contextlib.suppress(mx.MXNetError):
                mx.nd.waitall()

    def symbol(self, names: Sequence[str]) -> Any:
        inputs = [mx.sym.var(name) for name in names]
        if self.case.graph:
            mx.attribute.AttrScope._subgraph_names.clear()  # Which numbers them.
            with mx.name.NameManager():
                return self.case.graph(mx.sym, *map(mx.sym.var, self.names))
        keys, values = list(self.attributes), list(self.attributes.values())
        return mx.sym._internal._symbol_creator(self.handle, inputs, {}, keys, values, "op", False)

    def invoke(self, inputs: Sequence[Any], out: Any = None) -> list[Any]:
        keys, values = list(self.attributes), list(self.attributes.values())
        if self.case.graph:
            symbol = self.symbol(self.names)
            ordered = [inputs[self.names.index(name)] for name in symbol.list_inputs()]
            outputs = mx.nd.CachedOp(symbol)(*ordered, out=out)
        else:
            invoke = mx.nd._internal._imperative_invoke
            outputs = invoke(self.handle, inputs, keys, values, out, False, False)
        return outputs if isinstance(outputs, list) else [outputs]

    def inputs(self) -> list[Any]:
        arrays = [to_library(x) for x in self.case.inputs]
        stored = [x.tostype(kind) for x, kind in zip(arrays, self.case.storage, strict=False)]
        return stored + arrays[len(stored) :]

    def listed(self) -> None:
        symbol = self.symbol([])
        self.results["listed arguments"] = symbol.list_arguments()
        self.results["listed states"] = symbol.list_auxiliary_states()
        self.results["listed outputs"] = symbol.list_outputs()

    def infer(self, name: str, symbol: Any, method: str, known: Sequence[Any]) -> None:
        """Gives a list with the inputs' facts and then the outputs'."""
        if self.case.excludes(name):
            return
        given = {key: x for key, x in zip(self.names, known, strict=False) if x is not None}
        with self.attempt(name):
            arguments, outputs, states = getattr(symbol, method)(**given)
            if outputs is None:
                raise mx.MXNetError("inference is incomplete")
            keys = symbol.list_arguments() + symbol.list_auxiliary_states()
            facts = dict(zip(keys, arguments + states, strict=True))
            found = [facts[key] for key in self.names] + outputs
            if "type" in method:
                self.results[name] = [x and (np.dtype(x).name,) for x in found]
            else:
                self.results[name] = [self.extents(shape) for shape in found]

    def extents(self, shape: Any) -> tuple[int | None, ...] | None:
        """With None for what is unknown, in either mode."""
        if shape is None or not (shape or self.case.numpy):
            return None
        return tuple(None if extent == self.unknown_extent() else extent for extent in shape)

    def unknown_extent(self) -> int:
        return -1 if self.case.numpy else 0

    def inferred(self) -> None:
        symbol, inputs = self.symbol(self.names), self.case.inputs
        self.infer("inferred shapes", symbol, "infer_shape_partial", [x.shape for x in inputs])
        self.infer("inferred types", symbol, "infer_type_partial", [x.dtype for x in inputs])

    def partial(self) -> None:
        symbol, inputs = self.symbol(self.names), self.case.inputs
        shapes: list[Any] = [x.shape for x in inputs]
        if len(inputs) > 1:
            self.infer("partial shapes from first", symbol, "infer_shape_partial", shapes[:1])
            self.infer("partial types from first", symbol, "infer_type_partial", [inputs[0].dtype])
            rest = [None, *shapes[1:]]
            self.infer("partial shapes from rest", symbol, "infer_shape_partial", rest)
        if inputs and shapes[0]:
            first = list(shapes[0])
            first[sum(first) % len(first)] = self.unknown_extent()
            rest = [tuple(first), *shapes[1:]]
            self.infer("partial shapes with unknown extent", symbol, "infer_shape_partial", rest)

    def note(self, name: str, arrays: Sequence[Any]) -> None:
        for i, x in enumerate(arrays):
            is_cut = self.case.rows is not None and name.endswith("output")
            self.results[f"{name} {i}"] = x.asnumpy()[: self.case.rows] if is_cut else x.asnumpy()
        if self.case.storage and name == "eager output":
            self.results["listed storage"] = [x.stype for x in arrays]

    def note_outputs(self, stage: str, run: Any) -> None:
        """Those of a random operator get a first axis that counts the runs."""
        if not self.case.random:
            return self.note(f"{stage} output", run())
        runs = [[y.asnumpy() for y in run()] for _ in range(self.case.random.runs)]
        for i, draws in enumerate(zip(*runs, strict=True)):
            self.results[f"{stage} output {i}"] = np.stack(draws)

    def eager(self) -> None:
        inputs = self.inputs()
        out = [inputs[x] if isinstance(x, int) else to_library(x) for x in self.case.out]
        with mx.autograd.train_mode() if self.case.train else mx.autograd.predict_mode():
            if self.variation is Variation.DESTINATIONS and not out and not self.case.fails:
                trial = self.invoke([x.copy() for x in inputs])
                out = [to_library(np.ones(y.shape, y.dtype)).tostype(y.stype) for y in trial]
            self.note_outputs("eager", lambda: self.invoke(inputs, out or None))
        if not self.case.random:
            self.note("eager input", inputs)

    def heads(self, outputs: Sequence[Any]) -> list[Any]:
        return [to_library(head_gradient(i, y.shape), y.dtype) for i, y in enumerate(outputs)]

    def gradient_arrays(self) -> dict[int, Any]:
        """Of ones if they are to be added to, since MXNet leaves some that are zero unwritten."""
        start = np.ones if self.request == "add" else np.zeros
        inputs = self.case.inputs
        return {i: to_library(start(inputs[i].shape, inputs[i].dtype)) for i in self.wanted}

    def recorded(self) -> None:
        if not self.wanted or self.case.excludes("recorded gradient"):
            return
        inputs, gradients = self.inputs(), self.gradient_arrays()
        for i, gradient in gradients.items():
            mx.autograd.mark_variables([inputs[i]], [gradient], self.request)
        with mx.autograd.record(self.case.train):
            outputs = self.invoke(inputs)
        self.note("recorded output", outputs)
        mx.autograd.backward(outputs, self.heads(outputs), train_mode=self.case.train)
        self.results |= {f"recorded gradient {i}": x.asnumpy() for i, x in gradients.items()}
        self.note("recorded input", inputs)

    def bound(self) -> None:
        symbol = self.symbol(self.names)
        inputs = dict(zip(self.names, self.inputs(), strict=True))
        arguments = {name: inputs[name] for name in symbol.list_arguments()}
        states = {name: inputs[name] for name in symbol.list_auxiliary_states()}
        gradients = {} if self.case.excludes("bound gradient") else self.gradient_arrays()
        gradients = {i: x for i, x in gradients.items() if self.names[i] in arguments}
        named = {self.names[i]: x for i, x in gradients.items()}
        requests = dict.fromkeys(named, self.request)
        executor = symbol.bind(mx.cpu(), arguments, named or None, requests, states)
        self.note_outputs("bound", lambda: executor.forward(self.case.train))
        if gradients:
            with self.attempt("bound gradient"):
                executor.backward(self.heads(executor.outputs), self.case.train)
                self.results |= {f"bound gradient {i}": x.asnumpy() for i, x in gradients.items()}
        if not self.case.random:
            self.note("bound input", list(inputs.values()))


def main() -> None:
    custom_operator.register()
    connection = Connection(int(sys.argv[1]))
    connection.send(catalog())
    with contextlib.suppress(EOFError):
        while True:
            connection.send(Observer(*connection.recv()).observe())


if __name__ == "__main__":
    main()
