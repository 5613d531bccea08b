"""Sums, products, extremes and norms over axes, and sorting."""

import numpy as np

from operators import ALL_TYPES, DEFAULT, FLOATS, Case, cases

WIDE_TYPES = (*FLOATS, "int32", "int64")
NO_INITIAL = {"initial": "MXNet refuses it"}


def some_axes(draw, rank):
    return draw.choice(DEFAULT, None, (), draw.axis(rank), draw.axes(rank), draw.axes(rank))


def reduced_axes(draw, rank):
    return {"axis": some_axes(draw, rank), "keepdims": draw.flag(), "exclude": draw.flag()}


@cases("sum", "mean", "nansum")
def total(draw):
    dtype = draw.dtype(ALL_TYPES)
    # MXNet crashes on the mean of no integers.
    x = draw.array(draw.shape(empty=draw.operator != "mean" or dtype in FLOATS), dtype)
    if draw.operator == "nansum" or draw.chance(0.2):
        x = draw.sprinkle(x, [np.nan])
    return Case([x], reduced_axes(draw, x.ndim), condition=4)


def factors(draw):
    """Their products neither overflow nor vanish."""
    shape, dtype = draw.shape(1, 3), draw.dtype(WIDE_TYPES)
    return (draw.array(shape, dtype, 0.8, 1.25) * draw.rng.choice([-1, 1], shape)).astype(dtype)


def product_condition(x):
    return max(4, x.size / 4)


@cases("prod", "nanprod")
def product(draw):
    x = factors(draw)
    if draw.operator == "nanprod":
        x = draw.sprinkle(x, [np.nan])
    return Case([x], reduced_axes(draw, x.ndim), condition=product_condition(x))


@cases("max", "min")
def extreme(draw):
    x = draw.choice(draw.array, draw.whole)(draw.shape(), draw.dtype(ALL_TYPES))
    return Case([draw.sprinkle(x) if draw.chance(0.3) else x], reduced_axes(draw, x.ndim))


@cases("max", "min", weight=0.1)
def extreme_of_nothing(draw):
    return Case([np.zeros(draw.rng.permutation([0, 3]))], fails=True)


@cases("norm")
def norm(draw):
    x = draw.distinct(draw.shape(), draw.dtype())
    attributes = {
        "ord": draw.maybe(draw.integer(1, 2)),
        "axis": some_axes(draw, x.ndim),
        "out_dtype": draw.maybe(x.dtype),  # MXNet fails on any other.
        "keepdims": draw.flag(),
    }
    return Case([x], attributes, condition=4)


@cases("moments")
def moments(draw):
    x = draw.array(draw.shape(), draw.dtype())
    return Case([x], {"axes": some_axes(draw, x.ndim), "keepdims": draw.flag()}, condition=4)


@cases("argmax", "argmin")
def position_of_extreme(draw):
    x = draw.whole(draw.shape(1, 3), draw.dtype(ALL_TYPES))
    axis = draw.maybe(draw.choice(None, draw.axis(x.ndim), draw.axis(x.ndim)))
    return Case([draw.sprinkle(x, [np.inf, -np.inf])], {"axis": axis, "keepdims": draw.flag()})


@cases("argmax_channel", weight=0.5)
def best_channel(draw):
    return Case([draw.whole(draw.shape(2), draw.dtype())], gradients=False)


def numpy_axes(draw, rank):
    listed = draw.axes(rank, 0)
    return {"axis": draw.choice(DEFAULT, None, listed, listed), "keepdims": draw.flag()}


@cases("_np_sum", fixed=NO_INITIAL)
@cases("_np_prod", fixed=NO_INITIAL, misdescribed="it lists the input last")
def numpy_total(draw):
    if draw.operator == "_np_prod":
        x = factors(draw)
    else:
        x = draw.array(draw.shape(0, empty=True), draw.dtype(WIDE_TYPES))
    dtype = draw.maybe(draw.dtype(FLOATS if x.dtype.kind == "f" else WIDE_TYPES))
    attributes = {**numpy_axes(draw, x.ndim), "dtype": dtype}
    return Case([x], attributes, numpy=True, condition=product_condition(x))


@cases("_np_max", "_np_min", fixed=NO_INITIAL)
def numpy_extreme(draw):
    x = draw.whole(draw.shape(0), draw.dtype(ALL_TYPES))
    return Case([x], numpy_axes(draw, x.ndim), numpy=True)


@cases("_np_all", "_np_any")
def numpy_truth(draw):
    x = draw.whole(draw.shape(0, 3, empty=True), draw.dtype((*ALL_TYPES, "bool")), 0, 2)
    return Case([x], numpy_axes(draw, x.ndim), numpy=True, gradients=False)


@cases("_np_cumsum")
def cumulative_sum(draw):
    x = draw.array(draw.shape(1, 3, empty=True), draw.dtype(WIDE_TYPES))
    dtype = draw.maybe(draw.dtype(FLOATS if x.dtype.kind == "f" else WIDE_TYPES))
    axis = draw.maybe(draw.choice(None, draw.axis(x.ndim), draw.axis(x.ndim)))
    return Case([x], {"axis": axis, "dtype": dtype}, numpy=True, condition=8)


def ordering(draw):
    x = draw.distinct(draw.shape(1, 3), draw.dtype(WIDE_TYPES))
    axis = draw.choice(DEFAULT, None, draw.axis(x.ndim), draw.axis(x.ndim))
    extent = x.size if axis is None else x.shape[-1 if axis is DEFAULT else axis]
    return x, extent, {"axis": axis, "is_ascend": draw.flag()}


@cases("sort", "argsort")
def sort(draw):
    x, _, attributes = ordering(draw)
    if draw.operator == "argsort":
        attributes["dtype"] = draw.maybe(draw.dtype((*WIDE_TYPES, "uint8")))
    faults = {"gradient": attributes["axis"] is DEFAULT and "it fails unless the axis is given"}
    return Case([x], attributes, faults=faults)


@cases("topk", weight=2)
def top(draw):
    x, extent, attributes = ordering(draw)
    attributes["k"] = draw.maybe(draw.integer(0, extent))
    attributes["ret_typ"] = draw.maybe(draw.choice("both", "indices", "mask", "value"))
    attributes["dtype"] = draw.maybe(draw.dtype((*WIDE_TYPES, "uint8")))
    return Case([x], attributes)


@cases("_histogram")
def histogram(draw):
    dtype = draw.dtype(("float32", "float64", "int32", "int64"))
    x = draw.whole(draw.shape(), dtype, -9, 9)
    if draw.chance():
        edges = np.sort(draw.rng.permutation(17)[: draw.integer(2, 6)] - 8).astype(dtype)
        return Case([x, edges], gradients=False)
    count, low = draw.integer(1, 5), draw.integer(-8, 0)
    span = (low, low + count * draw.choice(1, 2, 4))
    return Case([x], {"bin_cnt": count, "range": span}, gradients=False)
