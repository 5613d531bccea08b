"""Convolution, its transpose, pooling and upsampling."""

import numpy as np

from operators import DEFAULT, Case, cases

LAYOUTS = {1: "NCW", 2: "NCHW", 3: "NCDHW"}


def hints(draw):
    """Attributes that choose among a GPU's kernels."""
    return {
        "workspace": draw.maybe(draw.integer(256, 1024)),
        "cudnn_tune": draw.maybe(draw.choice("off", "fastest", "limited_workspace")),
        "cudnn_off": draw.flag(),
    }


def window(draw, rank):
    return {
        "kernel": draw.integers(rank, 1, 3),
        "stride": draw.integers(rank, 1, draw.choice(1, 3)),
        "dilate": draw.integers(rank, 1, draw.choice(1, 1, 2)),
        "pad": draw.integers(rank, 0, 2),
    }


def spans(steps):
    return (np.array(steps["kernel"]) - 1) * steps["dilate"] + 1


def without_defaults(draw, steps):
    plain = {"stride": 1, "dilate": 1, "pad": 0, "adj": 0}
    return {
        key: draw.maybe(value) if set(value) == {plain.get(key)} else value
        for key, value in steps.items()
    }


def filtering(draw, extents, steps, dtype, **options):
    groups = draw.choice(1, 1, 2, 3)
    channels, filters = (groups * draw.choice(1, 2, 3, 9) for _ in range(2))
    is_transposed = draw.operator == "Deconvolution"
    matrix = (channels, filters // groups) if is_transposed else (filters, channels // groups)
    no_bias = draw.chance()
    inputs = [
        draw.array((draw.integer(1, 3), channels, *extents), dtype),
        draw.array((*matrix, *steps["kernel"]), dtype),
        draw.array((filters,), dtype),
    ]
    attributes = without_defaults(draw, steps) | hints(draw)
    attributes |= {"num_filter": filters, "num_group": groups, "no_bias": no_bias}
    attributes["layout"] = draw.maybe(LAYOUTS[len(extents)])
    return Case(inputs[: 3 - no_bias], attributes, condition=4, **options)


@cases("Convolution", "Convolution_v1", weight=2)
def convolution(draw):
    is_old = draw.operator.endswith("v1")
    rank = 2 if is_old else draw.integer(1, 3)
    steps = window(draw, rank)
    extents = spans(steps) + draw.integers(rank, 0, draw.choice(4, 4, 14 if rank < 3 else 2))
    wrong = is_old and max(steps["dilate"]) > 1 and "wrong with dilation"
    dtype = draw.dtype(("float32", "float32", "float64"))
    return filtering(draw, extents, steps, dtype, faults={"gradient 0": wrong})


@cases("Deconvolution", weight=2)
def deconvolution(draw):
    rank = draw.integer(1, 2)
    steps = window(draw, rank)
    if max(steps["stride"]) > 1:
        steps["dilate"] = (1,) * rank  # MXNet's own kernel is wrong with both.
    extents = np.array(draw.integers(rank, 1, 5))
    covered = (extents - 1) * steps["stride"] + spans(steps)
    steps["pad"] = tuple(np.minimum(steps["pad"], (covered - 1) // 2).tolist())
    steps["adj"] = tuple(draw.integer(0, stride - 1) for stride in steps["stride"])
    if draw.chance(0.3):
        steps["target_shape"] = tuple(
            (covered - 2 * np.array(steps["pad"]) + steps["adj"]).tolist()
        )
        steps["target_shape"] = tuple(np.minimum(steps["target_shape"], covered).tolist())
    return filtering(draw, extents, steps, draw.dtype(("float32", "float32", "float64")))


@cases("Pooling", weight=4)
def pooling(draw):
    rank, kind = draw.integer(1, 3), draw.choice("max", "max", "avg", "avg", "sum", "lp")
    steps = window(draw, rank)
    del steps["dilate"]
    steps["pad"] = tuple(draw.integer(0, extent - 1) for extent in steps["kernel"])
    convention = draw.choice(DEFAULT, "valid", "full", "same" if rank == 1 else "full")
    if convention == "same":
        kind, steps["pad"] = "max", (0,)
    if convention == "full":  # So that no window lies wholly outside the data.
        room = np.subtract(steps["kernel"], steps["pad"])
        steps["stride"] = tuple(np.minimum(steps["stride"], room).tolist())
    extents = np.add(steps["kernel"], draw.integers(rank, 0, 4))
    batch, channels = draw.integer(1, 2), draw.choice(1, 3, 21)
    is_last = draw.chance(0.3)
    shape = (batch, *extents, channels) if is_last else (batch, channels, *extents)
    layout = LAYOUTS[rank].replace("C", "") + "C" if is_last else draw.maybe(LAYOUTS[rank])
    dtype = draw.dtype()
    x = draw.array(shape, dtype, 0.5, 2) if kind == "lp" else draw.array(shape, dtype)
    if kind == "max" and draw.chance():
        x = draw.whole(shape, dtype)
    attributes = without_defaults(draw, steps) | {
        "pool_type": kind,
        "global_pool": draw.maybe(draw.chance(0.3)),
        "cudnn_off": draw.flag(),
        "pooling_convention": convention,
        "p_value": draw.integer(1, 3) if kind == "lp" else DEFAULT,
        "count_include_pad": draw.flag(),
        "layout": layout,
    }
    return Case([x], attributes, condition=4)


@cases("Pooling_v1", weight=2)
def old_pooling(draw):
    kernel = draw.integers(2, 1, 3)
    x = draw.distinct(
        (*draw.integers(2, 1, 3), *np.add(kernel, draw.integers(2, 0, 4))), draw.dtype()
    )
    is_global = draw.chance(0.2)
    attributes = {
        "kernel": kernel,
        "pool_type": draw.maybe(draw.choice("max", "avg", "sum")),
        "global_pool": is_global,
        "pooling_convention": draw.maybe(draw.choice("valid", "full")),
        "stride": draw.maybe(tuple(draw.integer(1, extent) for extent in kernel)),
        "pad": DEFAULT if is_global else draw.maybe(tuple(draw.integer(0, k - 1) for k in kernel)),
    }
    return Case([x], attributes, condition=4)


@cases("UpSampling")
def nearest(draw):
    dtype, mode = draw.dtype(), draw.maybe(draw.choice("concat", "sum"))
    batch, channels, height, width = draw.integers(4, 1, 3)
    factors = [2, *draw.integers(draw.integer(0, 2), 1, 2)]
    inputs = [
        draw.array((batch, channels + i * (mode != "sum"), height * k, width * k), dtype)
        for i, k in enumerate(factors)
    ]
    attributes = {"scale": draw.integer(1, 3), "sample_type": "nearest", "multi_input_mode": mode}
    return Case(inputs, attributes, condition=4)


@cases("UpSampling", weight=0.5)
def bilinear(draw):
    scale, dtype, shape = draw.integer(1, 3), draw.dtype(("float32", "float64")), draw.shape(4, 4)
    weights = draw.array((shape[1], 1, *[2 * scale - scale % 2] * 2), dtype)
    attributes = {"scale": scale, "sample_type": "bilinear", "num_filter": shape[1]}
    attributes["workspace"] = draw.maybe(256)
    return Case([draw.array(shape, dtype), weights], attributes, condition=4)


@cases("Pad")
def pad(draw):
    x = draw.array(draw.shape(4, 5), draw.dtype())
    mode = draw.choice("constant", "edge", "reflect")
    widths = [draw.integer(0, n - 1 if mode == "reflect" else 3) for n in x.shape[2:] for _ in "ab"]
    attributes = {"mode": mode, "pad_width": (0, 0, 0, 0, *widths)}
    return Case([x], attributes | {"constant_value": draw.maybe(draw.number(-2, 2))}, condition=4)
