"""Loss heads, whose gradients are not those of their outputs."""

from operators import DEFAULT, Case, cases


def normalization(draw):
    return draw.maybe(draw.choice("null", "batch", "valid"))


@cases("SoftmaxOutput", weight=3)
def softmax_output(draw):
    arrangement = draw.choice(None, "multi_output", "preserve_shape")
    shape = draw.integers(draw.integer(2, 4) if arrangement else 2, 2, 4)
    x, axis = (
        draw.array(shape, draw.dtype()),
        1 if arrangement == "multi_output" else len(shape) - 1,
    )
    labels = draw.whole(shape[:axis] + shape[axis + 1 :], x.dtype.name, 0, shape[axis] - 1)
    if draw.chance(0.2):
        labels = draw.array(shape, x.dtype.name, 0, 1)
    attributes = {
        "grad_scale": draw.maybe(draw.number(0.5, 2)),
        "ignore_label": draw.maybe(draw.integer(0, 1)),
        "use_ignore": draw.flag(),
        "normalization": normalization(draw),
        "out_grad": draw.maybe(draw.chance(0.2)),
        "smooth_alpha": draw.maybe(draw.number(0, 0.5)),
    }
    if arrangement:
        attributes[arrangement] = True
    faults = {"gradient": attributes["out_grad"] is True and "wrong"}
    return Case([x, labels], attributes, gradients=(0,), faults=faults)


@cases("SVMOutput")
def svm_output(draw):
    x = draw.array(draw.shape(2, 2), draw.dtype())
    attributes = {
        "margin": draw.maybe(draw.number(0.5, 2)),
        "regularization_coefficient": draw.maybe(draw.number(0.5, 2)),
        "use_linear": draw.flag(),
    }
    labels = draw.whole(x.shape[:1], x.dtype.name, 0, x.shape[1] - 1)
    return Case([x, labels], attributes, gradients=(0,))


@cases("LinearRegressionOutput", "LogisticRegressionOutput", "MAERegressionOutput")
def regression(draw):
    x = draw.array(draw.shape(), draw.dtype())
    labels = draw.array(x.shape[:1] if x.shape[1:] == (1,) else x.shape, x.dtype.name)
    return Case([x, labels], {"grad_scale": draw.maybe(draw.number(0.5, 2))})


@cases("MakeLoss")
def weighted_loss(draw):
    attributes = {
        "grad_scale": draw.maybe(draw.number(0.5, 2)),
        "valid_thresh": draw.choice(DEFAULT, 0.5, 3),
        "normalization": normalization(draw),
    }
    return Case([draw.array(draw.shape(), draw.dtype())], attributes)


@cases("make_loss", weight=0.5)
def plain_loss(draw):
    return Case([draw.array(draw.shape(), draw.dtype())])


@cases("softmax_cross_entropy")
def cross_entropy(draw):
    x = draw.array(draw.shape(2, 2), draw.dtype())
    return Case([x, draw.whole(x.shape[:1], x.dtype.name, 0, x.shape[1] - 1)], gradients=(0,))
