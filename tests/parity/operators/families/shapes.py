"""Operators that reshape, reorder, repeat, join, split and slice."""

import math

import numpy as np

from operators import ALL_TYPES, DEFAULT, Case, cases

COMPUTES_WITH_UNKNOWN = {"unknown extent": "it computes with the number that stands for unknown"}


def data(draw, least_rank=1, most_rank=4, *, empty=True):
    return draw.array(draw.shape(least_rank, most_rank, empty=empty), draw.dtype(ALL_TYPES), 0, 9)


def like(draw, x, shape):
    return draw.array(shape, x.dtype.name, 0, 9)


def with_extent(shape, axis, extent):
    shape = list(shape)
    shape[axis] = extent
    return tuple(shape)


def regrouped(draw, shape):
    """Another shape with as many elements."""
    extents = [int(extent) for extent in draw.rng.permutation([*shape, 1])]
    joined = draw.integer(1, len(extents))
    return (math.prod(extents[:joined]), *extents[joined:])


def reshape_codes(draw, shape, reverse, keep, keep_rest, join, split):
    if reverse:
        return reshape_codes(draw, shape[::-1], False, keep, keep_rest, join, split)[::-1]
    codes, rest = [], list(shape)
    while rest:
        code = draw.choice(keep, keep_rest, join, split, -1, rest[0])
        if code == keep_rest:
            return (*codes, code)
        if code == join and len(rest) > 1:
            codes.append(join)
            rest.pop(0)
        elif code == split:
            codes += [split, *draw.choice((1, -1), (-1, rest[0]), (rest[0], 1))]
        else:
            codes.append(keep if code == join or (code == -1 and -1 in codes) else code)
        rest.pop(0)
    return tuple(codes)


@cases("Reshape", weight=2)
def reshape(draw):
    x = data(draw, empty=False)
    if draw.chance(0.25):
        keep = draw.chance()
        target = (7, *regrouped(draw, x.shape[1:])) if keep else regrouped(draw, x.shape)
        target = with_extent(target, -1, 0) if draw.chance() else target
        return Case([x], {"target_shape": target, "keep_highest": keep})
    reverse = draw.flag()
    codes = reshape_codes(draw, x.shape, reverse is True, 0, -2, -3, -4)
    return Case([x], {"shape": draw.choice(regrouped(draw, x.shape), codes), "reverse": reverse})


@cases("_np_reshape", "_npx_reshape", fixed={"order": "MXNet ignores it"})
def numpy_reshape(draw):
    x = data(draw, empty=draw.operator == "_np_reshape")
    attributes = {"newshape": regrouped(draw, x.shape)}
    if draw.operator == "_npx_reshape":
        reverse = draw.flag()
        codes = reshape_codes(draw, x.shape, reverse is True, -2, -4, -5, -6)
        attributes = {"newshape": codes, "reverse": reverse}
    return Case([x], attributes, numpy=True)


@cases("Flatten", "shape_array", "size_array", weight=0.5)
def whole_shape(draw):
    return Case([data(draw)], gradients=draw.operator == "Flatten")


@cases("expand_dims")
def expand_dims(draw):
    x = data(draw, 0)
    return Case([x], {"axis": draw.axis(x.ndim + 1)})


@cases("squeeze", "_np_squeeze")
def squeeze(draw):
    shape = draw.shape(empty=True)
    axes = draw.axes(len(shape))
    for axis in axes:
        shape = with_extent(shape, axis, 1)
    x = draw.array(shape, draw.dtype(ALL_TYPES))
    return Case([x], {"axis": draw.maybe(axes)}, numpy=draw.operator == "_np_squeeze")


@cases("_np_atleast_1d", "_np_atleast_2d", "_np_atleast_3d", weight=0.5)
def at_least(draw):
    x = data(draw, 0)
    others = [like(draw, x, draw.shape(0)) for _ in range(draw.integer(0, 2))]
    faults = {"partial from": "it takes an unknown rank for 0, and wants one dtype"}
    return Case([x, *others], numpy=True, gradients=False, faults=faults)


