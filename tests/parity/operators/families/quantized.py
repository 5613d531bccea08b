"""Operators on integers that stand for real numbers."""

import numpy as np

from operators import DEFAULT, Case, cases

NO_EFFECT = "it has no effect"
GUESSES = {"partial types": "MXNet guesses uint8 for an operand"}


def integers(draw, shape, dtype):
    return draw.whole(shape, dtype, np.iinfo(dtype).min, np.iinfo(dtype).max)


def byte_type(draw):
    return draw.choice("int8", "uint8")


def ends(draw, dtype="int8"):
    least = 0 if dtype == "uint8" else draw.number(-4, -1)
    return [np.array([x], "float32") for x in (least, draw.number(1, 4))]


def calibration(draw, dtype="int8"):
    least, most = ends(draw, dtype)
    return {"min_calib_range": float(least[0]), "max_calib_range": float(most[0])}


def perhaps_calibration(draw):
    return calibration(draw, byte_type(draw)) if draw.chance() else {}


def operand(draw, shape, dtype=None):
    dtype = dtype or byte_type(draw)
    return [integers(draw, shape, dtype), *ends(draw, dtype)]


def case(inputs, attributes=(), **options):
    return Case(inputs, dict(attributes), gradients=False, train=False, **options)


@cases("_contrib_quantize")
def quantize(draw):
    dtype = byte_type(draw)
    return case([draw.array(draw.shape()), *ends(draw, dtype)], {"out_type": dtype})


@cases("_contrib_quantize_v2")
def quantize_v2(draw):
    attributes = {"out_type": draw.choice("int8", "uint8", "auto")} | perhaps_calibration(draw)
    return case([draw.array((2, *draw.shape(0, 3)))], attributes)


@cases("_contrib_dequantize")
def dequantize(draw):
    return case(operand(draw, draw.shape()))


@cases("_contrib_requantize")
def requantize(draw):
    attributes = perhaps_calibration(draw)
    attributes["out_type"] = draw.choice("int8", "uint8", "auto") if attributes else DEFAULT
    return case(operand(draw, draw.shape(), "int32"), attributes)


@cases("_contrib_quantized_act", fixed={"act_type": "MXNet has only relu"})
def activation(draw):
    return case(operand(draw, draw.shape(), "int8"), {"act_type": "relu"})


@cases("_contrib_quantized_flatten")
def flatten(draw):
    return case(operand(draw, draw.shape(2, 4)))


@cases("_contrib_quantized_embedding", fixed={"dtype": NO_EFFECT})
def embedding(draw):
    rows, columns = shape = draw.shape(2, 2)
    keys = draw.whole(draw.shape(1, 2), "float32", 0, rows - 1)
    attributes = {"input_dim": rows, "output_dim": columns, "sparse_grad": draw.flag()}
    return case([keys, *operand(draw, shape, "int8")], attributes)


@cases("_contrib_quantized_concat")
def concat(draw):
    shape = draw.shape(2, 4)
    operands = [operand(draw, shape) for _ in range(draw.integer(2, 3))]
    inputs = [x[0] for x in operands] + [end for x in operands for end in x[1:]]
    attributes = {"num_args": len(operands), "dim": draw.integer(0, len(shape) - 1)}
    return case(inputs, attributes, faults=GUESSES)


def pair(draw, dtype):
    shape = draw.shape()
    (a, *first), (b, *second) = (operand(draw, shape, dtype) for _ in "ab")
    return [a, b, *first, *second]


@cases("_contrib_quantized_elemwise_add")
def add(draw):
    dtype = byte_type(draw)
    if draw.chance():
        return case(pair(draw, dtype), calibration(draw, dtype), faults=GUESSES)
    return case(pair(draw, dtype), faults=GUESSES, slack=512)  # Of 2^31, so two steps of float32.


@cases("_contrib_quantized_elemwise_mul")
def multiply(draw):
    # MXNet wraps a product that is out of range.
    wide = {"min_calib_range": draw.number(-9, 0), "max_calib_range": draw.number(17, 20)}
    attributes = draw.choice({}, wide, {"enable_float_output": True})
    return case(pair(draw, "int8"), attributes)


