"""NumPy's ways of making, joining, rearranging and editing arrays."""

import numpy as np

from operators import ALL_TYPES, DEFAULT, Case, cases

UNBOUND = {"bound": "Moxie cannot bind an operator whose shape depends on elements"}


def result_type(draw, dtypes=ALL_TYPES):
    return {"ctx": draw.maybe("cpu(0)"), "dtype": draw.maybe(draw.dtype(dtypes))}


def data(draw, shape):
    return draw.distinct(shape, draw.dtype(ALL_TYPES))


@cases("_npi_zeros", "_npi_ones", weight=0.5)
def constants(draw):
    return Case([], {"shape": draw.shape(0, empty=True), **result_type(draw)}, numpy=True)


@cases("_npi_identity", weight=0.5)
def identity(draw):
    return Case([], {"shape": (draw.integer(0, 4),) * 2, **result_type(draw)}, numpy=True)


@cases("_npi_eye")
def eye(draw):
    sizes = {"N": draw.integer(0, 4), "M": draw.maybe(draw.integer(0, 4))}
    return Case(
        [], {**sizes, "k": draw.maybe(draw.integer(-3, 3)), **result_type(draw)}, numpy=True
    )


@cases("_npi_arange", fixed=dict.fromkeys(["repeat", "infer_range"], "NumPy does not have it"))
def arange(draw):
    bounds = {"start": draw.integer(0, 9), "stop": draw.integer(0, 9)}
    step = draw.maybe(draw.choice(-2, -1, 1, 3))
    return Case([], {**bounds, "step": step, **result_type(draw)}, numpy=True)


@cases("_npi_logspace")
def logspace(draw):
    bounds = {"start": draw.number(-1, 1), "stop": draw.number(-1, 2), "num": draw.integer(0, 6)}
    options = {"endpoint": draw.flag(), "base": draw.maybe(draw.number(0.5, 4))}
    return Case([], {**bounds, **options, **result_type(draw, ["float32", "float64"])}, numpy=True)


@cases("_npi_indices", weight=0.5)
def indices(draw):
    return Case([], {"dimensions": draw.shape(1, 3), **result_type(draw)}, numpy=True)


@cases("_npi_hanning", "_npi_hamming", "_npi_blackman", weight=0.5)
def windows(draw):
    attributes = {"M": draw.integer(-1, 9), **result_type(draw, ["float32", "float64"])}
    return Case([], attributes, numpy=True, condition=4)


@cases("_npi_full_like", weight=0.5)
def full_like(draw):
    attributes = {"fill_value": draw.integer(0, 9), **result_type(draw)}
    return Case([data(draw, draw.shape(0, empty=True))], attributes, gradients=False, numpy=True)


@cases("_npi_diag_indices_from", weight=0.5)
def diagonal_indices(draw):
    return Case(
        [data(draw, (draw.integer(1, 3),) * draw.integer(2, 4))], gradients=False, numpy=True
    )


@cases("_npi_tril")
def lower_triangle(draw):
    return Case([data(draw, draw.shape())], {"k": draw.maybe(draw.integer(-3, 3))}, numpy=True)


def parts(draw, shape, axis):
    dtype = draw.dtype(ALL_TYPES)
    shapes = [list(shape) for _ in range(draw.integer(1, 3))]
    for each in shapes if axis is not None and axis < len(shape) else []:
        each[axis] = draw.integer(1, 3)
    return [draw.array(each, dtype) for each in shapes]


@cases("_npi_concatenate", misdescribed="it lists dim, but takes axis", fixed={"dim": "see axis"})
def concatenate(draw):
    shape = draw.shape()
    axis = draw.axis(len(shape))
    inputs, axis = parts(draw, shape, axis), draw.choice(axis, axis, None)
    faults = {"inferred shapes": axis is None and "MXNet reports the inputs as flat"}
    return Case(inputs, {"axis": axis}, numpy=True, faults=faults)


