"""Random numbers."""

import numpy as np

from operators import ALL_TYPES, Case, Sampling, cases

DRAWS = 2000
# The range of each parameter, by the name of its attribute.
PARAMETERS = {
    "uniform": {"low": (-3, 0), "high": (1, 4)},
    "normal": {"loc": (-3, 3), "scale": (0.2, 3)},
    "exponential": {"lam": (0.2, 5)},
    "gamma": {"alpha": (0.3, 9), "beta": (0.2, 3)},
    "poisson": {"lam": (0.2, 40)},
    "negative_binomial": {"k": (1, 9), "p": (0.2, 0.9)},
    "generalized_negative_binomial": {"mu": (0.5, 9), "alpha": (0.05, 1)},
}


def parameters(draw):
    name = draw.operator.removesuffix("_like").split("_", 2)[2]
    return PARAMETERS[name].items()


def attributes(draw):
    return {
        key: draw.maybe((draw.integer if key == "k" else draw.number)(*span))
        for key, span in parameters(draw)
    }


@cases(*(f"_random_{name}" for name in PARAMETERS), weight=0.25)
def from_attributes(draw):
    result = {"shape": (draw.integer(1, 3), DRAWS), "dtype": draw.maybe(draw.dtype())}
    return Case([], {**attributes(draw), **result, "ctx": draw.maybe("cpu(0)")}, random=Sampling())


@cases(*(f"_random_{name}_like" for name in PARAMETERS), weight=0.25)
def like_an_array(draw):
    x = np.zeros((draw.integer(1, 3), DRAWS), draw.dtype())
    return Case([x], attributes(draw), random=Sampling())


@cases(*(f"_sample_{name}" for name in PARAMETERS), weight=0.25)
def from_arrays(draw):
    shape, dtype = draw.integers(draw.integer(1, 2), 1, 2), draw.dtype()
    inputs = [
        (draw.whole if key == "k" else draw.array)(shape, dtype, *span)
        for key, span in parameters(draw)
    ]
    result = {"shape": draw.choice((), (DRAWS,), (2, DRAWS)), "dtype": draw.maybe(draw.dtype())}
    return Case(inputs, result, random=Sampling(axes=range(-len(result["shape"]), 0)))


@cases("_random_randint", weight=0.5)
def integers(draw):
    low = draw.integer(-50, 50)
    bounds = {"low": low, "high": low + draw.choice(1, 2, 7, 10**6), "ctx": draw.maybe("cpu(0)")}
    dtype = draw.maybe(draw.choice("int32", "int64"))
    return Case(
        [], {**bounds, "shape": (draw.integer(1, 3), DRAWS), "dtype": dtype}, random=Sampling()
    )


@cases("_sample_multinomial", weight=0.5)
def multinomial(draw):
    weights = draw.array(draw.shape(1, 3), "float64", 0.2, 1)
    x = (weights / weights.sum(-1, keepdims=True)).astype(draw.dtype(("float32", "float64")))
    shape = draw.choice((), (DRAWS,), (2, DRAWS))
    dtype = draw.maybe(draw.choice("float16", "float32", "float64", "int32", "uint8"))
    options = {"shape": shape, "get_prob": draw.flag(), "dtype": dtype}
    return Case([x], options, random=Sampling(axes=range(-len(shape), 0)))


@cases("_shuffle", weight=0.25)
def shuffle(draw):
    x = draw.distinct(draw.shape(1, 2), draw.dtype(ALL_TYPES))
    return Case([x], random=Sampling(runs=100, axes=()))
