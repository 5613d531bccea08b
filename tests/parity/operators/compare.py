"""Decides whether Moxie's results for a case are MXNet's."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from operators.case import Case, Sampling, Variation, head_gradient
from operators.draw import Array
from operators.results import Refusal, Results

# A few roundings in float16, and about a hundred in float32. MXNet keeps most attributes and
# constants in float32, which limits float64.
TOLERANCES = {"float16": 4e-3, "float32": 1e-5, "float64": 5e-7}
STANDARD_ERRORS = 6
DIFFERENCED_ELEMENTS = 12


def differences(case: Case, variation: Variation, theirs: Results, ours: Results) -> Iterator[str]:
    if case.fails:
        for name, results in (("MXNet", theirs), ("Moxie", ours)):
            if not isinstance(results.get("eager"), Refusal):
                yield f"{name} accepts what should fail"
        return
    refusals = {name: x for name, x in ours.items() if isinstance(x, Refusal)}
    for name, expected in theirs.items():
        if isinstance(expected, Refusal) or case.excludes(name):
            continue
        if name in ours and name not in refusals:
            if difference := difference_of(name, case, variation, theirs, ours):
                yield f"{name}: {difference}"
        elif stage := next((x for x in refusals if name.startswith(x)), None):
            if needs_answer(name, theirs):
                yield f"{stage}: Moxie refuses: {refusals[stage].message}"
        elif variation is not Variation.ONE_GRADIENT or "gradient" not in name:
            yield f"{name}: Moxie has none"
    for name in ours.keys() - theirs.keys():
        if " output " in name and name.rpartition(" ")[0] + " 0" in theirs:
            yield f"{name}: MXNet has none"


def needs_answer(name: str, theirs: Results) -> bool:
    """MXNet's inference accepts much that it cannot run."""
    ran = [not isinstance(x, Refusal) for key, x in theirs.items() if key.startswith("eager")]
    return not name.startswith(("listed", "inferred", "partial")) or all(ran)


def difference_of(
    name: str, case: Case, variation: Variation, theirs: Results, ours: Results
) -> str:
    expected, actual = theirs[name], ours[name]
    if name.startswith("partial"):
        truth = ours.get("inferred " + name.split()[1])
        agrees = not isinstance(truth, list) or all(map(knows_enough, actual, expected, truth))
        return "" if agrees else f"{actual}, expected {expected} or more of {truth}"
    if name.startswith("inferred"):
        known = [x if y is None or None in y else y for x, y in zip(actual, expected, strict=False)]
        agrees = len(actual) == len(expected) and actual == known
        return "" if agrees or not needs_answer(name, theirs) else f"{actual}, expected {expected}"
    if name.startswith("listed"):
        return "" if actual == expected else f"{actual}, expected {expected}"
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype}{actual.shape}, expected {expected.dtype}{expected.shape}"
    if case.random:
        return moment_difference(actual, expected, case.random)
    if variation is Variation.ADD and "gradient" in name:
        expected = expected + expected.dtype.type(1)
    arrays = [*case.inputs, *(x for x in theirs.values() if isinstance(x, np.ndarray))]
    tolerance = max(TOLERANCES.get(x.dtype.name, 0) for x in arrays)
    return value_difference(actual, expected, tolerance * case.condition, case)


def knows_enough(actual: Any, expected: Any, truth: Any) -> bool:
    """Partial inference must find all that MXNet rightly finds, and nothing else that is wrong."""
    if actual == expected or truth is None:
        return True
    if expected is None or len(expected) != len(truth):
        expected = (None,) * len(truth)
    if actual is None:
        actual = (None,) * len(truth)
    return len(actual) == len(truth) and all(
        ours == true or (ours in (None, theirs) and theirs != true)
        for ours, theirs, true in zip(actual, expected, truth, strict=True)
    )


