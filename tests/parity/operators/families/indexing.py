"""Operators that read or write at indices which are data."""

import math

import numpy as np

from operators import ALL_TYPES, DEFAULT, Case, cases

INDEX_TYPES = ("float32", "float32", "float64", "float16", "int32", "int64")


def data(draw, least_rank=1, most_rank=4):
    return draw.array(draw.shape(least_rank, most_rank), draw.dtype(ALL_TYPES), 0, 9)


def indices(draw, shape, extent, *, stray=0, types=INDEX_TYPES):
    return draw.whole(shape, draw.dtype(types), -stray, extent - 1 + stray)


@cases("Embedding", fixed={"sparse_grad": "MXNet's gradient is then sparse"})
def embedding(draw):
    rows, columns = draw.shape(2, 2)
    weight = draw.array((rows, columns), draw.dtype())
    stray = draw.choice(0, 0, 2)
    x = indices(draw, draw.shape(1, 3), rows, stray=stray)
    attributes = {"input_dim": rows, "output_dim": columns, "dtype": draw.maybe(weight.dtype)}
    return Case([x, weight], attributes, gradients=[1], condition=8)


@cases("take", weight=2)
def take(draw):
    x = data(draw, 1, 3)
    axis, mode = draw.axis(x.ndim), draw.maybe(draw.choice("clip", "wrap", "raise"))
    positions = indices(draw, draw.shape(1, 2), x.shape[axis], stray=0 if mode == "raise" else 7)
    return Case([x, positions], {"axis": axis, "mode": mode}, condition=8)


@cases("pick")
def pick(draw):
    x = data(draw)
    axis = draw.axis(x.ndim)
    shape = x.sum(axis, keepdims=x.ndim == 1 or draw.chance()).shape
    mode = draw.maybe(draw.choice("clip", "wrap"))
    positions = indices(draw, shape, x.shape[axis], stray=7)
    return Case([x, positions], {"axis": axis, "keepdims": draw.flag(), "mode": mode})


@cases("batch_take", weight=0.5)
def batch_take(draw):
    x = data(draw, 2, 2)
    return Case(
        [x, indices(draw, x.shape[:1], x.shape[1], stray=2, types=["int32"])], gradients=False
    )


@cases("one_hot")
def one_hot(draw):
    depth = draw.integer(1, 5)
    attributes = {key: draw.maybe(draw.number(0, 9)) for key in ("on_value", "off_value")}
    attributes |= {"depth": depth, "dtype": draw.maybe(draw.dtype(ALL_TYPES))}
    return Case([indices(draw, draw.shape(1, 3, empty=True), depth, stray=2)], attributes)


@cases("fill_element_0index", "_onehot_encode", weight=0.5)
def row_writers(draw):
    x = draw.array(draw.shape(2, 2))
    columns = indices(draw, x.shape[:1], x.shape[1], types=["float32"])
    options = {
        "gradients": False,
        "faults": {"bound": "it crashes", "partial types": "it has only float32"},
    }
    if draw.operator == "_onehot_encode":
        return Case([columns, x], out=[1], **options)
    return Case([x, draw.array(x.shape[:1]), columns], out=[x * 0], **options)


@cases("_contrib_index_copy")
def index_copy(draw):
    x = data(draw)
    rows = draw.rng.permutation(len(x))[: draw.integer(1, len(x))].astype(draw.dtype(INDEX_TYPES))
    return Case([x, rows, draw.array((len(rows), *x.shape[1:]), x.dtype.name)], gradients=[0, 2])


@cases("gather_nd")
def gather(draw):
    x, shape = data(draw), draw.shape(1, 2)
    extents = x.shape[: draw.integer(1, x.ndim)]
    is_signed = draw.chance(0.3)
    coordinates = np.stack([draw.whole(shape, "int64", -n * is_signed, n - 1) for n in extents])
    faults = {"gradient": is_signed and "negative indices make it write out of bounds"}
    return Case([x, coordinates.astype(draw.dtype(INDEX_TYPES))], condition=8, faults=faults)


@cases("_backward_gather_nd")
def scatter_sums(draw):
    shape, count = draw.shape(), draw.integer(1, 6)
    depth = draw.integer(1, len(shape))
    coordinates = np.stack([draw.whole([count], "int32", 0, n - 1) for n in shape[:depth]])
    updates = draw.array((count, *shape[depth:]), draw.dtype(INDEX_TYPES))
    return Case([updates, coordinates], {"shape": shape}, condition=4)


@cases("scatter_nd", "_scatter_set_nd")
def scatter(draw):
    x = data(draw)
    extents = x.shape[: draw.integer(1, x.ndim)]
    places = draw.rng.permutation(math.prod(extents))[: draw.integer(1, 6)]
    coordinates = np.stack(np.unravel_index(places, extents)).astype(draw.dtype(INDEX_TYPES))
    updates = draw.array((len(places), *x.shape[len(extents) :]), x.dtype.name)
    if draw.operator == "scatter_nd":
        return Case([updates, coordinates], {"shape": x.shape})
    return Case([x, updates, coordinates], {"shape": x.shape}, gradients=False, out=[0])


@cases("_ravel_multi_index", "_unravel_index")
def ravel(draw):
    shape = draw.shape()
    x = draw.whole(draw.shape(1, 1), "int64", 0, math.prod(shape) - 1)
    if draw.operator == "_ravel_multi_index":
        x = np.stack(np.unravel_index(x, shape))
    shape = draw.choice(shape, (-1, *shape[1:]))
    return Case([x.astype(draw.dtype(INDEX_TYPES))], {"shape": shape}, gradients=False)


@cases("_contrib_index_array")
def index_array(draw):
    x = draw.array(draw.shape(empty=True), draw.dtype(ALL_TYPES))
    return Case([x], {"axes": draw.choice(DEFAULT, draw.axes(x.ndim))}, gradients=False)
