"""The Attention operator on lengths that take several blocks, against NumPy."""

import itertools
import json
from ctypes import byref, c_char_p

import numpy as np
import pytest
from graphs import drawn

from harness.arrays import assert_close
from harness.models import Model, to_handle

NAMES = ["query", "key", "value", "mask"]


def attention(library, arrays, **attributes):
    nodes = [{"op": "null", "name": name, "inputs": []} for name in arrays]
    inputs = [[index, 0, 0] for index in range(len(nodes))]
    text = {key: str(value) for key, value in attributes.items()}
    nodes.append({"op": "Attention", "name": "y", "attrs": text, "inputs": inputs})
    graph = {"nodes": nodes, "arg_nodes": [], "heads": [[len(inputs), 0, 0]]}
    graph["attrs"] = {"mxnet_version": ["int", 10901]}
    symbol = library.create("MXSymbolCreateFromJSON", json.dumps(graph).encode())
    return Model(library, symbol, {name: to_handle(library, x) for name, x in arrays.items()})


def by_definition(head, causal, query, key, value, mask):
    """The result and the gradients, in float64."""
    scale = query.shape[-1] ** -0.5
    scores = scale * np.float64(query) @ key.mT + mask
    rows, columns = scores.shape[-2:]
    powers = np.exp(scores) * (np.tri(rows, columns, columns - rows) if causal else 1)
    weights = powers / np.maximum(powers.sum(-1, keepdims=True), 1e-300)
    of_weights = head @ value.mT
    of_scores = weights * (of_weights - (of_weights * weights).sum(-1, keepdims=True))
    shared = tuple(axis for axis, extent in enumerate(mask.shape) if extent == 1)
    gradients = [scale * of_scores @ key, scale * of_scores.mT @ query, weights.mT @ head]
    return weights @ value, [*gradients, of_scores.sum(shared, keepdims=True)]


@pytest.mark.parametrize(
    ("queries", "keys", "size", "width"),
    [(1, 1, 1, 1), (300, 300, 64, 64), (7, 131, 5, 70), (140, 33, 16, 3)],
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_results_and_gradients(library, queries, keys, size, width, dtype):
    for causal, mask_rows in itertools.product([False, True], [1, queries]):
        shapes = [
            (2, 3, queries, size),
            (2, 3, keys, size),
            (2, 3, keys, width),
            (2, 1, mask_rows, keys),
        ]
        arrays = {x: drawn(*shapes[i], seed=i).astype(dtype) for i, x in enumerate(NAMES)}
        # Some keys are hidden, and for one query of the second example all are.
        arrays["mask"][0, ..., 1::3] = arrays["mask"][1, 0, 0] = -np.inf
        head = drawn(2, 3, queries, width, seed=9).astype(dtype)
        expected, gradients = by_definition(head, causal, **arrays)
        model = attention(library, arrays, mask_type="add", causal=causal)
        tolerance = 100 * np.finfo(dtype).eps
        assert_close("The result", model.run({})[0], expected, tolerance)
        actual = model.gradients({}, [head])
        for name, gradient in zip(NAMES, gradients, strict=True):
            assert_close(name, actual[name], gradient, tolerance, least_scale=1)


def test_nan_is_not_hidden(library):
    arrays = {name: drawn(1, 20, 4, seed=seed) for seed, name in enumerate(NAMES[:3])}
    arrays["query"][0, 3, 0] = np.nan
    (result,) = attention(library, arrays).run({})
    assert np.isnan(result[0]).any(axis=1).tolist() == [row == 3 for row in range(20)]


def test_memory_does_not_grow_with_the_square_of_the_length(library):
    length = 8192
    arrays = {name: drawn(length, 8) for name in NAMES[:3]}
    model = attention(library, arrays, causal=True)
    executor = model.bind({}, {name: to_handle(library, x) for name, x in arrays.items()})
    library.call("MXExecutorForward", executor, 1)
    text = c_char_p()
    library.call("MXExecutorPrint", executor, byref(text))
    allocated = int(text.value.splitlines()[-1].split()[0])
    assert 4 * 128 * length < allocated < 4 * length**2 / 8
