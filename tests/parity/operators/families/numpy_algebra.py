"""NumPy's statistics, products and linear algebra."""

import numpy as np

from operators import ALL_TYPES, Case, cases

WIDE = ("float32", "float64")


def reduction(draw, rank):
    return {"axis": draw.maybe(draw.axes(rank)), "keepdims": draw.flag()}


@cases("_npi_mean", fixed={"initial": "MXNet refuses it"})
def mean(draw):
    x = draw.array(draw.shape(), draw.dtype((*WIDE, "float16", "int32", "bool")), 0, 5)
    dtype = draw.maybe(draw.dtype(WIDE))
    return Case([x], {**reduction(draw, x.ndim), "dtype": dtype}, numpy=True, condition=4)


@cases("_npi_std", "_npi_var")
def spread(draw):
    x = draw.distinct(draw.integers(draw.integer(1, 3), 2, 5), draw.dtype(WIDE))
    axes, keeps, ddof = draw.axes(x.ndim), draw.chance(), draw.integer(0, 1)
    attributes = {"axis": axes, "keepdims": keeps, "ddof": ddof, "dtype": draw.maybe(x.dtype)}
    function = getattr(np, draw.operator[5:])
    return Case(
        [x],
        attributes,
        numpy=True,
        condition=4,
        reference=lambda x: function(x, axes, ddof=ddof, keepdims=keeps),
    )


@cases("_npi_average")
def average(draw):
    x = draw.array(draw.shape(), draw.dtype(WIDE))
    axis = draw.integer(0, x.ndim - 1)
    weights = [draw.array(draw.choice(x.shape, [x.shape[axis]]), x.dtype, 0.5, 2)] * draw.chance(
        0.7
    )
    attributes = {"axis": (axis,), "returned": draw.flag(), "weighted": bool(weights)}
    faults = {"gradient": attributes["returned"] is True and "MXNet ignores that of the sum"}
    return Case([x, *weights], attributes, numpy=True, condition=4, faults=faults)


@cases("_npi_percentile")
def percentile(draw):
    x = draw.distinct(draw.shape(), draw.dtype((*WIDE, "int32")))
    q = [draw.array(draw.shape(1, 1), "float32", 0, 100)] * draw.integer(0, 1)
    attributes = {
        **reduction(draw, x.ndim),
        "interpolation": draw.maybe(draw.choice("higher", "lower", "midpoint", "nearest")),
        "q_scalar": None if q else draw.number(0, 100),
    }
    return Case([x, *q], attributes, gradients=False, numpy=True, condition=16)


@cases("_npi_argmax", "_npi_argmin")
def find_extreme(draw):
    x = draw.distinct(draw.shape(1, 3), draw.dtype(ALL_TYPES))
    attributes = {"axis": draw.maybe(draw.axis(x.ndim)), "keepdims": draw.flag()}
    return Case([x], attributes, gradients=False, numpy=True)


@cases("_npi_diff")
def difference(draw):
    x = draw.whole(draw.shape(), draw.dtype((*WIDE, "int32")), -9, 9)
    attributes = {"n": draw.maybe(draw.integer(0, 3)), "axis": draw.maybe(draw.axis(x.ndim))}
    return Case([x], attributes, numpy=True)


@cases("_npi_ediff1d")
def flat_difference(draw):
    inputs, attributes = [draw.array((2, *draw.shape(0, 2)), draw.dtype(WIDE))], {}
    for end in ("begin", "end"):
        attributes[f"to_{end}_arr_given"] = is_array = draw.chance(0.4)
        attributes[f"to_{end}_scalar"] = None if is_array else draw.choice(None, 3, 4)
        inputs += [draw.array(draw.shape(1, 2), inputs[0].dtype)] * is_array
    return Case(inputs, attributes, numpy=True)


def factors(draw, *shapes):
    dtype = draw.dtype(WIDE)
    return [draw.array(shape, dtype) for shape in shapes]


@cases("_npi_matmul")
def matmul(draw):
    rows, inner, columns = draw.integers(3, 1, 4)
    batch = draw.shape(0, 2)
    left = draw.choice((inner,), (*batch, rows, inner))
    right = draw.choice((inner,), (*batch[1:], inner, columns), (1, inner, columns))
    return Case(factors(draw, left, right), numpy=True, condition=4)


@cases("_npi_tensordot")
def tensordot(draw):
    left = draw.shape(1, 3)
    axes = draw.axes(len(left), negative=False)
    right = [left[axis] for axis in axes] + list(draw.shape(0, 2))
    order = draw.rng.permutation(len(right)).tolist()
    pairs = {"a_axes_summed": axes, "b_axes_summed": tuple(map(order.index, range(len(axes))))}
    return Case(factors(draw, left, [right[i] for i in order]), pairs, numpy=True, condition=4)


@cases("_npi_tensordot_int_axes")
def tensordot_of_ends(draw):
    inner = draw.shape(0, 2)
    inputs = factors(draw, draw.shape(1, 2) + inner, inner + draw.shape(1, 2))
    return Case(inputs, {"axes": len(inner)}, numpy=True, condition=4)


