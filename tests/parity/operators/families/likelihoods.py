"""Densities, the likelihoods of sequences, and the sparsity penalty."""

import numpy as np

from operators import Case, Sampling, cases

REALS = ("float32", "float64")
POSITIVE = (0.5, 3)
# The range of the samples, and of each parameter. Counts are given as integers.
DENSITIES = {
    "uniform": [(0.0, 1.0), (-2, -0.1), (1.1, 3)],
    "normal": [(-2.0, 2.0), (-1, 1), POSITIVE],
    "gamma": [(0.2, 4.0), POSITIVE, POSITIVE],
    "exponential": [(0.0, 3.0), POSITIVE],
    "poisson": [(0, 6), POSITIVE],
    "negative_binomial": [(0, 6), POSITIVE, (0.2, 0.8)],
    "generalized_negative_binomial": [(0, 6), POSITIVE, (0.3, 2)],
}


@cases(*(f"_random_pdf_{name}" for name in DENSITIES))
def density(draw):
    support, *ranges = DENSITIES[draw.operator.removeprefix("_random_pdf_")]
    shape, dtype = draw.shape(1, 2), draw.dtype(REALS)
    samples = draw.whole if isinstance(support[0], int) else draw.array
    inputs = [samples(shape + draw.shape(0, 2), dtype, *support)]
    inputs += [draw.array(shape, dtype, *bounds) for bounds in ranges]
    return Case(inputs, {"is_log": draw.flag()}, condition=4)


@cases("_random_pdf_dirichlet")
def dirichlet(draw):
    shape, k, dtype = draw.shape(0, 2), draw.integer(2, 4), draw.dtype(REALS)
    x = draw.array((*shape, *draw.shape(0, 2), k), dtype, 0.3, 1)
    inputs = [x / x.sum(-1, keepdims=True), draw.array((*shape, k), dtype, *POSITIVE)]
    return Case(inputs, {"is_log": draw.flag()}, condition=4)


@cases("CTCLoss", weight=2)
def ctc(draw):
    """Every sequence has labels, and frames enough: otherwise MXNet reads unwritten memory."""
    batch, classes, width = draw.integer(1, 4), draw.integer(2, 6), draw.integer(1, 5)
    frames = 2 * width + draw.integer(0, 8)
    is_first, has_frames, has_counts = draw.chance(), draw.chance(), draw.chance()
    counts = draw.whole([batch], "int32", 1, width)
    labels = draw.whole((batch, width), "int32", 0, classes - 2) + is_first
    if not has_counts:
        labels[np.arange(width) >= counts[:, None]] = 0 if is_first else -1
    dtype = draw.choice("float32", "int32")
    inputs = [draw.array((frames, batch, classes), "float32", -3, 3), labels.astype(dtype)]
    inputs += [draw.whole([batch], dtype, 2 * width, frames)] * has_frames
    inputs += [counts.astype(dtype)] * has_counts
    attributes = {"use_data_lengths": has_frames, "use_label_lengths": has_counts}
    attributes["blank_label"] = "first" if is_first else "last"
    return Case(inputs, attributes, gradients=[0], condition=4)


def hawkes_inputs(draw):
    batch, processes, events = draw.integer(1, 3), draw.integer(1, 4), draw.integer(1, 20)
    dtype = draw.dtype(REALS)
    return [
        draw.array((batch, processes), dtype, *POSITIVE),
        draw.array([processes], dtype, 0.1, 0.9),
        draw.array([processes], dtype, 0.1, 2),
        draw.array((batch, processes), dtype, 0, 2),
        draw.array((batch, events), dtype, 0, 0.5),
        draw.whole((batch, events), "int32", 0, processes - 1),
        draw.whole([batch], dtype, 0, events),
        draw.array([batch], dtype, events / 2, events / 2 + 1),
    ]


@cases("_contrib_hawkesll")
def hawkes(draw):
    return Case(hawkes_inputs(draw), gradients=[0, 1], condition=4)


@cases("_contrib_hawkesll", weight=0.5)
def hawkes_by_definition(draw):
    """MXNet's gradient of beta is wrong, and it has none for the state and the times."""

    def reference(base, alpha, beta, state, lags, marks, lengths, ends):
        likelihood = -base.sum(1) * ends
        for i, length in enumerate(lengths.astype(int)):
            steps = [*lags[i, :length], ends[i] - lags[i, :length].sum()]
            for step, mark in zip(steps, [*marks[i, :length], None], strict=True):
                likelihood[i] += alpha @ (state[i] * np.expm1(-beta * step))
                state[i] *= np.exp(-beta * step)
                if mark is not None:
                    likelihood[i] += np.log((base[i] + alpha * beta * state[i])[mark])
                    state[i, mark] += 1
        return likelihood, state

    return Case(hawkes_inputs(draw), gradients=[0, 1, 2, 3, 4, 7], reference=reference)


@cases("IdentityAttachKLSparseReg")
def sparsity(draw):
    shape = draw.shape(2, 2)
    attributes = {
        key: draw.maybe(draw.number(0.1, 0.9))
        for key in ("sparseness_target", "penalty", "momentum")
    }
    inputs = [draw.array(extents, "float32", 0.1, 0.9) for extents in (shape, shape[1:])]
    return Case(inputs, attributes, gradients=[0])


@cases("_sample_unique_zipfian", weight=0.25)
def zipfian(draw):
    """Too few draws to compare moments, since MXNet's are not of the distribution it documents."""
    attributes = {"range_max": draw.integer(5, 1000), "shape": draw.integers(2, 1, 5)}
    return Case([], attributes, random=Sampling())
