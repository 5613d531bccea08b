"""Layers that divide by a norm or a deviation."""

import numpy as np

from operators import Case, cases

FIXED_GAMMA = {"input 1": "with fix_gamma, it overwrites gamma with ones"}


def statistics_attributes(draw):
    return {
        "eps": draw.number(1e-3, 0.1),
        "momentum": draw.maybe(draw.number(0, 1)),
        "fix_gamma": draw.flag(),
        "use_global_stats": draw.flag(),
        "output_mean_var": draw.flag(),
    }


def batch_norm_operands(draw):
    shape = tuple(extent + 1 for extent in draw.shape(2, 5))
    dtype, axis = draw.dtype(), draw.choice(1, 1, draw.axis(len(shape)))
    wide = "float64" if dtype == "float64" else "float32"
    gamma, beta, mean = (draw.array((shape[axis],), wide) for _ in range(3))
    variance = draw.array((shape[axis],), wide, 0.5, 2)
    return [draw.distinct(shape, dtype), gamma, beta, mean, variance], {
        **statistics_attributes(draw),
        "axis": axis,
        "cudnn_off": draw.flag(),
        "min_calib_range": draw.maybe(-1.0),
        "max_calib_range": draw.maybe(1.0),
    }


def batch_norm_case(draw, inputs, attributes):
    faults = {} if attributes["fix_gamma"] is False else FIXED_GAMMA
    return Case(inputs, attributes, (0, 1, 2), draw.chance(0.7), condition=10, faults=faults)


@cases("BatchNorm", weight=2)
def batch_norm(draw):
    return batch_norm_case(draw, *batch_norm_operands(draw))


@cases("BatchNorm_v1")
def old_batch_norm(draw):
    shape = draw.integers(draw.choice(2, 4), 2, 4)
    inputs = [draw.distinct(shape), *(draw.array(shape[1:2], low=0.5) for _ in range(4))]
    return batch_norm_case(draw, inputs, statistics_attributes(draw))


@cases("_contrib_BatchNormWithReLU")
def batch_norm_with_relu(draw):
    """MXNet has it only in MKLDNN."""
    inputs, attributes = batch_norm_operands(draw)
    inputs[0] = inputs[0].astype(inputs[1].dtype)
    train, shows_statistics = draw.chance(0.7), attributes["output_mean_var"] is True

    def reference(x, gamma, beta, mean, variance):
        x = np.moveaxis(x, attributes["axis"], -1)
        if train and attributes["use_global_stats"] is not True:
            rows = x.reshape(-1, len(gamma))
            mean, variance = rows.mean(0), rows.var(0)
        scale = 1 / np.sqrt(variance + attributes["eps"])
        y = (x - mean) * scale * (gamma if attributes["fix_gamma"] is False else 1) + beta
        y = np.moveaxis(np.maximum(y, 0), -1, attributes["axis"])
        return [y, mean, scale] if shows_statistics else y

    gradients = () if shows_statistics else (0, 1, 2)
    return Case(inputs, attributes, gradients, train, condition=10, reference=reference)


def scaled(draw, shape, count, attributes):
    dtype = "float32" if draw.operator == "InstanceNorm" else draw.dtype()
    inputs = [draw.distinct(shape, dtype), *(draw.array((count,), dtype) for _ in range(2))]
    return Case(inputs, attributes | {"eps": draw.maybe(draw.number(1e-3, 0.1))}, condition=10)


@cases("LayerNorm")
def layer_norm(draw):
    shape = tuple(extent + 2 for extent in draw.shape())
    axis = draw.axis(len(shape))
    return scaled(draw, shape, shape[axis], {"axis": axis, "output_mean_var": draw.flag()})


@cases("InstanceNorm")
def instance_norm(draw):
    shape = (*draw.shape(2, 4), draw.integer(3, 5))
    return scaled(draw, shape, shape[1], {})


@cases("GroupNorm")
def group_norm(draw):
    groups = draw.integer(1, 3)
    shape = (draw.integer(1, 3), groups * draw.integer(1, 3), *draw.shape(0, 2), draw.integer(3, 5))
    return scaled(draw, shape, groups, {"num_groups": groups, "output_mean_var": draw.flag()})


@cases("L2Normalization")
def l2_normalization(draw):
    mode = draw.maybe(draw.choice("instance", "channel", "spatial"))
    x = draw.array(draw.shape(3 if mode == "spatial" else 2), draw.dtype(), 0.3, 2)
    return Case([x], {"mode": mode, "eps": draw.maybe(draw.number(0, 0.1))}, condition=4)


@cases("LRN")
def local_response(draw):
    attributes = {
        "alpha": draw.maybe(draw.number(0, 1)),
        "beta": draw.maybe(draw.number(0.2, 1)),
        "knorm": draw.maybe(draw.number(1, 2)),
        "nsize": draw.choice(1, 3, 5),
    }
    shape = (draw.integer(1, 3), attributes["nsize"] + draw.integer(0, 4), *draw.shape(2, 2))
    return Case([draw.array(shape)], attributes, condition=4)
