"""NumPy's functions, element by element."""

import numpy as np

from operators import ALL_TYPES, FLOATS, INTEGERS, Case, cases
from operators.families.elementwise import DOMAINS, SPECIAL

SMOOTH = "sqrt log log2 log10 reciprocal cbrt arcsin arccos arctanh exp expm1 tanh sin cos sinh"
SMOOTH += " cosh arctan arcsinh degrees radians square log1p tan arccosh"
COMPARISONS = "equal not_equal less less_equal greater greater_equal"
BITWISE = "bitwise_and bitwise_or bitwise_xor lcm"


def npi(text, suffix=""):
    return [f"_npi_{name}{suffix}" for name in text.split()]


def broadcastable(draw, count=2, empty=True):
    shape = draw.shape(0, empty=empty)
    tails = [shape[draw.integer(0, len(shape)) if i else 0 :] for i in draw.rng.permutation(count)]
    return [tuple(1 if draw.chance(0.2) else extent for extent in tail) for tail in tails]


def nonzero(draw, shape, dtype):
    """Odd quarters, which makes no remainder 0 by accident."""
    signs = draw.rng.choice([-1, 1], shape) if np.dtype(dtype).kind != "u" else 1
    steps = 2 * draw.whole(shape, "int64", 2, 7) + 1
    return np.asarray(signs * steps / 4).astype(dtype)


@cases(*npi(SMOOTH), "_npx_sigmoid", weight=0.25)
def smooth(draw):
    x = draw.array(draw.shape(0, empty=True), draw.dtype(), *DOMAINS[draw.operator[5:]])
    return Case([x], condition=4, numpy=True)


@cases(*npi("absolute negative sign floor ceil trunc fix rint"), "_npx_relu", weight=0.5)
def piecewise_linear(draw):
    x = draw.whole(draw.shape(0, empty=True), "float64", -12, 12) / 4
    return Case([np.asarray(x).astype(draw.dtype(ALL_TYPES))], numpy=True)


@cases(*npi("logical_not isnan isinf isposinf isneginf isfinite"), weight=0.5)
def predicates(draw):
    x = draw.whole(draw.shape(0, empty=True), draw.dtype((*ALL_TYPES, "bool")), 0, 2)
    return Case([draw.sprinkle(x)], gradients=False, numpy=True)


@cases("_npi_bitwise_not", weight=0.5)
def complement(draw):
    return Case([draw.whole(draw.shape(0), draw.dtype((*INTEGERS, "bool")), 0, 99)], numpy=True)


@cases("_npi_around")
def around(draw):
    x = draw.whole(draw.shape(0), draw.dtype(("float32", "float64")), -400, 400) / 8
    decimals = draw.integer(-1, 2)
    return Case(
        [x],
        {"decimals": decimals},
        gradients=False,
        numpy=True,
        reference=lambda x: np.around(x, decimals),
    )


@cases("_npi_nan_to_num")
def nan_to_num(draw):
    x = draw.sprinkle(draw.array(draw.shape(), draw.dtype()), SPECIAL)
    numbers = {key: draw.maybe(draw.integer(-9, 9)) for key in ("nan", "posinf", "neginf")}
    return Case([x], {"copy": draw.flag(), **numbers}, numpy=True)


@cases(*npi("add subtract multiply true_divide mod copysign"), weight=0.75)
def arithmetic(draw):
    dtype = draw.dtype(ALL_TYPES)
    return Case([nonzero(draw, x, dtype) for x in broadcastable(draw)], numpy=True, condition=4)


@cases(*npi("add subtract multiply true_divide"), weight=0.5)
def of_two_dtypes(draw):
    dtypes = draw.rng.permutation([draw.dtype(FLOATS), draw.dtype(("int32", "int64", "bool"))])
    inputs = [nonzero(draw, *pair) for pair in zip(broadcastable(draw), dtypes, strict=True)]
    return Case(inputs, gradients=False, numpy=True)


@cases(*npi("power hypot arctan2 ldexp"), weight=0.75)
def real_functions(draw):
    dtype, (first, second) = draw.dtype(), broadcastable(draw)
    a = (
        draw.array(first, dtype, 0.3, 2)
        if draw.operator == "_npi_power"
        else nonzero(draw, first, dtype)
    )
    return Case([a, nonzero(draw, second, dtype)], numpy=True, condition=8)


@cases(*npi(BITWISE), weight=0.5)
def integer_functions(draw):
    dtype = draw.dtype(INTEGERS)
    return Case([draw.array(x, dtype, -11, 11) for x in broadcastable(draw)], numpy=True)


@cases(*npi(COMPARISONS), weight=0.5)
def comparisons(draw):
    dtype = draw.dtype((*ALL_TYPES, "bool"))
    inputs = [draw.sprinkle(draw.whole(x, dtype, 0, 2)) for x in broadcastable(draw)]
    return Case(inputs, gradients=False, numpy=True)


@cases(
    *npi("add subtract rsubtract multiply true_divide rtrue_divide mod rmod", "_scalar"), weight=0.5
)
def arithmetic_with_a_number(draw):
    x = nonzero(draw, draw.shape(0, empty=True), draw.dtype((*FLOATS, "int32", "int64")))
    return Case([x], {"scalar": draw.choice(-2, 2, 4), "is_int": draw.flag()}, numpy=True)


@cases(*npi("power rpower arctan2 rarctan2 copysign rcopysign ldexp rldexp", "_scalar"), weight=0.5)
def real_functions_with_a_number(draw):
    x = draw.array(draw.shape(0, empty=True), draw.dtype(), 0.3, 2)
    scalar = draw.choice(0.5, 2, 3 if "rpower" in draw.operator else -1.5)
    attributes = {"scalar": scalar, "is_int": draw.flag()}
    is_wrong = "copysign" in draw.operator or "rarctan2" in draw.operator
    faults = {"gradient": is_wrong and "MXNet's fails, or is wrong"}
    return Case([x], attributes, numpy=True, condition=4, faults=faults)


@cases(*npi(BITWISE, "_scalar"), weight=0.5, fixed={"is_int": "MXNet crashes without it"})
def integer_functions_with_a_number(draw):
    x = draw.array(draw.shape(0), draw.dtype(INTEGERS), -11, 11)
    return Case([x], {"scalar": draw.integer(0, 11)}, numpy=True)


@cases(*npi(COMPARISONS, "_scalar"), weight=0.5)
def comparisons_with_a_number(draw):
    x = draw.sprinkle(draw.whole(draw.shape(0, empty=True), draw.dtype(ALL_TYPES), 0, 2))
    return Case(
        [x], {"scalar": draw.integer(0, 2), "is_int": draw.flag()}, gradients=False, numpy=True
    )


@cases(*npi("where where_lscalar where_rscalar where_scalar2"), weight=0.75)
def where(draw):
    keys = {"where": [], "where_scalar2": ["x", "y"]}.get(draw.operator[5:], ["scalar"])
    first, *others = broadcastable(draw, 3 - len(keys), empty=False)  # Or MXNet crashes.
    dtype = draw.dtype(ALL_TYPES)
    inputs = [draw.whole(first, draw.dtype(("bool", "float32")), 0, 1)]
    inputs += [draw.array(shape, dtype) for shape in others]
    numbers = {key: draw.maybe(draw.integer(1, 9)) for key in keys}
    faults = {
        "partial shapes": "MXNet takes the known inputs for all that broadcast",
        "gradient": len(keys) == 1 and "MXNet's is wrong with a number",
    }
    return Case(inputs, numbers, gradients=range(1, len(inputs)), numpy=True, faults=faults)
