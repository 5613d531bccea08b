"""Products of vectors and matrices."""

from operators import Case, cases

TYPES = ("float32", "float32", "float64")


def transposes(draw):
    return {
        "transpose_a": draw.chance(),
        "transpose_b": draw.chance(),
        "forward_stype": draw.maybe("default"),
    }


@cases("dot", weight=2)
def dot(draw):
    attributes, inner, dtype = transposes(draw), draw.shape(1, 1), draw.dtype(TYPES)
    rows, columns = draw.shape(0, 2), draw.shape(0, 2)
    left = inner + rows if attributes["transpose_a"] else rows + inner
    right = columns + inner if attributes["transpose_b"] else inner + columns
    return Case([draw.array(left, dtype), draw.array(right, dtype)], attributes, condition=4)


@cases("batch_dot")
def batch_dot(draw):
    attributes, batch, dtype = transposes(draw), draw.shape(1, 2), draw.dtype(TYPES)
    rows, inner, columns = draw.shape(3, 3)
    left = (inner, rows) if attributes["transpose_a"] else (rows, inner)
    right = (columns, inner) if attributes["transpose_b"] else (inner, columns)
    return Case([draw.array(batch + x, dtype) for x in (left, right)], attributes, condition=4)


@cases("_np_dot")
def numpy_dot(draw):
    left, dtype = draw.shape(0, 3), draw.dtype(TYPES)
    right = draw.choice((), left[-1:], draw.shape(0, 1) + left[-1:] + draw.shape(1, 1))
    return Case([draw.array(left, dtype), draw.array(right, dtype)], numpy=True, condition=4)


@cases("khatri_rao")
def khatri_rao(draw):
    columns, dtype = draw.integer(1, 4), draw.dtype(TYPES)
    rows = draw.integers(draw.integer(1, 3), 1, 4)
    return Case([draw.array((count, columns), dtype) for count in rows], gradients=False)
