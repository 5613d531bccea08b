"""NumPy's random numbers."""

from operators import Case, Sampling, cases

DRAWS = 2000
CENTRE_AND_SCALE = {"loc": (-3, 3), "scale": (0.2, 3)}
# The range of each parameter, by the name of its attribute.
PARAMETERS = {
    **dict.fromkeys(["uniform", "uniform_n"], {"low": (-3, 0), "high": (1, 4)}),  # noqa: RUF024
    **dict.fromkeys(["normal", "normal_n", "logistic", "gumbel"], CENTRE_AND_SCALE),
    "gamma": {"shape": (0.3, 9), "scale": (0.2, 3)},
    "exponential": {"scale": (0.2, 3)},
    "rayleigh": {"scale": (0.2, 3)},
    "weibull": {"a": (1, 4)},
    "pareto": {"a": (9, 20)},
    "powerd": {"a": (0.5, 4)},
}


@cases(*(f"_npi_{name}" for name in PARAMETERS), weight=0.5)
def distributions(draw):
    name, width = draw.operator[5:], draw.integer(1, 2)
    inputs, attributes = [], {}
    for key, span in PARAMETERS[name].items():
        attributes[key] = draw.choice(None, draw.number(*span))
        inputs += [draw.array([width], "float32", *span)] * (attributes[key] is None)
    attributes["size"] = (DRAWS + width,) if name.endswith("_n") else (DRAWS, width)
    if name != "powerd":
        attributes["ctx"] = draw.maybe("cpu(0)")
    if name.startswith(("uniform", "normal", "gamma")):
        attributes["dtype"] = draw.maybe(draw.dtype())
    faults = {"partial shapes": name.endswith("_n") and "MXNet takes the known inputs for all"}
    return Case(inputs, attributes, numpy=True, random=Sampling(axes=[0]), faults=faults)


@cases("_npi_bernoulli")
def bernoulli(draw):
    key, span = draw.choice(("prob", (0.1, 0.9)), ("logit", (-2, 2)))
    inputs = [draw.array([2], "float32", *span)] * draw.chance(0.4)
    attributes = {"prob": None, "logit": None, key: None if inputs else draw.number(*span)}
    attributes |= {"is_logit": key == "logit", "size": (DRAWS + draw.integer(0, 1), 2)}
    attributes |= {"ctx": draw.maybe("cpu(0)"), "dtype": draw.maybe(draw.choice("bool", "int32"))}
    return Case(inputs, attributes, numpy=True, random=Sampling(axes=[0]))


def probabilities(draw, count):
    weights = draw.array([count], "float32", 0.2, 1)
    return weights / weights.sum()


@cases("_npi_choice")
def choice(draw):
    count, is_weighted = draw.integer(3, 6), draw.chance()
    population = [draw.array([count])] * draw.chance(0.3)
    attributes = {"a": None if population else count, "size": (draw.integer(1, 3),)}
    attributes |= {"replace": draw.flag(), "weighted": is_weighted, "ctx": draw.maybe("cpu(0)")}
    inputs = population + [probabilities(draw, count)] * is_weighted
    return Case(inputs, attributes, numpy=True, random=Sampling(runs=60))


@cases("_npi_multinomial", weight=0.5)
def multinomial(draw):
    p = probabilities(draw, draw.integer(1, 4))
    inputs = [p] * draw.chance()
    attributes = {"n": draw.integer(1, 9), "pvals": None if inputs else p, "size": (500 + len(p),)}
    return Case(inputs, attributes, numpy=True, random=Sampling(axes=[0]))