@cases("reshape_like")
def reshape_like(draw):
    x = data(draw, empty=False)
    begin = draw.integer(0, x.ndim - 1)
    end = draw.integer(begin + 1, x.ndim)
    before, middle, after = draw.shape(0, 1), regrouped(draw, x.shape[begin:end]), draw.shape(0, 1)
    other = draw.array(before + middle + after, draw.dtype(ALL_TYPES))
    return Case(
        [x, other],
        {
            "lhs_begin": draw.choice(begin or DEFAULT, begin - x.ndim),
            "lhs_end": draw.choice(end, end - x.ndim or None),
            "rhs_begin": len(before) or DEFAULT,
            "rhs_end": draw.choice(len(before + middle), -len(after) or None),
        },
    )


@cases("transpose", "_np_transpose")
def transpose(draw):
    x = data(draw, 1, 5)
    is_numpy = draw.operator == "_np_transpose"
    axes = draw.axes(x.ndim, x.ndim, negative=is_numpy)
    return Case([x], {"axes": draw.maybe(axes)}, numpy=is_numpy)


@cases("_np_moveaxis")
def move_axis(draw):
    x = data(draw)
    source = draw.axes(x.ndim)
    destination = draw.axes(x.ndim, x.ndim)[: len(source)]
    return Case([x], {"source": source, "destination": destination}, numpy=True)


@cases("SwapAxis")
def swap_axes(draw):
    x = data(draw)
    return Case([x], {key: draw.maybe(draw.axis(x.ndim)) for key in ("dim1", "dim2")})


@cases("broadcast_to", "broadcast_axis", "broadcast_like")
def broadcast(draw):
    shape = draw.shape()
    axes = draw.axes(len(shape), negative=draw.operator == "broadcast_like")
    narrow = shape
    for axis in axes:
        narrow = with_extent(narrow, axis, 1)
    x = draw.array(narrow, draw.dtype(ALL_TYPES))
    if draw.operator == "broadcast_to":
        target = [0 if a == b and draw.chance() else a for a, b in zip(shape, narrow, strict=True)]
        return Case([x], {"shape": tuple(target)}, condition=4)
    sizes = tuple(shape[axis] for axis in axes)
    if draw.operator == "broadcast_axis":
        return Case([x], {"axis": axes, "size": sizes}, condition=4)
    if draw.chance():
        return Case([x, like(draw, x, shape)], condition=4)
    pairs = {"lhs_axes": axes, "rhs_axes": tuple(range(-len(axes), 0))}
    return Case([x, like(draw, x, (2, *sizes))], pairs, condition=4)


@cases("tile")
def tile(draw):
    return Case([data(draw, 1, 3)], {"reps": draw.integers(draw.integer(0, 3), 1, 3)}, condition=4)


@cases("repeat")
def repeat(draw):
    x = data(draw, 1, 3)
    axis = draw.maybe(draw.choice(None, draw.axis(x.ndim), draw.axis(x.ndim)))
    return Case([x], {"repeats": draw.integer(1, 3), "axis": axis})


@cases("reverse")
def reverse(draw):
    x = data(draw, empty=False)
    return Case([x], {"axis": draw.axes(x.ndim, negative=False)})


@cases("_np_roll")
def roll(draw):
    x = data(draw)
    if draw.chance(0.3):
        return Case([x], {"shift": draw.integer(-9, 9)}, numpy=True)
    axes = draw.axes(x.ndim)
    shift = draw.choice(draw.integer(-9, 9), draw.integers(len(axes), -9, 9))
    return Case([x], {"shift": shift, "axis": axes}, numpy=True)


@cases("depth_to_space", "space_to_depth", weight=0.5)
def blocks(draw):
    side = draw.integer(1, 3)
    factors = (1, side**2, 1, 1) if draw.operator == "depth_to_space" else (1, 1, side, side)
    shape = np.multiply(draw.integers(4, 1, 3), factors)
    return Case([draw.array(shape, draw.dtype(ALL_TYPES))], {"block_size": side})


@cases("Concat", "_rnn_param_concat")
def concat(draw):
    x = data(draw, empty=draw.operator == "Concat")
    axis = draw.axis(x.ndim)
    extents = draw.integers(draw.integer(0, 3), 1, 4)
    others = [like(draw, x, with_extent(x.shape, axis, extent)) for extent in extents]
    faults = {"partial from": not x.shape[axis] and "it counts an unknown part as empty"}
    return Case([x, *others], {"dim": draw.maybe(axis) if axis == 1 else axis}, faults=faults)


@cases("stack")
def stack(draw):
    x = data(draw, 1, 3)
    others = [like(draw, x, x.shape) for _ in range(draw.integer(0, 3))]
    return Case([x, *others], {"axis": draw.maybe(draw.axis(x.ndim + 1))})


