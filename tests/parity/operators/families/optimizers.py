"""Steps of optimizers, which write over their weights and states."""

import numpy as np

from operators import DEFAULT, Case, cases

RANGES = {
    "lr": (0.05, 0.5),
    "wd": (0, 0.3),
    "wd_lh": (0, 0.3),
    "rescale_grad": (0.3, 2),
    "clip_gradient": (0.3, 2),
    "clip_grad": (0.3, 2),
    "clip_weights": (0.5, 2),
    "momentum": (0.3, 0.95),
    "beta1": (0.3, 0.95),
    "beta2": (0.5, 0.95),
    "gamma1": (0.5, 0.95),
    "gamma2": (0.3, 0.95),
    "epsilon": (0.01, 0.3),
    "eps": (0.01, 0.3),
    "eta": (0.3, 1.5),
    "lamda1": (0, 1),
    "beta": (0.5, 2),
    "lower_bound": (0.5, 2),
    "upper_bound": (2, 3),
}
REQUIRED = ("lr", "eta", "eps")
GRADIENT = "rescale_grad clip_gradient"
ADAM = "beta1 beta2 epsilon"
# For each rule, its attributes, and a sign for each state: + if that cannot be negative.
RULES = {
    "sgd_update": (f"lr wd {GRADIENT} lazy_update", ""),
    "sgd_mom_update": (f"lr wd momentum {GRADIENT} lazy_update", "-"),
    "nag_mom_update": (f"lr wd momentum {GRADIENT}", "-"),
    "signsgd_update": (f"lr wd {GRADIENT}", ""),
    "signum_update": (f"lr wd momentum wd_lh {GRADIENT}", "-"),
    "adam_update": (f"lr wd {ADAM} {GRADIENT} lazy_update", "-+"),
    "rmsprop_update": (f"lr wd gamma1 epsilon clip_weights {GRADIENT}", "+"),
    "rmspropalex_update": (f"lr wd gamma1 gamma2 epsilon clip_weights {GRADIENT}", "+--"),
    "ftrl_update": (f"lr wd lamda1 beta {GRADIENT}", "-+"),
    "ftml_update": (f"lr wd {ADAM} t rescale_grad clip_grad", "++-"),
    "lamb_update_phase1": (f"wd {ADAM} t bias_correction {GRADIENT}", "-+"),
    "adamw_update": (f"lr wd eta {ADAM} clip_gradient", "-+"),
}
MIXED = ("sgd_update", "sgd_mom_update", "nag_mom_update", "lamb_update_phase1")


def settings(draw, keys):
    def value(key):
        if key == "t":
            return draw.integer(1, 9)
        if key not in RANGES:
            return draw.flag()
        number = draw.number(*RANGES[key])
        is_required = key in REQUIRED or (key == "wd" and "lamb" in draw.operator)
        return number if is_required else draw.maybe(number)

    return {key: value(key) for key in keys.split()}


def group(draw, signs, dtype):
    """A weight, its gradient and its states."""
    shape = draw.shape(1, 3)
    is_mixed = "mp_" in draw.operator
    arrays = [draw.array(shape, "float16" if is_mixed else dtype) for _ in "wg"]
    for sign in signs:
        span = (1, 2) if sign == "+" else (-0.7, 0.7)
        arrays.append(draw.array(shape, "float32" if is_mixed else dtype, *span))
    return arrays + [arrays[0].astype("float32")] * is_mixed


def own_type(draw):
    return draw.dtype(("float32", "float32", "float64"))


def update(inputs, attributes, out, faults=()):
    # MXNet rounds the default of 0.999 to float32, which 1 - beta2 magnifies.
    condition = 40 if attributes.get("beta2") is DEFAULT and inputs[0].dtype == "float64" else 4
    return Case(
        inputs, attributes, gradients=False, out=out, condition=condition, faults=dict(faults)
    )


@cases(*sorted(RULES.keys() - {"adamw_update"}), *(f"mp_{name}" for name in MIXED), weight=0.75)
def one_weight(draw):
    keys, signs = RULES[draw.operator.removeprefix("mp_")]
    in_place = draw.chance() and "phase1" not in draw.operator
    attributes, faults = settings(draw, keys), {}
    if "nag" in draw.operator and attributes["wd"] is not DEFAULT:
        is_overwritten = in_place or draw.operator.startswith("mp_")
        faults["input 2"] = is_overwritten and "it takes the momentum's decay from the new weight"
    return update(group(draw, signs, own_type(draw)), attributes, [0] * in_place, faults)


