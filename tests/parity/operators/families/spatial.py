"""Reading feature maps at given places: regions, grids, deformed windows and displacements."""

import numpy as np

from operators import DEFAULT, Case, cases

# In float16, MXNet computes coordinates in float16 too.
WIDE = ("float32", "float32", "float64")


def feature_maps(draw, channels=None, dtypes=WIDE, least=2):
    shape = (draw.integer(1, 3), channels or draw.choice(1, 2, 3, 5, 19))
    return draw.array((*shape, *draw.integers(2, least, 9)), draw.dtype(dtypes))


def regions(draw, data, scale):
    """Some reach beyond the image."""
    count = draw.integer(1, 4)
    size = np.array(data.shape[:1:-1]) / scale
    first = draw.rng.uniform(-0.3, 0.9, (count, 2)) * size
    last = first + draw.rng.uniform(0.05, 1, (count, 2)) * size
    image = draw.whole((count, 1), low=0, high=len(data) - 1)
    return np.hstack([image, first, last]).astype(data.dtype)


def bilinear(image, y, x):
    """Of (channels, height, width), whose edges repeat."""
    rows, columns = (np.arange(extent) for extent in image.shape[1:])
    down = np.maximum(1 - abs(np.clip(y, 0, rows[-1]) - rows), 0)
    return down @ image @ np.maximum(1 - abs(np.clip(x, 0, columns[-1]) - columns), 0)


@cases("ROIPooling", weight=2)
def roi_pooling(draw):
    data, scale = feature_maps(draw, dtypes=("float32",)), draw.choice(1, 0.25, draw.number(0.1, 1))
    data = np.round(data) if draw.chance(0.3) else data
    rois = regions(draw, data, scale)
    if draw.chance(0.2):
        rois[0] = draw.choice([-1, *rois[0, 1:]], rois[0, [0, 3, 4, 1, 2]])
    return Case([data, rois], {"pooled_size": draw.integers(2, 1, 7), "spatial_scale": scale})


@cases("_contrib_ROIAlign", weight=2)
def roi_align(draw):
    bins, scale, sensitive = draw.integers(2, 1, 3), draw.number(0.1, 1), draw.flag()
    data = feature_maps(draw, draw.integer(1, 3) * bins[0] * bins[1] if sensitive is True else None)
    rois = regions(draw, data, scale)
    if draw.chance(0.2):
        rois[0, 1:] += np.array([-1, -1, 1, 1]) * draw.number(30, 60) / scale
    attributes = {"pooled_size": bins, "spatial_scale": scale, "position_sensitive": sensitive}
    attributes |= {"sample_ratio": draw.maybe(draw.integer(-1, 3)), "aligned": draw.flag()}
    return Case([data, rois], attributes, condition=4)


def rotated_case(draw):
    data, scale = feature_maps(draw), draw.number(0.1, 1)
    rois = regions(draw, data, scale)
    rois[:, 3:] *= draw.choice(1, 1, 8)
    rois = np.hstack([rois, draw.array((len(rois), 1), data.dtype, -180, 180)])
    ratio = draw.integer(-1, 3)
    attributes = {"pooled_size": draw.integers(2, 1, 3), "spatial_scale": scale}
    return Case([data, rois], attributes | {"sampling_ratio": ratio}, gradients=False, condition=8)


@cases("_contrib_RROIAlign")
def rotated_align(draw):
    return rotated_case(draw)


@cases("_contrib_RROIAlign", weight=0.3)
def rotated_align_gradient(draw):
    """MXNet has no gradient."""
    case = rotated_case(draw)
    bins, scale = case.attributes["pooled_size"], case.attributes["spatial_scale"]
    case.attributes["sampling_ratio"] = ratio = draw.integer(1, 2)

    def pooled(data, rois):
        out = np.zeros((len(rois), data.shape[1], *bins))
        for r, i, j in np.ndindex(len(rois), bins[0] * ratio, bins[1] * ratio):
            x, y, width, height = rois[r, 1:5] * scale
            across = max(width, 1) * ((j + 0.5) / ratio / bins[1] - 0.5)
            down = max(height, 1) * ((i + 0.5) / ratio / bins[0] - 0.5)
            at = complex(x, y) + complex(across, down) * np.exp(-1j * np.radians(rois[r, 5]))
            if -1 <= at.imag <= data.shape[2] and -1 <= at.real <= data.shape[3]:
                out[r, :, i // ratio, j // ratio] += bilinear(
                    data[int(rois[r, 0])], at.imag, at.real
                )
        return out / ratio**2

    case.reference, case.gradients = pooled, [0]
    return case