def layer(draw, data, weight, has_bias):
    operands = [data, operand(draw, weight, "int8")]
    operands += [operand(draw, weight[:1], "int8")] * has_bias
    return [x[0] for x in operands] + [end for x in operands for end in x[1:]]


def small(operand):
    """Without VNNI, oneDNN's sums of two products saturate at 16 bits."""
    return [operand[0] // 4, *operand[1:]]


@cases("_contrib_quantized_fully_connected")
def fully_connected(draw):
    shape, flatten = draw.shape(2, 3), draw.chance()
    units, no_bias = draw.integer(1, 4), draw.chance()
    weight = (units, int(np.prod(shape[1:])) if flatten else shape[-1])
    inputs = layer(draw, small(operand(draw, shape, "uint8")), weight, not no_bias)
    attributes = {"num_hidden": units, "no_bias": no_bias, "flatten": flatten}
    return case(inputs, attributes, slack=int(not no_bias))  # The bias is cut to a whole number.


@cases("_contrib_quantized_conv", fixed={"num_group": "MXNet takes only 1"})
def convolution(draw):
    kernel, filters, channels = draw.integers(2, 1, 2), draw.integer(1, 4), draw.integer(1, 4)
    data = small(operand(draw, (2, channels, *draw.integers(2, 4, 6)), "uint8"))
    attributes = {key: draw.maybe(draw.integers(2, 1, 2)) for key in ("stride", "pad")}
    attributes |= {
        "kernel": kernel,
        "dilate": draw.maybe((1, 1)),
        "num_filter": filters,
        "no_bias": (no_bias := draw.chance(0.7)),
        "workspace": draw.maybe(256),
        "cudnn_tune": draw.maybe("off"),
        "cudnn_off": draw.flag(),
        "layout": draw.maybe("NCHW"),
    }
    inputs = layer(draw, data, (filters, channels, *kernel), not no_bias)
    if not no_bias:
        inputs[2] = np.zeros_like(inputs[2])  # MXNet adds it without regard to its range.
    faults = dict.fromkeys(["output 1", "output 2"], "MXNet takes the data for int8")
    return case(inputs, attributes, faults=faults)


@cases("_contrib_quantized_pooling", fixed={"p_value": NO_EFFECT})
def pooling(draw):
    attributes = {
        "kernel": draw.choice((1, 3), (3, 3)),
        "pool_type": draw.choice("max", "avg"),
        "global_pool": draw.chance(0.2),
        "cudnn_off": draw.flag(),
        "pooling_convention": draw.maybe("full") if draw.chance(0.3) else "valid",
        "stride": draw.maybe((2, 2)),
        "pad": draw.maybe((0, 1)),
        "count_include_pad": draw.flag(),
        "layout": draw.maybe("NCHW"),
    }
    return case(operand(draw, (2, 3, 5, 7)), attributes)


@cases("_contrib_quantized_batch_norm", fixed={"axis": "MXNet takes only 1"})
def batch_norm(draw):
    data, *range_ = operand(draw, draw.shape(4, 4), "int8")  # MXNet drops a bit of uint8.
    gamma, beta, mean, variance = (draw.array(data.shape[1:2], "float32", 0.5) for _ in range(4))
    flags = ("use_global_stats", "output_mean_var", "cudnn_off")
    attributes = {key: draw.flag() for key in flags} | calibration(draw)
    attributes["momentum"] = draw.maybe(0.5)
    attributes["eps"] = draw.number(1e-9, 1e-8)  # MXNet divides by sqrt(1 + eps) too.
    attributes["fix_gamma"] = draw.chance()
    if attributes["fix_gamma"]:
        gamma = np.ones_like(gamma)  # MXNet uses it all the same.
    return case([data, gamma, beta, mean, variance, *range_], attributes)


@cases("_contrib_calibrate_entropy")
def entropy(draw):
    numbers = draw.rng.standard_normal(2000)
    counts, edges = np.histogram(numbers, 2 * draw.integer(10, 30) + 1, (-4, 4))
    inputs = [x.astype("float32") for x in (counts, edges)]
    return case(inputs, {"num_quantized_bins": 2 * draw.integer(2, 5) + 1})
