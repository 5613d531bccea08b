"""Functions of one or two arrays, element by element, and casts."""

import numpy as np

from operators import ALL_TYPES, FLOATS, INTEGERS, Case, cases

SPECIAL = (np.nan, np.inf, -np.inf, 0.0)


def names(text):
    return text.split()


# Intervals on which each function is defined and well conditioned.
DOMAINS = {
    **dict.fromkeys(names("sqrt rsqrt log log2 log10 reciprocal rcbrt cbrt"), (0.2, 9)),
    **dict.fromkeys(names("arcsin arccos arctanh erfinv"), (-0.9, 0.9)),
    **dict.fromkeys(names("exp expm1 erf tanh sigmoid softsign sin cos sinh cosh"), (-4, 4)),
    **dict.fromkeys(names("arctan arcsinh degrees radians square"), (-9, 9)),
    **dict.fromkeys(names("gamma gammaln"), (0.2, 5)),
    "log1p": (-0.8, 9),
    "tan": (-1.3, 1.3),
    "arccosh": (1.2, 9),
}


@cases(*DOMAINS, weight=0.5)
def smooth(draw):
    x = draw.array(draw.shape(0, empty=True), draw.dtype(), *DOMAINS[draw.operator])
    return Case([x], condition=4)


@cases(*DOMAINS, weight=0.25)
def smooth_at_the_edges(draw):
    """Poles, the ends of the domain and what lies outside it."""
    edges = [*SPECIAL, 1, -1, 2, -2, 0.5, -1.5]
    return Case([draw.rng.permutation(edges).astype(draw.dtype())], gradients=False, condition=4)


@cases(*names("square sqrt exp log degrees radians"), weight=0.25)
def smooth_on_integers(draw):
    return Case([draw.whole(draw.shape(), draw.dtype(["int32", "int64"]), 1, 11)])


@cases(
    *names("_copy _np_copy BlockGrad zeros_like ones_like negative abs sign relu floor"),
    *names("ceil trunc fix round rint logical_not _contrib_round_ste _contrib_sign_ste"),
    weight=0.75,
)
def piecewise_linear(draw):
    dtype = draw.dtype(ALL_TYPES)
    x = np.asarray(draw.whole(draw.shape(0, empty=True), "float64", -12, 12) / 4).astype(dtype)
    if draw.chance(0.3):
        return Case([draw.sprinkle(x, SPECIAL)], gradients=draw.operator == "relu")
    return Case([x])


@cases("_contrib_div_sqrt_dim", weight=0.5)
def scaled_by_width(draw):
    return Case([draw.array(draw.shape(), draw.dtype())])


@cases("clip")
def clip(draw):
    x = draw.whole(draw.shape(empty=True), draw.dtype(ALL_TYPES), -4, 4)
    low = draw.integer(0, 2) if x.dtype == "uint8" else draw.choice(-3, -1.5, 0, 1)
    bounds = {"a_min": low, "a_max": low + draw.choice(0, 1, 2.5)}
    return Case([draw.sprinkle(x, (np.inf, -np.inf))], bounds)


@cases("hard_sigmoid")
def hard_sigmoid(draw):
    x = draw.whole(draw.shape(), draw.dtype(), -4, 4)
    return Case([x], {"alpha": draw.maybe(draw.choice(0.25, 1)), "beta": draw.maybe(0.25)})


@cases("smooth_l1", misdescribed="scalar has a default, but is listed as required")
def smooth_l1(draw):
    return Case([draw.array(draw.shape(), draw.dtype())], {"scalar": draw.number(0.5, 2)})


@cases("_contrib_quadratic")
def quadratic(draw):
    x = draw.array(draw.shape(), draw.dtype())
    return Case([x], {key: draw.maybe(draw.number(-2, 2)) for key in "abc"}, condition=4)


@cases("_contrib_gradientmultiplier")
def gradient_multiplier(draw):
    x = draw.array(draw.shape(), draw.dtype())
    return Case([x], {"scalar": draw.maybe(draw.number(-2, 2)), "is_int": draw.flag()})


def kind_of(operator):
    """ "div" for elemwise_div, broadcast_div, _div_scalar and so on."""
    for word in ("_scatter", "elemwise", "broadcast", "_scalar", "_grad"):
        operator = operator.replace(word, "")
    return operator.strip("_")


def operand(draw, shape, dtype, is_right):
    kind = kind_of(draw.operator)
    if kind in ("power", "rpower"):
        whole = dtype in INTEGERS
        return draw.array(shape, dtype, -2 * (not whole) if is_right else 0.5, 3)
    if kind in ("mod", "rmod", "div", "rdiv", "hypot"):
        signs = 1 if dtype == "uint8" else draw.rng.choice([-1, 1], shape)
        return np.asarray(draw.whole(shape, "int64", 1, 4 if is_right else 9) * signs).astype(dtype)
    if kind in ("add", "plus", "sub", "minus", "rminus", "mul"):
        return draw.array(shape, dtype, -4, 4)
    return draw.whole(shape, dtype, 0 if dtype == "uint8" else -2)