@cases("_npi_stack", weight=0.5)
def stack(draw):
    shape = draw.shape(0)
    return Case(
        parts(draw, shape, None), {"axis": draw.maybe(draw.axis(len(shape) + 1))}, numpy=True
    )


@cases("_npi_vstack", "_npi_column_stack")
@cases("_npi_hstack", "_npi_dstack", fixed={"dim": "the name says which"})
def piles(draw):
    shape = draw.shape(0)
    axis = {"_npi_vstack": 0 if len(shape) > 1 else None, "_npi_dstack": 2}.get(draw.operator, 1)
    is_row = draw.operator == "_npi_vstack"
    faults = {
        "inferred shapes": not is_row and len(shape) <= axis and "MXNet misreports the inputs",
        "partial": not is_row and "MXNet takes the known inputs for all",
    }
    return Case(parts(draw, shape, axis), numpy=True, faults=faults)


@cases(
    "_npi_hsplit", "_npi_dsplit", fixed=dict.fromkeys(["axis", "squeeze_axis"], "NumPy lacks it")
)
def splits(draw):
    axis = 1 if draw.operator == "_npi_hsplit" else 2
    shape = list(draw.shape(axis + 1))
    shape[axis] = 6
    places = draw.choice({"indices": (0, 1, draw.integer(2, 5))}, {"indices": (), "sections": 3})
    return Case([data(draw, shape)], {**places, "axis": axis}, numpy=True)


@cases("_npi_flip")
def flip(draw):
    shape = draw.shape()
    axes = draw.axes(len(shape), negative=False)
    return Case([data(draw, shape)], {"axis": draw.choice(axes, axes, None)}, numpy=True)


@cases("_npi_rot90")
def rotate(draw):
    shape = draw.shape(2)
    attributes = {"k": draw.maybe(draw.integer(-5, 5)), "axes": draw.axes(len(shape), 2)[:2]}
    faults = {
        "gradient": attributes["k"] not in (-4, -2, 0, 2, 4) and "MXNet's turns the wrong way"
    }
    return Case([data(draw, shape)], attributes, numpy=True, faults=faults)


@cases("_npi_broadcast_to")
def broadcast_to(draw):
    shape = draw.shape()
    given = [draw.choice(1, extent) for extent in shape[draw.integer(0, len(shape)) :]]
    return Case([draw.array(given, draw.dtype())], {"shape": shape}, numpy=True, condition=4)


@cases("_npi_pad", fixed={"reflect_type": "there is one"})
def pad(draw):
    x = draw.distinct(draw.shape(2, 3), draw.dtype(("float32", "float64")))
    widths = tuple(draw.integers(2, 0, 4) for _ in x.shape)
    mode = draw.choice("constant", "edge", "maximum", "minimum", "reflect", "symmetric")
    number = {"constant_values": draw.integer(0, 3)} if mode == "constant" else {}
    attributes = {"pad_width": widths, "mode": mode}
    attributes["constant_value"] = number.get("constant_values", DEFAULT)
    return Case([x], attributes, numpy=True, reference=lambda x: np.pad(x, widths, mode, **number))


def place(draw, x):
    axis = draw.choice(None, draw.axis(x.ndim))
    return axis, x.size if axis is None else x.shape[axis]


def slice_of(draw):
    ends = {key: draw.choice(None, draw.integer(-6, 6)) for key in ("start", "stop")}
    return {**ends, "step": draw.choice(-2, -1, 1, 2)}


@cases("_npi_delete")
def delete(draw):
    x = data(draw, draw.shape(1, 3))
    axis, extent = place(draw, x)
    if draw.chance(0.3):
        chosen = draw.whole([draw.integer(1, 3)], "int64", 0, extent - 1)
        return Case([x, chosen], {"axis": axis}, gradients=False, numpy=True, faults=UNBOUND)
    places = draw.choice(slice_of(draw), {"int_ind": draw.integer(-extent, extent - 1)})
    faults = {"bound output": "MXNet's is empty"}
    return Case([x], {**places, "axis": axis}, gradients=False, numpy=True, faults=faults)


