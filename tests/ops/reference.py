"""Runs the sample table on MXNet 1.9.1 and writes what it gives into a folder, for ops_tests.

samples.txt has the table's own syntax, with all values spelt out. signatures.txt has a line for
each name of each operator.
"""

import contextlib
import ctypes
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# MXNet's plain kernels cover more cases than its MKL-DNN ones. It reads these as it loads.
os.environ.update(
    MXNET_ENGINE_TYPE="NaiveEngine",
    MXNET_MKLDNN_ENABLED="0",
    MXNET_USE_MKLDNN_RNN="0",
    MXNET_SUBGRAPH_VERBOSE="0",
    MXNET_STORAGE_FALLBACK_LOG_VERBOSE="0",
)

import mxnet as mx
import numpy as np

RANGES = {
    "": (-2, 2),
    "positive": (0.5, 2),
    "index": (0, 3),
    "ties": (-1, 3),
    "unit": (0.1, 0.9),
    "dominant": (-0.5, 0.5),
}
FORWARD_ONLY = {"no-gradient", "gradient-differs", "inference", "random"}
NOT_FOR_MXNET = {"differs", "eager", "fails", "into", "infers"}
# MXNet describes attributes of these otherwise than it parses them.
MISDESCRIBED = {
    "_contrib_SparseEmbedding",
    "Custom",
    "_linspace",
    "_npi_concatenate",
    "_npi_norm",
    "smooth_l1",
}


def parse_tensor(text: str, random: np.random.Generator) -> mx.nd.NDArray:
    head, _, given = text.partition("=")
    extents, _, kind = head.partition(":")
    shape = () if extents == "scalar" else tuple(map(int, extents.split("x")))
    if given:
        values = np.array(given.split(","), float).reshape(shape)
    else:
        values = random.uniform(*RANGES.get(kind, RANGES[""]), shape)
    if kind in ("index", "ties"):
        values = np.floor(values)
    if kind == "dominant":
        values += shape[-1] * np.eye(*shape[-2:])
    return mx.nd.array(values, dtype="float32" if kind in RANGES else kind)


def spell(arrays: list[mx.nd.NDArray], *, values: bool = True) -> str:
    words = []
    for array in (array.asnumpy() for array in arrays):
        word = f"{'x'.join(map(str, array.shape)) or 'scalar'}:{array.dtype}"
        if values and array.size > 0:
            word += "=" + ",".join(f"{value:.9g}" for value in array.ravel().tolist())
        words.append(word)
    return " ".join(words)


def symbol_function(op: str) -> Any:
    """Hands attributes over as text, and gives a classic symbol for a NumPy operator too."""
    handle = ctypes.c_void_p()
    mx.base.check_call(mx.base._LIB.NNGetOpHandle(op.encode(), ctypes.byref(handle)))

    def apply(*inputs: Any, name: str = "layer", **attributes: str) -> Any:
        keys, values = list(attributes), list(attributes.values())
        return mx.sym._internal._symbol_creator(handle.value, inputs, {}, keys, values, name, False)

    return apply


def through_channels_first(function: Any, symbol: Any, attributes: dict[str, str]) -> Any:
    """The same layer for MXNet's CPU kernels, which want channels on axis 1."""
    last = len(attributes["layout"]) - 1
    inputs = [mx.sym.var(name) for name in symbol.list_arguments()]
    inputs[:2] = [x.transpose((0, last, *range(1, last))) for x in inputs[:2]]
    output = function(*inputs, **{**attributes, "layout": "None"})
    return output.transpose((0, *range(2, last + 1), 1))


def run_update(op: str, arrays: list[mx.nd.NDArray], attributes: dict[str, str]) -> list[str]:
    """MXNet's symbols cannot hold optimizer updates. A row lists states last; a call, by weight."""
    weights = int(attributes.get("num_weights") or attributes.get("num_tensors") or 1)
    own = weights * (4 if "phase2" in op else 2)
    shared = 2 if "preloaded" in op else 1 if "adamw" in op else 0
    states = arrays[own + shared :]
    inputs = []
    for i in range(weights):
        for part in (arrays[:own], states):
            size = len(part) // weights
            inputs += part[i * size : (i + 1) * size]
    function = getattr(mx.nd, op, None) or getattr(mx.nd._internal, op)
    # Updates of several weights cannot allocate their outputs.
    out = [weight.copy() for weight in arrays[:own:2]] if "multi" in op else None
    result = function(*inputs, *arrays[own : own + shared], out=out, **attributes)
    return ["gives " + spell(out or [result]), "leaves " + spell(states)]


