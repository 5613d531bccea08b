"""Dense layers, activations, softmax, dropout and attention."""

import numpy as np

from operators import ALL_TYPES, DEFAULT, FLOATS, Case, Sampling, cases


@cases("FullyConnected")
def fully_connected(draw):
    dtype, flatten, no_bias = (
        draw.dtype(("float32", "float32", "float64")),
        draw.flag(),
        draw.flag(),
    )
    x, units = draw.array(draw.shape(), dtype), draw.choice(1, 3, 17)
    features = x.shape[-1] if flatten is False else x[0].size
    inputs = [x, draw.array((units, features), dtype), draw.array((units,), dtype)]
    attributes = {"num_hidden": units, "flatten": flatten, "no_bias": no_bias}
    return Case(inputs[: 2 if no_bias is True else 3], attributes, condition=4)


@cases("Activation", weight=2)
def activation(draw):
    kind = draw.choice("relu", "sigmoid", "tanh", "softrelu", "softsign")
    x = draw.array(draw.shape(0, 5, empty=True), draw.dtype())
    return Case([draw.sprinkle(x, [0, 30, -30]) if draw.chance() else x], {"act_type": kind})


@cases("LeakyReLU", weight=2)
def leaky_relu(draw):
    kind = draw.choice(DEFAULT, "leaky", "elu", "selu", "gelu", "rrelu")
    x = draw.sprinkle(draw.array(draw.shape(), draw.dtype()), [0])
    attributes = {
        "act_type": kind,
        "slope": draw.maybe(draw.number(0, 1)),
        "lower_bound": draw.maybe(draw.number(0, 0.2)),
        "upper_bound": draw.maybe(draw.number(0.3, 0.5)),
    }
    faults = {
        "gradient": kind in ("selu", "rrelu") and "wrong",
        "output 1": "unwritten outside training",
    }
    return Case([x], attributes, train=kind != "rrelu", faults=faults)


@cases("LeakyReLU")
def learned_slopes(draw):
    x = draw.array(draw.shape(), draw.dtype())
    shape = draw.choice((1,), x.shape[:2], x.shape[1:2] or x.shape)

    def reference(x, gamma):
        first_axis = int(gamma.ndim == 1 and x.ndim > 1)
        slopes = gamma.reshape(gamma.shape + (1,) * (x.ndim - first_axis - gamma.ndim))
        return np.where(x > 0, x, slopes * x)

    inputs = [x, draw.array(shape, x.dtype.name)]
    return Case(inputs, {"act_type": "prelu"}, reference=reference, condition=4)


@cases("softmax", weight=2)
@cases("softmin", "log_softmax", weight=2, fixed={"use_length": "only softmax takes lengths"})
def softmax(draw):
    x = draw.array(draw.shape(0, empty=True), draw.dtype(), *draw.choice((-2, 2), (-30, 30)))
    attributes = {
        "axis": draw.maybe(draw.axis(x.ndim)) if x.ndim else DEFAULT,
        "temperature": draw.maybe(draw.number(0.5, 3)),
        "dtype": draw.choice(DEFAULT, DEFAULT, None, draw.dtype()),
    }
    is_narrowed = attributes["dtype"] in FLOATS and np.dtype(attributes["dtype"]) < x.dtype
    faults = {"gradient": is_narrowed and "taken from the rounded output"}
    return Case([x], attributes, condition=4, faults=faults)


@cases("softmax")
def softmax_with_lengths(draw):
    x = draw.array(draw.shape(2), draw.dtype())
    axis = draw.axis(x.ndim)
    lengths = draw.whole(np.delete(x.shape, axis), draw.choice("int32", "int64"), 1, x.shape[axis])
    attributes = {"axis": axis, "use_length": True, "temperature": draw.maybe(2.0)}
    return Case([x, lengths], attributes, condition=4)


@cases("SoftmaxActivation")
def softmax_activation(draw):
    mode = draw.maybe(draw.choice("instance", "channel"))
    x = draw.array(draw.shape(2, 4 if mode == "channel" else 2))
    return Case([x], {"mode": mode})


@cases("Dropout")
def dropout(draw):
    x = np.ones((*draw.shape(0, 2), 8), draw.dtype())
    mode, train = draw.maybe(draw.choice("training", "always")), draw.chance()
    p = draw.choice(DEFAULT, 0, draw.number(0.2, 0.8))
    attributes = {"p": p, "mode": mode, "cudnn_off": draw.flag()}
    attributes["axes"] = draw.maybe(draw.axes(x.ndim, negative=False))
    is_random = p != 0 and (train or mode == "always")
    return Case([x], attributes, train=train, random=Sampling(60, ()) if is_random else None)


@cases("SequenceMask", "SequenceLast")
@cases("SequenceReverse", fixed={"axis": "MXNet has only 0"})
def sequence(draw):
    is_reverse = draw.operator == "SequenceReverse"
    x = draw.array(draw.shape(3 if is_reverse else 2), draw.dtype(ALL_TYPES))
    axis = 0 if is_reverse else draw.integer(0, 1)
    lengths = draw.whole((x.shape[1 - axis],), draw.dtype((*FLOATS, "int32")), 1, x.shape[axis])
    uses_lengths = draw.chance(0.7)
    attributes = {"use_sequence_length": uses_lengths, "axis": axis}
    if draw.operator == "SequenceMask":
        attributes["value"] = draw.maybe(draw.integer(0, 3))
    is_wrong = draw.operator == "SequenceLast" and not uses_lengths
    faults = {"gradient": is_wrong and "reads lengths that it was not given"}
    return Case([x, lengths][: 1 + uses_lengths], attributes, gradients=(0,), faults=faults)


@cases(
    "_contrib_interleaved_matmul_selfatt_qk",
    "_contrib_interleaved_matmul_selfatt_valatt",
    "_contrib_interleaved_matmul_encdec_qk",
    "_contrib_interleaved_matmul_encdec_valatt",
    weight=0.5,
)
def attention(draw):
    queries, keys, batch, heads, size = draw.integers(5, 1, 3)
    shapes = {
        "selfatt_qk": [(keys, batch, heads * 3 * size)],
        "selfatt_valatt": [(keys, batch, heads * 3 * size), (batch * heads, keys, keys)],
        "encdec_qk": [(queries, batch, heads * size), (keys, batch, heads * 2 * size)],
        "encdec_valatt": [(keys, batch, heads * 2 * size), (batch * heads, queries, keys)],
    }[draw.operator.partition("matmul_")[2]]
    return Case([draw.array(shape) for shape in shapes], {"heads": heads})