def loss_scale(draw):
    return np.float32([draw.number(0.3, 2) if draw.chance(0.8) else draw.choice(0, np.nan, np.inf)])


def skipped_step(scale):
    return {"bound output": not 0 < scale[0] < np.inf and "it leaves the output unwritten"}


@cases("_adamw_update", "_mp_adamw_update")
def adamw(draw):
    keys, signs = RULES["adamw_update"]
    inputs = [*group(draw, signs, "float32"), loss_scale(draw)]
    faults = {"input 1": "it overwrites the gradient", **skipped_step(inputs[-1])}
    return update(inputs, settings(draw, keys), [0], faults)


@cases("lamb_update_phase2", "mp_lamb_update_phase2")
def lamb_step(draw):
    weight, direction, *copy = group(draw, "", own_type(draw))
    direction = direction.astype("float32") if copy else direction
    norms = [draw.whole((1,), direction.dtype.name, 0, 4) for _ in range(2)]
    attributes = settings(draw, "lr lower_bound upper_bound")
    faults = {"input 4": "it never updates weight32"}
    return update([weight, direction, *norms, *copy], attributes, [0], faults)


ONE_DTYPE = {"partial types": "it wants one dtype of all weights, which Moxie does not"}
MISNAMED = {**ONE_DTYPE, "listed": "it gives several inputs one name"}


def several(draw, signs):
    """The inputs, the places of the weights among them, and a way to draw a number for each."""
    dtype = "float32" if "sgd" not in draw.operator or "pre" in draw.operator else own_type(draw)
    groups = [group(draw, signs, dtype) for _ in range(draw.integer(1, 4))]
    inputs = [x for arrays in groups for x in arrays]
    places = list(range(0, len(inputs), len(groups[0])))
    return inputs, places, lambda key: tuple(draw.number(*RANGES[key]) for _ in groups)


@cases(
    *(
        f"{source}multi_{precision}{rule}"
        for source in ("", "preloaded_")
        for precision in ("", "mp_")
        for rule in ("sgd_update", "sgd_mom_update")
    ),
    weight=0.5,
)
def several_sgd(draw):
    has_momentum = "mom" in draw.operator
    inputs, places, each = several(draw, "-" * has_momentum)
    attributes = settings(draw, GRADIENT + " momentum" * has_momentum)
    if "preloaded" in draw.operator:
        inputs += [np.float32(each("lr")), np.float32(each("wd"))]
    else:
        attributes |= {"lrs": each("lr"), "wds": each("wd")}
    return update(inputs, {**attributes, "num_weights": len(places)}, places, ONE_DTYPE)


@cases("_multi_adamw_update", "_multi_mp_adamw_update", weight=0.5)
def several_adamw(draw):
    inputs, places, each = several(draw, "-+")
    attributes = {"lrs": each("lr"), "wds": each("wd"), "etas": each("eta")}
    attributes |= {**settings(draw, f"{ADAM} clip_gradient"), "num_weights": len(places)}
    scale = loss_scale(draw)
    return update([*inputs, scale], attributes, places, MISNAMED | skipped_step(scale))


@cases("_multi_lamb_update", "_multi_mp_lamb_update", weight=0.5)
def several_lamb(draw):
    inputs, places, each = several(draw, "-+")
    attributes = settings(draw, f"{ADAM} {GRADIENT} lower_bound upper_bound bias_correction")
    attributes |= {"learning_rates": each("lr"), "wds": each("wd"), "num_tensors": len(places)}
    attributes["step_count"] = draw.integers(len(places), 1, 9)
    return update(inputs, attributes, places, MISNAMED)


@cases("multi_lars", weight=0.5)
def lars(draw):
    shape = draw.shape(1, 1)
    rates, decays = (draw.array(shape, "float32", *RANGES[key]) for key in ("lr", "wd"))
    squares = [draw.whole(shape, "float32", 0, 5) for _ in "wg"]
    return update([rates, *squares, decays], settings(draw, "eta eps rescale_grad"), [])


@cases("multi_sum_sq", "reset_arrays", weight=0.5)
def array_lists(draw):
    dtype = own_type(draw)
    inputs = [draw.array(draw.shape(), dtype) for _ in range(draw.integer(1, 4))]
    faults = dict(ONE_DTYPE)
    if draw.operator == "reset_arrays":
        reason = "no symbol can hold an operator without outputs"
        faults = dict.fromkeys(("listed", "inferred", "partial", "bound"), reason)
    return update(inputs, {"num_arrays": len(inputs)}, [], faults)