def value_difference(actual: Array, expected: Array, tolerance: float, case: Case) -> str:
    """An error is measured against the element, the array's mean magnitude or 1: the largest."""
    compared = ~np.ma.getmaskarray(expected)
    expected = np.ma.getdata(expected)
    agrees = actual == expected
    if expected.dtype.kind == "f":
        ours, theirs = actual.astype(float), expected.astype(float)
        finite = np.isfinite(theirs)
        scale = np.abs(theirs[finite]).mean() if finite.any() else 0
        allowed = tolerance * np.maximum(np.abs(theirs), max(scale, 1))
        with np.errstate(invalid="ignore"):
            agrees |= finite & (np.abs(ours - theirs) <= allowed)
        agrees |= np.isnan(ours) & np.isnan(theirs)
    elif case.slack:
        agrees |= np.abs(actual.astype(float) - expected) <= case.slack
    wrong = np.argwhere(np.atleast_1d(compared & ~agrees))
    if not len(wrong):
        return ""
    at = tuple(wrong[0][: actual.ndim])
    text = f"{len(wrong)} of {actual.size} differ; at {at}, {actual[at]}, expected {expected[at]}"
    operands = [str(x[at]) for x in case.inputs if x.shape == actual.shape]
    return text + (f" (inputs there: {', '.join(operands)})" if operands else "")


def moment_difference(actual: Array, expected: Array, sampling: Sampling) -> str:
    """Tests the means of the draws and of their squared distances from the centre."""
    rank = actual.ndim - 1
    axes = None if sampling.axes is None else (0, *(1 + axis % rank for axis in sampling.axes))
    samples = [actual.astype(float), expected.astype(float)]
    if not actual.size:
        return ""
    centre = samples[1].mean(axes, keepdims=True)
    count = actual.size // centre.size
    if count < 30:
        return ""  # Too few for more than the shape and the dtype.
    for moment, (x, y) in ("mean", samples), ("variance", [(x - centre) ** 2 for x in samples]):
        error = np.sqrt((x.var(axes) + y.var(axes)) / count)
        rounding = TOLERANCES.get(actual.dtype.name, 0) * np.maximum(np.abs(y).mean(axes), 1)
        if not np.all(np.abs(x.mean(axes) - y.mean(axes)) <= STANDARD_ERRORS * error + rounding):
            return f"the {moment} is {x.mean(axes)}, expected {y.mean(axes)}"
    return ""


def reference_results(case: Case, ours: Results) -> Results:
    """What MXNet would have to give. The reference computes in float64."""

    def evaluate(inputs: list[Array]) -> list[Array]:
        assert case.reference
        with np.errstate(all="ignore"):
            outputs = case.reference(*(x.copy() for x in inputs))
        return [
            np.asarray(y) for y in (outputs if isinstance(outputs, list | tuple) else [outputs])
        ]

    def loss(i: int, at: int, step: float) -> float:
        moved = [x.copy() for x in inputs]
        moved[i].flat[at] += step
        return sum((y * head_gradient(k, y.shape)).sum() for k, y in enumerate(evaluate(moved)))

    inputs = [x.astype(float) if x.dtype.kind == "f" else x for x in case.inputs]
    results: Results = {}
    types = ours.get("inferred types")
    for k, y in enumerate(evaluate(inputs)):
        dtype = types[len(inputs) + k] if isinstance(types, list) else None
        for stage in ("eager", "bound"):
            results[f"{stage} output {k}"] = y.astype(dtype[0]) if dtype else y
    for i in case.differentiated():
        gradient = np.ma.array(np.zeros(inputs[i].shape, case.inputs[i].dtype), mask=True)
        for at in np.random.default_rng(i).permutation(gradient.size)[:DIFFERENCED_ELEMENTS]:
            slope = (loss(i, at, 1e-6) - loss(i, at, -1e-6)) / 2e-6
            gradient[np.unravel_index(at, gradient.shape)] = slope
        results |= {f"{stage} gradient {i}": gradient for stage in ("recorded", "bound")}
    return results