@cases("_contrib_PSROIPooling", "_contrib_DeformablePSROIPooling", weight=2)
def position_sensitive(draw):
    side, groups, classes = draw.integer(1, 4), draw.integer(1, 3), draw.integer(1, 2)
    channels, scale = classes * draw.integer(1, 3), draw.number(0.1, 1)
    data = feature_maps(draw, channels * groups**2)
    inputs = [data, regions(draw, data, scale)]
    attributes = {"spatial_scale": scale, "output_dim": channels, "pooled_size": side}
    attributes["group_size"] = groups
    if draw.operator == "_contrib_PSROIPooling":
        if groups == side and draw.chance():
            attributes["group_size"] = DEFAULT
        return Case(inputs, attributes, condition=4)
    parts = draw.integer(0, 3)
    attributes |= {"part_size": parts, "sample_per_part": draw.maybe(draw.integer(1, 3))}
    attributes |= {"trans_std": draw.number(0, 0.3), "no_trans": draw.chance(0.3)}
    if not attributes["no_trans"]:
        shape = (len(inputs[1]), 2 * classes, parts or side, parts or side)
        inputs.append(draw.array(shape, data.dtype))
    return Case(inputs, attributes, condition=8)


def window(draw, extents):
    """Attributes, and the positions that they give."""
    rank = len(extents)
    stride, dilate, pad = (np.array(draw.integers(rank, n, n + 1 + (not n))) for n in (1, 1, 0))
    padded = np.array(extents) + 2 * pad
    kernel = np.minimum(draw.integers(rank, 1, 3), (padded - 1) // dilate + 1)
    positions = (padded - (kernel - 1) * dilate - 1) // stride + 1
    return {"kernel": kernel, "stride": stride, "dilate": dilate, "pad": pad}, tuple(positions)


def deformable_case(draw):
    groups, moving = draw.integers(2, 1, 3)
    data = feature_maps(draw, int(np.lcm(groups, moving)) * draw.integer(1, 3))
    attributes, positions = window(draw, data.shape[2:])
    filters, taps = groups * draw.integer(1, 3), moving * int(np.prod(attributes["kernel"]))
    attributes |= {"num_filter": filters, "num_group": groups, "num_deformable_group": moving}
    attributes |= {"no_bias": draw.chance(), "layout": draw.maybe("NCHW")}
    attributes["workspace"] = draw.maybe(512)
    shapes = [(len(data), 2 * taps, *positions)]
    if "Modulated" in draw.operator:
        shapes.append((len(data), taps, *positions))
        attributes["im2col_step"] = draw.maybe(1)
    shapes.append((filters, data.shape[1] // groups, *attributes["kernel"]))
    shapes += [(filters,)] * (not attributes["no_bias"])
    inputs = [data, *(draw.array(shape, data.dtype) for shape in shapes)]
    return Case(inputs, attributes, condition=8)


@cases("_contrib_DeformableConvolution", "_contrib_ModulatedDeformableConvolution")
def deformable_convolution(draw):
    case = deformable_case(draw)
    if draw.chance(0.3):
        case.inputs[1] *= 0  # As training starts.
    case.gradients = "Modulated" not in draw.operator
    return case


@cases("_contrib_ModulatedDeformableConvolution", weight=0.3)
def modulated_gradient(draw):
    """MXNet has none on a CPU."""
    case = deformable_case(draw)
    stride, dilate, pad = (case.attributes[key] for key in ("stride", "dilate", "pad"))
    groups, moving = case.attributes["num_group"], case.attributes["num_deformable_group"]

    def convolved(data, offset, mask, weight, bias=0):
        split = (len(data), moving, *weight.shape[2:])
        offset = offset.reshape(*split, 2, *mask.shape[2:])
        taps, positions = np.indices(weight.shape[2:]), np.indices(mask.shape[2:])

        def hats(axis):
            at = taps[axis, ..., None, None] * dilate[axis] + positions[axis] * stride[axis]
            at = at - pad[axis] + offset[:, :, :, :, axis]
            return np.maximum(1 - abs(at[..., None] - np.arange(data.shape[2 + axis])), 0)

        images = data.reshape(len(data), moving, -1, *data.shape[2:])
        factors = mask.reshape(*split, *mask.shape[2:])
        samples = np.einsum("ndchw,ndijyxh->ndcijyxw", images, hats(0))
        samples = np.einsum("ndcijyxw,ndijyxw,ndijyx->ndcijyx", samples, hats(1), factors)
        samples = samples.reshape(len(data), groups, -1, *mask.shape[2:])
        y = np.einsum("ngkyx,gfk->ngfyx", samples, weight.reshape(groups, -1, samples.shape[2]))
        return y.reshape(len(data), -1, *mask.shape[2:]) + np.reshape(bias, (-1, 1, 1))

    case.reference = convolved
    return case


@cases("BilinearSampler")
def bilinear_sampler(draw):
    data = feature_maps(draw, least=1)
    grid = draw.array((len(data), 2, *draw.integers(2, 1, 6)), data.dtype, -1.5, 1.5)
    return Case([data, grid], {"cudnn_off": draw.flag()}, condition=4)


@cases("GridGenerator")
def grid_generator(draw):
    size, batch = draw.integers(2, 2, 7), draw.integer(1, 3)
    if draw.chance():
        return Case([draw.array((batch, 2, *size), draw.dtype(WIDE))], {"transform_type": "warp"})
    attributes = {"transform_type": "affine", "target_shape": size}
    return Case([draw.array((batch, 6), draw.dtype(WIDE))], attributes, condition=4)


@cases("SpatialTransformer")
def spatial_transformer(draw):
    data = feature_maps(draw)
    attributes = {"transform_type": "affine", "sampler_type": "bilinear", "cudnn_off": draw.flag()}
    attributes["target_shape"] = draw.integers(2, 2, 7)
    return Case([data, draw.array((len(data), 6), data.dtype, -1, 1)], attributes, condition=16)


@cases("Correlation", weight=2)
def correlation(draw):
    first = feature_maps(draw, least=3)
    pad, kernel = draw.integer(0, 3), draw.choice(1, 3)
    reach = draw.integer(0, min((min(first.shape[2:]) + 2 * pad - kernel) // 2, 4))
    attributes = {"kernel_size": kernel, "max_displacement": reach, "pad_size": pad}
    attributes |= {key: draw.maybe(draw.integer(1, 3)) for key in ("stride1", "stride2")}
    inputs = [first, draw.array(first.shape, first.dtype)]
    inputs = [np.round(x) for x in inputs] if draw.chance(0.3) else inputs
    return Case(inputs, attributes | {"is_multiply": draw.flag()}, condition=4)


@cases("im2col", "col2im")
def columns(draw):
    (batch, channels), extents = draw.integers(2, 1, 3), draw.integers(draw.integer(1, 3), 1, 6)
    attributes, positions = window(draw, extents)
    kernel, stride, dilate, pad = attributes.values()
    # The flat index of the element under each tap at each position, or -1 in the padding.
    numbers = np.pad(
        np.arange(np.prod(extents)).reshape(extents), np.c_[pad, pad], constant_values=-1
    )
    taps, places = (np.indices(shape).reshape(len(extents), -1).T for shape in (kernel, positions))
    sources = numbers[tuple(np.moveaxis(taps[:, None] * dilate + places * stride, -1, 0))]
    matrix = sources.reshape(-1, 1) == np.arange(np.prod(extents))
    shapes = [(batch, channels, *extents), (batch, channels * len(taps), len(places))]
    if draw.operator == "col2im":
        matrix, shapes = matrix.T, shapes[::-1]
        attributes["output_size"] = extents

    def moved(x):
        return (x.reshape(batch * channels, -1) @ matrix.T).reshape(shapes[1])

    # MXNet takes only two spatial axes on a CPU.
    reference = None if len(extents) == 2 else moved
    return Case([draw.array(shapes[0], draw.dtype())], attributes, reference=reference, condition=4)
