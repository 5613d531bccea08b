"""Sketches, masks, tests of whole arrays, and other operators that stand alone."""

import numpy as np

from operators import ALL_TYPES, Case, cases


@cases("_contrib_fft", "_contrib_ifft")
def fourier(draw):
    def forward(x):
        return np.ascontiguousarray(np.fft.fft(x)).view(float)

    def backward(pairs):
        return np.fft.ifft(pairs.view(complex)).real * length

    length = draw.choice(draw.integer(1, 40), 2 ** draw.integer(0, 8), 257)
    is_inverse = draw.operator == "_contrib_ifft"
    leading = draw.choice(draw.shape(1, 1), draw.integers(3, 1, 2))
    x = draw.array((*leading, length * (1 + is_inverse)), draw.dtype())
    attributes = {"compute_size": draw.maybe(draw.integer(1, 9))}
    return Case([x], attributes, reference=backward if is_inverse else forward)


@cases("_contrib_count_sketch")
def count_sketch(draw):
    def reference(x, places, signs):
        return x * signs[0] @ np.eye(width)[places[0].astype(int)]

    shape, width = draw.choice(draw.shape(2, 2), draw.shape(4, 4)), draw.integer(1, 6)
    dtype, row = draw.dtype(), (1, shape[-1])
    hashes = [draw.whole(row, dtype, 0, width - 1), draw.whole(row, dtype, 0, 1) * 2 - 1]
    attributes = {"out_dim": width, "processing_batch_size": draw.maybe(draw.integer(1, 9))}
    return Case([draw.array(shape, dtype), *hashes], attributes, [0], reference=reference)


@cases("_contrib_group_adagrad_update")
def group_adagrad(draw):
    def reference(weight, gradient, history):
        slope = gradient * scale if limit < 0 else np.clip(gradient * scale, -limit, limit)
        return weight - rate * slope / np.sqrt(history + (slope**2).mean(1)[:, None] + epsilon)

    rate, scale, epsilon = (draw.number(0.1, 2) for _ in range(3))
    limit, shape, dtype = draw.choice(-1, draw.number(0.1, 2)), draw.shape(2, 2), draw.dtype()
    inputs = [draw.array(shape, dtype), draw.array(shape, dtype)]
    inputs.append(draw.array((shape[0], 1), dtype, 0, 2))
    attributes = {"lr": rate, "rescale_grad": scale, "clip_gradient": limit, "epsilon": epsilon}
    faults = {"listed": "MXNet cannot make a symbol without the history"}
    return Case(inputs, attributes, gradients=False, reference=reference, faults=faults)


@cases("_contrib_SyncBatchNorm", fixed={"ndev": "MXNet waits for the other devices"})
def synchronized_batch_norm(draw):
    shape = draw.choice((draw.integer(4, 8), draw.integer(1, 4)), (4, *draw.shape(3, 3)))
    inputs = [draw.array(shape), *(draw.array(shape[1:2], "float32", 0.5, 2) for _ in range(4))]
    attributes = {key: draw.flag() for key in ("fix_gamma", "use_global_stats")}
    attributes |= {key: draw.maybe(draw.number(0.01, 0.9)) for key in ("eps", "momentum")}
    # MXNet keeps buffers of the first shape that it sees for a key.
    attributes["key"] = f"layer{draw.integer(0, 2**40)}"
    train = draw.chance(0.7)
    shows = train and attributes["use_global_stats"] is not True and draw.chance()
    attributes["output_mean_var"] = shows
    faults = {"input 1": attributes["fix_gamma"] is not False and "MXNet overwrites gamma with 1"}
    return Case(inputs, attributes, [0, 1, 2] * train, train, condition=4, faults=faults)


@cases("cast_storage", fixed={"stype": "all arrays are dense"})
def cast_storage(draw):
    return Case([draw.array(draw.shape(), draw.dtype(ALL_TYPES))], {"stype": "default"})


@cases("all_finite", "multi_all_finite")
def finiteness(draw):
    dtype, is_list = draw.dtype(), draw.operator == "multi_all_finite"
    inputs = [draw.array(draw.shape(), dtype) for _ in range(draw.integer(1, 4 if is_list else 1))]
    if draw.chance():
        inputs[-1] = draw.sprinkle(inputs[-1])
    starts = draw.chance()
    attributes = {"init_output": starts} | ({"num_arrays": len(inputs)} if is_list else {})
    faults = {"bound": not starts and "MXNet leaves the output unwritten"}
    return Case(inputs, attributes, gradients=False, out=[draw.whole([1])], faults=faults)


@cases("_contrib_allclose", weight=2)
def closeness(draw):
    b = draw.array(draw.shape(1, 2), draw.dtype(("float32", "float64", "int32")))
    if draw.chance(0.3):
        b = draw.sprinkle(b, [np.nan])
    a = (b + draw.array(b.shape) * draw.choice(0, 1e-3, 0.1, 1)).astype(b.dtype)
    attributes = {key: draw.maybe(draw.number(0, 0.3)) for key in ("rtol", "atol")}
    attributes["equal_nan"] = draw.flag()
    return Case([a, b], attributes, gradients=False, numpy=draw.chance())


@cases("_contrib_boolean_mask", fixed={"axis": "MXNet has only axis 0"})
def boolean_mask(draw):
    x = draw.array(draw.shape(), draw.dtype(ALL_TYPES))
    mask = draw.whole(x.shape[:1], draw.dtype((*ALL_TYPES, "bool")), 0, 1)
    faults = {"bound": "Moxie cannot bind an operator whose shape depends on elements"}
    return Case([x, mask], gradients=[0], numpy=not mask.any() or draw.chance(), faults=faults)


@cases("_npx_nonzero")
def nonzero(draw):
    x = draw.whole(draw.shape(0, 4, empty=True), draw.dtype((*ALL_TYPES, "bool")), 0, 2)
    faults = {"bound": "Moxie cannot bind an operator whose shape depends on elements"}
    return Case([x], gradients=False, numpy=True, faults=faults)


@cases("_npx_constraint_check")
def constraint(draw):
    return Case([np.ones(draw.shape(0, 3), bool)], {"msg": draw.maybe("Too small.")}, numpy=True)


@cases("Custom")
def custom(draw):
    op_type, count = draw.choice(("power", 1), ("scaled_power", 2))
    shape, dtype = draw.shape(), draw.dtype()
    attributes = {"op_type": op_type, "exponent": draw.maybe(draw.integer(1, 3))}
    return Case([draw.array(shape, dtype) for _ in range(count)], attributes, condition=4)
