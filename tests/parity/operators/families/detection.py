"""Anchors, boxes, suppression and matching."""

import numpy as np

from operators import DEFAULT, Case, cases

# MXNet rounds every step in float16, and so decides close calls otherwise.
WIDE_FLOATS = ("float32", "float32", "float64")


def box_format(draw):
    return draw.maybe(draw.choice("corner", "center"))


def boxes(draw, shape, layout="corner", dtype="float32", largest=0.5):
    """All coordinates are positive, in either layout."""
    start = draw.array((*shape, 2), dtype, 0, 0.5)
    sides = draw.array((*shape, 2), dtype, largest / 5, largest)
    parts = (start + sides / 2, sides) if layout == "center" else (start, start + sides)
    return np.concatenate(parts, -1)


def grid_boxes(draw, shape, dtype="float32"):
    """Corners with equal boxes, empty ones, and overlaps of exactly a half."""
    start = draw.whole((*shape, 2), dtype, 0, 2)
    return np.concatenate([start, start + draw.whole((*shape, 2), dtype, 0, 3)], -1)


def numbers(draw, count, low, high):
    return tuple(draw.number(low, high) for _ in range(count))


@cases("_contrib_box_iou")
def intersection_over_union(draw):
    layout, dtype = box_format(draw), draw.dtype()
    sides = [boxes(draw, draw.shape(1, 2), layout, dtype) for _ in range(2)]
    if draw.chance(0.3):
        sides = [draw.whole(x.shape, dtype, 0, 4) for x in sides]
    return Case(sides, {"format": layout}, condition=4)


@cases("_contrib_box_encode")
def encode(draw):
    dtype = draw.dtype(WIDE_FLOATS)
    batch, count, objects = draw.shape(3, 3)
    inputs = [
        draw.whole((batch, count), dtype, -1, 1),
        draw.whole((batch, count), dtype, 0, objects - 1),
        boxes(draw, (batch, count), dtype=dtype),
        boxes(draw, (batch, objects), dtype=dtype),
        draw.array((4,), dtype),
        draw.array((4,), dtype, 0.1, 1),
    ]
    return Case(inputs)


@cases("_contrib_box_decode")
def decode(draw):
    layout, dtype = box_format(draw), draw.dtype()
    batch, count = draw.shape(2, 2)
    attributes = {f"std{i}": draw.maybe(draw.number(0.1, 1)) for i in range(4)}
    attributes |= {"clip": draw.choice(DEFAULT, 0, draw.number(0.1, 1)), "format": layout}
    inputs = [draw.array((batch, count, 4), dtype), boxes(draw, (1, count), layout, dtype)]
    return Case(inputs, attributes)


@cases("_contrib_box_nms", weight=3)
def suppression(draw):
    dtype, layout = draw.dtype(WIDE_FLOATS), box_format(draw)
    shape = (*draw.shape(0, 2), draw.choice(1, 7, 40, 150))
    width = draw.integer(6, 8)
    start = draw.integer(0, width - 4)
    free = [i for i in range(width) if not start <= i < start + 4]
    score, label = map(int, draw.rng.permutation(free)[:2])
    rows = draw.array((*shape, width), dtype)
    on_grid = layout != "center" and draw.chance(0.3)
    rows[..., start : start + 4] = (
        grid_boxes(draw, shape) if on_grid else boxes(draw, shape, layout)
    )
    rows[..., score] = draw.choice(draw.array, draw.whole)(shape, dtype, -1, 3)
    rows[..., label] = draw.whole(shape, dtype, -1, 2)
    if draw.chance(0.2):
        rows[..., score] = draw.sprinkle(rows[..., score])
    attributes = {
        "overlap_thresh": draw.choice(DEFAULT, 0, -1, 1, *numbers(draw, 4, 0.05, 0.8)),
        "valid_thresh": draw.maybe(draw.number(-1, 1)),
        "topk": draw.choice(DEFAULT, -3, draw.integer(1, 60)),
        "coord_start": start,
        "score_index": score,
        "id_index": draw.maybe(label),
        "background_id": draw.maybe(draw.integer(-1, 2)),
        "force_suppress": draw.flag(),
        "in_format": layout,
        "out_format": box_format(draw),
    }
    return Case([rows], attributes)


@cases("_contrib_box_nms", weight=0.2)
def suppression_among_thousands(draw):
    shape = (2, 3000)
    corners = boxes(draw, shape, largest=draw.choice(0.02, 0.1, 0.5))
    corners[draw.rng.random(shape) < 0.05] *= 3
    columns = [draw.whole((*shape, 1), low=0), draw.array((*shape, 1), low=-0.2), corners]
    attributes = {"overlap_thresh": draw.number(0.05, 0.7), "id_index": draw.maybe(0)}
    return Case([np.concatenate(columns, -1)], attributes, gradients=False)


@cases("_contrib_bipartite_matching", weight=2)
def matching(draw):
    shape = (*draw.shape(0, 2), *draw.integers(2, 1, 9))
    scores = draw.choice(draw.array, draw.whole)(shape, draw.dtype())
    # MXNet makes one pair more than `topk`, so a limit that binds is tested in the sample table.
    topk = draw.choice(DEFAULT, 0, -2, min(shape[-2:]))
    threshold = draw.choice(0, 1, draw.integer(-160, 160) / 64)
    return Case([scores], {"threshold": threshold, "is_ascend": draw.flag(), "topk": topk})