@cases("SliceChannel", "_split_v2")
def split_evenly(draw):
    shape, count, squeezes = draw.shape(2), draw.integer(1, 4), draw.chance()
    axis = draw.axis(len(shape))
    shape = with_extent(shape, axis, count if squeezes else count * shape[axis])
    attributes = {"axis": axis, "squeeze_axis": squeezes}
    if draw.operator == "SliceChannel":
        attributes["num_outputs"] = count
    else:
        attributes |= {"indices": (), "sections": count}
    return Case([draw.array(shape, draw.dtype(ALL_TYPES))], attributes)


@cases("_split_v2")
def split_at_indices(draw):
    x = data(draw, empty=False)
    axis = draw.axis(x.ndim)
    starts = [i for i in range(x.shape[axis]) if i == 0 or draw.chance()]
    return Case([x], {"indices": tuple(starts), "axis": axis})


def python_slices(draw, shape):
    """The attributes of a part that has elements, and its shape."""
    parts = []
    for extent in shape[: draw.integer(1, len(shape))]:
        part = slice(0, 0)
        while not range(extent)[part]:
            begin = draw.choice(None, draw.axis(extent))
            end = draw.choice(None, draw.integer(-extent, extent + 2))
            part = slice(begin, end, draw.choice(None, 1, 2, -1, -2))
        parts.append(part)
    steps = tuple(part.step for part in parts)
    attributes = {
        "begin": tuple(part.start for part in parts),
        "end": tuple(part.stop for part in parts),
        "step": steps if any(steps) else DEFAULT,
    }
    return attributes, np.empty(shape)[tuple(parts)].shape


@cases("slice", "_slice_assign", "_slice_assign_scalar")
def slices(draw):
    x = data(draw, empty=False)
    attributes, shape = python_slices(draw, x.shape)
    if draw.operator == "_slice_assign":
        return Case([x, like(draw, x, shape)], attributes, gradients=False)
    if draw.operator == "_slice_assign_scalar":
        return Case([x], {**attributes, "scalar": draw.maybe(draw.number(0, 9))}, gradients=False)
    return Case([x], attributes)


@cases("slice_axis")
def slice_axis(draw):
    x = data(draw, empty=False)
    axis = draw.axis(x.ndim)
    extent = x.shape[axis]
    begin = draw.integer(0, extent - 1)
    end = draw.integer(begin + 1, extent)
    ends = {
        "begin": draw.choice(begin, begin - extent),
        "end": draw.choice(end, end - extent or None),
    }
    return Case([x], {"axis": axis, **ends})


@cases("slice_like")
def slice_like(draw):
    x = data(draw, empty=False)
    other = like(draw, x, [draw.integer(1, extent) for extent in x.shape])
    return Case([x, other], {"axes": draw.maybe(draw.axes(x.ndim))})


@cases("Crop")
def crop(draw):
    size, offset = draw.integers(2, 1, 4), draw.integers(2, 0, 2)
    batch = draw.integers(2, 1, 3)
    x = draw.array((*batch, *(np.add(size, offset) + draw.integers(2, 0, 2))))
    attributes = {"offset": draw.maybe(offset), "center_crop": draw.flag()}
    if draw.chance():
        return Case([x, draw.array(batch + size)], attributes)
    return Case([x], {**attributes, "h_w": size})


@cases("diag", "_np_diagonal", "_np_trace")
def diagonals(draw):
    x = data(draw, 1 if draw.operator == "diag" else 2, empty=False)
    key = "k" if draw.operator == "diag" else "offset"
    if x.ndim == 1:
        return Case([x], {key: draw.maybe(draw.integer(-2, 2))})
    rows, columns = draw.axes(x.ndim, 2)[:2]
    offset = draw.integer(1 - x.shape[rows], x.shape[columns] - 1)
    attributes = {key: offset, "axis1": rows, "axis2": columns}
    return Case([x], attributes, numpy=key == "offset")


@cases("_np_diag", "_np_diagflat")
def numpy_diagonals(draw):
    x = data(draw, 1, 2, empty=False)
    offset = draw.maybe(draw.integer(1 - x.shape[0], x.shape[-1] - 1))
    return Case([x], {"k": offset}, numpy=True, faults=COMPUTES_WITH_UNKNOWN)
