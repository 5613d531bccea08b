"""Operators that make arrays out of attributes."""

import numpy as np

from operators import ALL_TYPES, DEFAULT, Case, cases


def result(draw, types=ALL_TYPES):
    return {"ctx": draw.maybe("cpu(0)"), "dtype": draw.maybe(draw.dtype(types))}


@cases("_zeros", "_ones", "_full", weight=0.5)
def constant(draw):
    shape = draw.shape(0, empty=True)
    attributes = {"shape": shape, **result(draw, (*ALL_TYPES, "bool"))}
    if draw.operator == "_full":
        attributes["value"] = draw.number(0, 9)
    return Case([], attributes, numpy=not shape or 0 in shape)


@cases("_zeros_without_dtype", weight=0.5)
def zeros_without_dtype(draw):
    return Case([], {**result(draw), "shape": draw.shape(), "dtype": draw.integer(-1, 6)})


@cases("_set_value", weight=0.5)
def set_value(draw):
    return Case([], {"src": draw.number(0, 9)}, out=[np.zeros(draw.shape(), draw.dtype(ALL_TYPES))])


def cut_fractions(dtype, *numbers):
    is_cut = dtype == "float16" and any(x is not DEFAULT and x % 1 for x in numbers)
    return {"output": is_cut and "in float16, it cuts the start and the step to integers"}


@cases("_arange")
def arange(draw):
    start, step = draw.integer(20, 30) / 2, draw.choice(1, 2, -1, 0.25, -1.5)
    attributes = {"start": start, "repeat": draw.maybe(draw.integer(1, 3)), **result(draw)}
    if draw.chance(0.8):
        stop = start + step * draw.choice(1, 2.5, 6)
        attributes |= {"stop": stop, "step": step, "infer_range": draw.flag()}
    return Case([], attributes, faults=cut_fractions(attributes["dtype"], start, step))


@cases("_contrib_arange_like")
def arange_like(draw):
    x = draw.array(draw.shape(1, 3), draw.dtype())
    attributes = {key: draw.maybe(draw.integer(-9, 9) / 4) for key in ("start", "step")}
    attributes["repeat"] = draw.maybe(draw.integer(1, 3))
    attributes |= {"ctx": draw.maybe("cpu(0)"), "axis": draw.maybe(draw.axis(x.ndim))}
    return Case(
        [x], attributes, faults=cut_fractions(x.dtype, attributes["start"], attributes["step"])
    )


@cases(
    "_linspace",
    misdescribed="it lists the attributes of _arange",
    fixed=dict.fromkeys(("step", "repeat", "infer_range"), "it has no such attribute"),
)
def linspace(draw):
    attributes = {"start": draw.integer(0, 9), "stop": draw.integer(0, 99), "endpoint": draw.flag()}
    return Case([], {**attributes, "num": draw.integer(1, 9), **result(draw)})


@cases("_eye")
def eye(draw):
    columns = draw.choice(DEFAULT, draw.integer(0, 5))
    offset = draw.maybe(draw.integer(-6, 6))
    return Case([], {"N": draw.integer(1, 5), "M": columns, "k": offset, **result(draw)})