def others_than(*keys):
    return dict.fromkeys({"start", "stop", "step", "int_ind"} - set(keys), "another form's")


def insertion(draw, x, shape, attributes, key, *more):
    """With a number, MXNet crashes or fails for some dtypes, so NumPy stands in."""
    reference = None
    if draw.chance():
        inputs, attributes = [x, *more], {**attributes, "val": draw.integer(0, 9)}

        def reference(x, *_):
            return np.insert(x, key, attributes["val"], attributes["axis"])
    else:
        inputs = [x, draw.array(shape, x.dtype), *more]
    faults = dict.fromkeys(["inferred shapes", "partial shapes"], "MXNet misreports the inputs")
    return Case(inputs, attributes, gradients=False, numpy=True, faults=faults, reference=reference)


@cases("_npi_insert_scalar", fixed=others_than("int_ind"))
def insert_at_an_index(draw):
    x = data(draw, draw.shape(1, 3))
    axis, extent = place(draw, x)
    shape = [2] if axis is None else [draw.integer(1, 2), *np.delete(x.shape, axis)]
    index = draw.integer(-extent, extent)
    return insertion(draw, x, shape, {"int_ind": index, "axis": axis}, index)


@cases("_npi_insert_slice", fixed=others_than("start", "stop", "step"))
def insert_at_a_slice(draw):
    x = data(draw, draw.shape(1, 3))
    ends = slice_of(draw)
    return insertion(draw, x, [1], {**ends, "axis": place(draw, x)[0]}, slice(*ends.values()))


@cases("_npi_insert_tensor", fixed=others_than())
def insert_at_indices(draw):
    x = data(draw, draw.shape(1, 3))
    axis, extent = place(draw, x)
    shape = list(x.shape) if axis is not None else [0]
    shape[axis or 0] = count = draw.integer(2, 4)
    places = draw.whole([count], "int64", -extent, extent)
    return insertion(draw, x, shape, {"axis": axis}, places, places)


@cases("_npi_boolean_mask_assign_scalar", "_npi_boolean_mask_assign_tensor")
def assign_where(draw):
    x = draw.array(draw.shape(1, 4), draw.dtype(("float32", "float64")))
    first = draw.integer(0, x.ndim - 1)
    last = draw.integer(first + 1, x.ndim)
    mask = draw.whole(x.shape[first:last], "bool", 0, 1)
    mask.flat[0] = True
    key = (*[slice(None)] * first, mask)
    inputs, attributes = [x, mask, draw.array(x[key].shape, x.dtype)], {"start_axis": first}
    if draw.operator.endswith("scalar"):
        inputs, attributes["value"] = inputs[:2], draw.integer(3, 9)

    def assigned(x, _, value=attributes.get("value")):  # noqa: B008
        x[key] = value
        return x

    # MXNet's works only in place.
    return Case(inputs, attributes, numpy=True, reference=assigned)


@cases("_npi_share_memory", weight=0.25)
def share_memory(draw):
    inputs = [data(draw, draw.shape()), data(draw, draw.shape())]
    return Case(inputs, gradients=False, numpy=True, faults=UNBOUND)


@cases("_npi_unique")
def unique(draw):
    x = draw.whole(draw.shape(1, 3), draw.dtype(ALL_TYPES), 0, 2)
    flags = {f"return_{key}": draw.flag() for key in ("index", "inverse", "counts")}
    attributes = {**flags, "axis": draw.maybe(draw.integer(0, x.ndim - 1))}
    return Case([x], attributes, gradients=False, numpy=True, faults=UNBOUND)


@cases("_npi_bincount")
def bincount(draw):
    x = draw.whole([draw.integer(1, 9)], draw.dtype(("int32", "int64")), 0, 5)
    weights = [draw.whole(x.shape, draw.dtype())] * draw.integer(0, 1)
    attributes = {"minlength": draw.maybe(draw.integer(0, 9)), "has_weights": bool(weights)}
    return Case([x, *weights], attributes, gradients=False, numpy=True, faults=UNBOUND)