@cases("_npi_einsum", weight=3)
def einsum(draw):
    extents = dict(zip("ijkL", draw.integers(4, 1, 3), strict=True))
    words = [
        "".join(draw.rng.choice(list(extents), rank))
        for rank in draw.integers(draw.integer(1, 3), 1, 3)
    ]
    batch = draw.shape(0, 2)
    shapes = [(*batch, *map(extents.get, word)) for word in words]
    dots = "..." * bool(batch)
    letters = draw.rng.permutation(sorted(set("".join(words))))[: draw.integer(0, 3)]
    text = ",".join(dots + word for word in words) + draw.choice("", f"->{''.join(letters)}{dots}")
    return Case(
        factors(draw, *shapes),
        {"subscripts": text, "optimize": draw.integer(0, 1)},
        numpy=True,
        condition=8,
        reference=lambda *inputs: np.einsum(text, *inputs),
    )


@cases("_npi_polyval")
def polynomial(draw):
    return Case(factors(draw, [draw.integer(1, 5)], draw.shape()), numpy=True, condition=8)


def matrices(draw, rows, columns, batch=None):
    """With singular values from 1 upwards, each at least 1 from the next."""
    batch = draw.shape(0, 1) if batch is None else batch
    u, _, v = np.linalg.svd(draw.rng.normal(size=(*batch, rows, columns)), full_matrices=False)
    return ((u * np.arange(1, min(rows, columns) + 1)) @ v).astype(draw.dtype(WIDE))


def symmetric(draw):
    side = draw.integer(1, 4)
    a = matrices(draw, side, side)
    return a @ a.swapaxes(-1, -2)


@cases("_npi_cholesky", weight=0.5)
def cholesky(draw):
    return Case([symmetric(draw)], numpy=True, condition=16)


@cases("_npi_solve")
def solve(draw):
    side = draw.integer(1, 4)
    a = matrices(draw, side, side)
    return Case([a, draw.array(a.shape[:-1] + draw.shape(0, 1), a.dtype)], numpy=True, condition=16)


@cases("_npi_tensorinv", "_npi_tensorsolve")
def of_tensors(draw):
    rows = draw.integers(draw.integer(1, 3), 1, 2)
    side = int(np.prod(rows))
    a = matrices(draw, side, side, ()).reshape(*rows, side)
    if draw.operator == "_npi_tensorinv":
        return Case([a], {"ind": len(rows)}, numpy=True, condition=16)
    b = draw.array(rows, a.dtype)
    if draw.chance():
        return Case([a, b], numpy=True, condition=16)
    return Case(
        [np.moveaxis(a, -1, 0).copy(), b],
        {"a_axes": (0,)},
        numpy=True,
        condition=16,
        reference=lambda a, b: np.linalg.tensorsolve(a, b, (0,)),
    )


def signs_of(rows):
    """MXNet leaves them to LAPACK."""
    return np.sign(np.take_along_axis(rows, np.abs(rows).argmax(-1)[..., None], -1))


def eigensystem(values, vectors):
    return values, vectors * signs_of(vectors.swapaxes(-1, -2)).swapaxes(-1, -2)


@cases("_npi_eigh", "_npi_eigvalsh")
def symmetric_eigenvalues(draw):
    triangle = draw.choice("L", "U")
    a = symmetric(draw)
    a = np.tril(a) if triangle == "L" else np.triu(a)
    reference = None
    if draw.operator == "_npi_eigh":
        reference = lambda a: eigensystem(*np.linalg.eigh(a, triangle))  # noqa: E731
    return Case(
        [a], {"UPLO": triangle}, gradients=False, numpy=True, condition=16, reference=reference
    )


@cases("_npi_eig", "_npi_eigvals", weight=0.5)
def eigenvalues(draw):
    a = symmetric(draw)
    a += draw.array(a.shape, a.dtype, -0.1, 0.1)
    function = (lambda a: eigensystem(*np.linalg.eig(a))) if draw.operator == "_npi_eig" else None
    return Case([a], gradients=False, numpy=True, condition=16, reference=function)


@cases("_npi_svd")
def singular_values(draw):
    def decomposed(a):
        u, s, v = np.linalg.svd(a, full_matrices=False)
        return u * signs_of(v).swapaxes(-1, -2), s, v * signs_of(v)

    a = matrices(draw, *sorted(draw.integers(2, 1, 4)))
    return Case([a], numpy=True, condition=16, reference=decomposed)


@cases("_npi_pinv", "_npi_pinv_scalar_rcond", fixed={"hermitian": "MXNet refuses it"})
def pseudo_inverse(draw):
    a, cutoff = matrices(draw, *draw.integers(2, 1, 4)), draw.choice(0.01, 0.6)
    if draw.operator == "_npi_pinv":
        return Case(
            [a, np.full(a.shape[:-2], cutoff, a.dtype)], gradients=False, numpy=True, condition=16
        )
    return Case([a], {"rcond": cutoff}, gradients=False, numpy=True, condition=16)


@cases("_npi_norm", weight=2, misdescribed="it lists no attributes")
def norm(draw):
    x = matrices(draw, *draw.integers(2, 2, 4))
    order, axis, flag = draw.choice(
        (None, None, -2),
        (None, (-2, -1), 1),
        ("nuc", (-2, -1), 2),
        (draw.choice(2, -2), (-1, -2), 0),
        (draw.choice(1, 2, 3, -1, 0.5), (draw.axis(x.ndim),), -1),
    )
    keeps = draw.chance()
    number = 2 if order in (None, "nuc") else order
    return Case(
        [x],
        {"ord": number, "axis": axis, "keepdims": keeps, "flag": flag},
        numpy=True,
        condition=16,
        reference=lambda x: np.linalg.norm(x, order, axis, keeps),
    )