def binary(draw, left_shape, right_shape):
    dtype = draw.dtype(ALL_TYPES)
    inputs = [operand(draw, left_shape, dtype, False), operand(draw, right_shape, dtype, True)]
    if draw.chance(0.2):
        return Case([draw.sprinkle(x, SPECIAL) for x in inputs], gradients=False, condition=4)
    crashes = draw.operator.startswith("broadcast") and 0 in left_shape + right_shape
    faults = {"gradient": crashes and "it may crash where an operand is empty"}
    return Case(inputs, gradients=draw.operator != "_grad_add", condition=4, faults=faults)


COMMON = names(
    "power maximum minimum equal not_equal greater greater_equal lesser lesser_equal mod hypot "
    "logical_and logical_or logical_xor"
)
ARITHMETIC = names("add sub mul div")


@cases(
    *(f"_{kind}" for kind in COMMON),
    *(f"elemwise_{kind}" for kind in ARITHMETIC),
    *names("_grad_add _scatter_elemwise_div _identity_with_attr_like_rhs"),
    weight=0.75,
)
def same_shapes(draw):
    shape = draw.shape(0, empty=True)
    return binary(draw, shape, shape)


@cases(*(f"broadcast_{kind}" for kind in COMMON + ARITHMETIC))
def broadcasting(draw):
    shape = draw.shape(1, 5, empty=True)
    shapes = [tuple(1 if draw.chance(0.3) else extent for extent in shape) for _ in "lr"]
    shorter = draw.integer(0, 1)
    shapes[shorter] = shapes[shorter][draw.integer(0, len(shape)) * draw.chance() :]
    return binary(draw, *shapes)


@cases(
    *(f"_{kind}_scalar" for kind in COMMON),
    *(f"_{kind}_scalar" for kind in names("plus minus rminus mul div rdiv rpower rmod")),
    *names("_scatter_plus_scalar _scatter_minus_scalar"),
    weight=0.75,
)
def with_scalar(draw):
    dtype, is_int = draw.dtype(ALL_TYPES), draw.flag()
    is_reversed = draw.operator.startswith("_r")
    x = operand(draw, draw.shape(0, empty=True), dtype, is_reversed)
    # The fraction leads away from 0, since MXNet crashes on integer division by that.
    scalar = float(operand(draw, (), dtype, not is_reversed))
    scalar += np.copysign(draw.choice(0, 0, 0.25), scalar)
    attributes = {"scalar": draw.maybe(scalar), "is_int": is_int}
    if draw.chance(0.2):
        return Case([draw.sprinkle(x, SPECIAL)], attributes, gradients=False, condition=4)
    return Case([x], attributes, condition=4)


@cases("add_n")
def add_n(draw):
    shape, dtype = draw.shape(empty=True), draw.dtype(ALL_TYPES)
    return Case([draw.array(shape, dtype) for _ in range(draw.integer(1, 6))], condition=4)


@cases("where")
def where(draw):
    shape, dtype = draw.shape(empty=True), draw.dtype(ALL_TYPES)
    condition = draw.whole(draw.choice(shape, shape[:1]), draw.dtype(ALL_TYPES), 0, 2)
    return Case([condition, *(draw.sprinkle(draw.array(shape, dtype)) for _ in "xy")])


@cases("Cast", "amp_cast")
def cast(draw):
    types = (*ALL_TYPES, "bool") if draw.operator == "Cast" else (*FLOATS, "int32")
    source, target = draw.dtype(types), draw.dtype(types)
    x = draw.array(draw.shape(0, empty=True), "float64", -100 * (target != "uint8"), 100)
    return Case([x.astype(source)], {"dtype": target}, gradients=target in FLOATS)


@cases("_copyto")
def copy_to_another_type(draw):
    x = draw.array(draw.shape(), draw.dtype(ALL_TYPES), 0, 100)
    return Case([x], out=[np.zeros(x.shape, draw.dtype(ALL_TYPES))], gradients=False)


@cases("amp_multicast")
def multicast(draw):
    # MXNet may convert the others to the dtype of a first input that it should have left alone.
    mixable = ("float16", "float32")
    types = [mixable] + [(*mixable, *mixable, "float64", "int32")] * draw.integer(0, 2)
    inputs = [draw.array(draw.shape(), draw.dtype(options)) for options in types]
    faults = {"partial types": "it decides before it knows all the dtypes"}
    return Case(inputs, {"num_outputs": len(inputs), "cast_narrow": draw.flag()}, faults=faults)