@cases("_contrib_MultiBoxPrior")
def priors(draw):
    attributes = {
        "sizes": draw.maybe(numbers(draw, draw.integer(1, 3), 0.1, 1)),
        "ratios": draw.maybe(numbers(draw, draw.integer(1, 3), 0.3, 3)),
        "clip": draw.flag(),
        "steps": draw.choice(DEFAULT, (0, 0.5), numbers(draw, 2, 0.1, 0.5)),
        "offsets": draw.maybe(numbers(draw, 2, 0, 1)),
    }
    return Case([draw.array(draw.shape(4, 4))], attributes)


@cases("_contrib_MultiBoxTarget", weight=2)
def targets(draw):
    batch, objects, classes = draw.shape(3, 3)
    count = draw.choice(3, 20, 80)
    shape = (batch, objects)
    columns = [draw.whole((*shape, 1), low=0), boxes(draw, shape), draw.array((*shape, 1))]
    labels = np.concatenate(columns[: draw.integer(2, 3)], -1)
    for image in labels:
        image[draw.integer(0, objects + 1) :] = -1
    attributes = {
        "overlap_threshold": draw.choice(DEFAULT, 0, draw.number(0.2, 0.7)),
        "ignore_label": draw.maybe(draw.integer(-5, -1)),
        "negative_mining_ratio": draw.choice(DEFAULT, 0),
        "variances": draw.maybe(numbers(draw, 4, 0.1, 1)),
    }
    anchors = boxes(draw, (1, count))
    if draw.chance():
        # MXNet reads past its candidates if they are too few, so most anchors are far away. It
        # ignores the least number of negatives, so that does not bind.
        far = boxes(draw, (1, 3 * count)) + 2
        anchors = draw.rng.permutation(np.concatenate([anchors, far], 1), axis=1)
        attributes |= {
            "negative_mining_ratio": draw.number(1, 3),
            "negative_mining_thresh": draw.maybe(draw.number(0.05, 0.6)),
            "minimum_negative_samples": draw.maybe(draw.integer(-1, 0)),
        }
    predictions = draw.array((batch, classes, anchors.shape[1]))
    return Case([anchors, labels, predictions], attributes, gradients=[2], condition=4)


@cases("_contrib_MultiBoxDetection", weight=2, fixed={"background_id": "MXNet ignores it"})
def detections(draw):
    batch, classes, count = draw.integer(1, 3), draw.integer(1, 4), draw.choice(1, 6, 50)
    scores = draw.array((batch, classes, count), low=0, high=1)
    inputs = [
        np.round(scores * 4) / 4 if draw.chance(0.3) else scores,
        draw.array((batch, 4 * count)),
        boxes(draw, (1, count)),
    ]
    attributes = {
        "clip": draw.flag(),
        "threshold": draw.choice(DEFAULT, 0.5, draw.number(0, 0.8)),
        "nms_threshold": draw.choice(DEFAULT, 0, 1.5, *numbers(draw, 3, 0.1, 0.7)),
        "force_suppress": draw.flag(),
        "variances": draw.maybe(numbers(draw, 4, 0.05, 0.4)),
        "nms_topk": draw.choice(DEFAULT, 0, *draw.integers(2, 1, count)),
    }
    return Case(inputs, attributes, gradients=False)


@cases("_contrib_Proposal", "_contrib_MultiProposal")
def proposals(draw):
    batch = 1 if draw.operator == "_contrib_Proposal" else draw.integer(1, 3)
    height, width = draw.integers(2, 3, 6)
    stride = draw.choice(8, 11, 16)
    scales = numbers(draw, draw.integer(1, 3), 1.5, 4)
    ratios = draw.choice((0.5, 1, 2), numbers(draw, draw.integer(1, 2), 0.5, 2))
    anchors = len(scales) * len(ratios)
    # MXNet's order of equal scores is arbitrary, so boxes that score -1 must not be reached. It
    # aborts if the image has room for another position.
    unfiltered = draw.chance(0.4)
    excess = draw.array((batch, 2), low=0.1 if unfiltered else -0.9, high=0.9)
    sides = (excess + np.float32((height, width))) * stride
    inputs = [
        draw.distinct((batch, 2 * anchors, height, width)) / 4 + 0.5,
        draw.array((batch, 4 * anchors, height, width), low=-0.4, high=0.4),
        np.concatenate([sides, draw.array((batch, 1), low=0.5, high=1.5)], 1),
    ]
    attributes = {
        "rpn_pre_nms_top_n": draw.choice(DEFAULT, -1, 20) if unfiltered else anchors + 1,
        "rpn_post_nms_top_n": draw.maybe(draw.integer(1, 30)),
        "threshold": draw.maybe(draw.number(0.2, 0.8)),
        "rpn_min_size": 0 if unfiltered else draw.integer(1, stride * 3 // 4),
        "scales": scales,
        "ratios": ratios,
        "feature_stride": stride,
        "output_score": draw.flag(),
        "iou_loss": draw.flag(),
    }
    return Case(inputs, attributes, condition=4)
