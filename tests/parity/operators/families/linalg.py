"""Products, factorizations and solvers for batches of matrices."""

import numpy as np

from operators import Case, cases

REALS = ("float32", "float64")


def batch(draw):
    return draw.shape(0, 2)


def size(draw):
    """Now and then one that makes LAPACK work in blocks."""
    return draw.integer(33, 70) if draw.chance(0.1) else draw.integer(1, 5)


def rotations(draw, leading, n):
    matrices = draw.rng.normal(size=(int(np.prod(leading)), n, n))
    return np.stack([np.linalg.qr(a)[0] for a in matrices]).reshape(*leading, n, n)


def with_spectrum(draw, leading, values, *, symmetric):
    left = rotations(draw, leading, len(values))
    right = left if symmetric else rotations(draw, leading, len(values))
    return left * values @ right.swapaxes(-1, -2)


def triangles(draw, leading, n):
    """Both triangles are far from singular."""
    return draw.array((*leading, n, n), "float64") / n + np.diag(draw.rng.choice([-2, 2, 3], n))


def with_other_upper_triangle(draw, a):
    return a + np.triu(draw.array(a.shape), 1) * draw.chance()


@cases("_linalg_gemm", "_linalg_gemm2")
def product(draw):
    leading, dtype = batch(draw), draw.dtype(REALS)
    rows, depth, columns = draw.integers(3, 1, 5)
    axis = draw.choice(-2, draw.integer(0, len(leading)), draw.integer(-len(leading) - 2, -2))
    flips = draw.chance(), draw.chance()
    attributes = {"transpose_a": flips[0], "transpose_b": flips[1], "axis": axis}
    attributes["alpha"] = draw.maybe(draw.number(-2, 2))
    shapes = [(rows, depth)[:: -1 if flips[0] else 1], (depth, columns)[:: -1 if flips[1] else 1]]
    if draw.operator == "_linalg_gemm":
        shapes.append((rows, columns))
        attributes["beta"] = draw.maybe(draw.number(-2, 2))
    arrays = [np.moveaxis(draw.array(leading + shape, dtype), -2, axis).copy() for shape in shapes]
    return Case(arrays, attributes)


@cases("_linalg_syrk")
def gram_matrix(draw):
    attributes = {"transpose": draw.flag(), "alpha": draw.maybe(draw.number(-2, 2))}
    return Case([draw.array(draw.shape(2, 4), draw.dtype(REALS))], attributes)


@cases("_linalg_trmm", "_linalg_trsm")
def triangular_product(draw):
    leading, n, dtype, right = batch(draw), size(draw), draw.dtype(REALS), draw.chance()
    b = draw.array(leading + (n, size(draw))[:: -1 if right else 1], dtype)
    attributes = {"transpose": draw.flag(), "rightside": right, "lower": draw.flag()}
    attributes["alpha"] = draw.maybe(draw.number(-2, 2))
    return Case([triangles(draw, leading, n).astype(dtype), b], attributes)


@cases("_linalg_potrf")
def cholesky(draw):
    spectrum = draw.rng.uniform(0.5, 3, size(draw))
    if fails := draw.chance(0.15):
        spectrum[0] = -1
    a = with_other_upper_triangle(draw, with_spectrum(draw, batch(draw), spectrum, symmetric=True))
    return Case([a.astype(draw.dtype(REALS))], fails=fails)


@cases("_linalg_potri")
def cholesky_inverse(draw):
    a = triangles(draw, batch(draw), size(draw))
    return Case([a.astype(draw.dtype(REALS))])


@cases("_linalg_inverse", "_linalg_det", "_linalg_slogdet")
def general_matrix(draw):
    a = with_spectrum(draw, batch(draw), draw.rng.uniform(0.6, 1.5, size(draw)), symmetric=False)
    singular = draw.chance(0.15)
    if singular:
        a[..., 0, :] = 0
    fails = singular and draw.operator == "_linalg_inverse"
    return Case([a.astype(draw.dtype(REALS))], fails=fails, numpy=draw.chance(0.3), condition=4)


@cases("_linalg_gelqf")
def lq(draw):
    n = size(draw)
    a = with_spectrum(draw, batch(draw), draw.rng.uniform(0.6, 1.5, n), symmetric=False)
    return Case([a[..., : draw.integer(1, n), :].astype(draw.dtype(REALS))], condition=4)


@cases("_linalg_syevd")
def eigensystem(draw):
    """A vector's error grows with the norm over the gap between eigenvalues, which is n."""
    n = size(draw)
    a = with_spectrum(draw, batch(draw), np.arange(n) - n / 3, symmetric=True)
    return Case([with_other_upper_triangle(draw, a).astype(draw.dtype(REALS))], condition=n)


@cases("_linalg_sumlogdiag")
def logarithms(draw):
    n = size(draw)
    return Case([draw.array((*batch(draw), n, n), draw.dtype(REALS), 0.5, 2)])


@cases("_linalg_extractdiag", "_linalg_extracttrian", "_linalg_makediag", "_linalg_maketrian")
def packing(draw):
    n = size(draw)
    attributes = {"offset": draw.choice(0, draw.integer(1 - n, n - 1))}
    shape = (n, n) if "extract" in draw.operator else (n,)
    if "trian" in draw.operator:
        attributes["lower"] = draw.flag()
    if "maketrian" in draw.operator:
        shape = (n * (n + 1) // 2,)
    return Case([draw.array(batch(draw) + shape, draw.dtype(REALS))], attributes)