def run_symbol(
    op: str, arrays: list[mx.nd.NDArray], attributes: dict[str, str], marks: list[str]
) -> list[str]:
    function = symbol_function(op)
    symbol = function(name="op", **attributes)
    count = len(symbol.list_arguments())
    names = symbol.list_arguments() + symbol.list_auxiliary_states() + symbol.list_outputs()
    columns = ["names " + " ".join(names)]
    if "channels-last" in marks:
        symbol = through_channels_first(function, symbol, attributes)

    gradients = {
        name: mx.nd.zeros_like(array)
        for name, array in zip(names, arrays[:count], strict=False)
        if array.dtype == np.float32 and not FORWARD_ONLY & set(marks)
    }
    executor = symbol.bind(mx.cpu(), arrays[:count], gradients or None, aux_states=arrays[count:])
    outputs = executor.forward(is_train="inference" not in marks)
    columns.append("gives " + spell(outputs, values="random" not in marks))
    if gradients:
        random = np.random.default_rng(1)
        heads = [mx.nd.array(random.uniform(-2, 2, y.shape), dtype=y.dtype) for y in outputs]
        columns.append("heads " + spell(heads))
        executor.backward(heads)
        columns.append("gradients " + spell(list(gradients.values())))
    return [*columns, "leaves " + spell(arrays[count:])]


def run_row(op: str, inputs: str, attribute_text: str, marks: list[str]) -> list[str]:
    random = np.random.default_rng(0)
    arrays = [parse_tensor(word, random) for word in inputs.split()]
    attributes = dict(word.split("=") for word in attribute_text.split())
    columns = [op, spell(arrays), attribute_text, " ".join(marks)]
    if "_update" in op:
        return columns + run_update(op, arrays, attributes)
    return columns + run_symbol(op, arrays, attributes, marks)


def sample_lines(rows: list[str]) -> Iterator[str]:
    for row in rows:
        op, inputs, attributes, *rest = (column.strip() for column in row.split("|"))
        if NOT_FOR_MXNET & set(" ".join(rest).split()):
            continue
        marks = rest[0].split() if rest and not rest[0].startswith("gives") else []
        yield f"# {row}"
        try:
            with mx.np_shape("numpy" in marks):
                yield " | ".join(run_row(op, inputs, attributes, marks))
        except mx.MXNetError as error:
            error.add_note(f"in the row: {row}")
            raise


def summary_of(kind: str) -> str:
    if kind.startswith(("NDArray", "Symbol")):
        return "INPUT[]" if kind.endswith("[]") else "INPUT"
    if "default=" not in kind:
        return "required"
    text = kind.partition("default=")[2].replace("'", "")
    with contextlib.suppress(ValueError):
        return f"{float(text):.6g}"
    return "None" if text == "[]" else text


def signature_lines(operators: set[str]) -> Iterator[str]:
    for name in mx.operator.get_all_registered_operators():
        handle, canonical = ctypes.c_void_p(), ctypes.c_char_p()
        mx.base.check_call(mx.base._LIB.NNGetOpHandle(name.encode(), ctypes.byref(handle)))
        mx.base._LIB.MXSymbolGetAtomicSymbolName(handle, ctypes.byref(canonical))
        op = (canonical.value or b"").decode()
        if op in operators and not name.startswith(("_np", "_sparse_")):
            arguments = mx.operator.get_operator_arguments(name)
            pairs = zip(arguments.names, map(summary_of, arguments.types), strict=True)
            yield " ".join([name, op, *map("=".join, pairs)])


def main() -> None:
    chosen = os.environ.get("MOXIE_SAMPLES", "*")
    tables = sorted(Path(__file__).parent.glob(f"samples/{chosen}.txt"))
    lines = [line for table in tables for line in table.read_text().splitlines()]
    rows = [line for line in lines if line and not line.startswith("#")]
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "samples.txt").write_text("\n".join(sample_lines(rows)))
    operators = {row.split()[0] for row in rows} - MISDESCRIBED
    (folder / "signatures.txt").write_text("\n".join(signature_lines(operators)))


if __name__ == "__main__":
    main()
