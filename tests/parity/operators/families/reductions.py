"""Sums, products, extremes and norms over axes."""

import numpy as np

from operators import ALL_TYPES, DEFAULT, Case, cases


def reduced_axes(draw, rank):
    axis = draw.choice(DEFAULT, None, (), draw.axis(rank), draw.axes(rank), draw.axes(rank))
    return {"axis": axis, "keepdims": draw.flag(), "exclude": draw.flag()}


@cases("sum", "mean", "nansum")
def total(draw):
    dtype = draw.dtype(ALL_TYPES)
    x = draw.array(draw.shape(empty=True), dtype)
    if draw.operator == "nansum" or draw.chance(0.2):
        x = draw.sprinkle(x, [np.nan])
    return Case([x], reduced_axes(draw, x.ndim), condition=4)


@cases("max", "min")
def extreme(draw):
    x = draw.choice(draw.array, draw.whole)(draw.shape(), draw.dtype(ALL_TYPES))
    return Case([x], reduced_axes(draw, x.ndim))
