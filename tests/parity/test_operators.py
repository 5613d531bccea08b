"""Each operator does what MXNet's does. A test is named by its family and its operator."""

import contextlib

import pytest
from operators import scope
from operators.case import load_generators
from operators.library import Library
from operators.runner import Comparison

GENERATORS = load_generators()
NAMES = [f"{generators[0].family}/{name}" for name, generators in GENERATORS.items()]


@pytest.fixture(scope="module")
def libraries():
    with (
        contextlib.closing(Library("MXNet")) as mxnet,
        contextlib.closing(Library("Moxie")) as moxie,
    ):
        yield mxnet, moxie


@pytest.fixture(scope="module")
def with_mkldnn():
    """Several quantized operators have no plain kernel."""
    with contextlib.closing(Library("MXNet with MKLDNN")) as mxnet:
        yield mxnet


@pytest.fixture(scope="module")
def agreeing():
    return set()


@pytest.mark.parametrize("operator", GENERATORS, ids=NAMES)
def test_operator(operator, libraries, agreeing, request):
    mxnet, moxie = libraries
    if GENERATORS[operator][0].family == "quantized":
        mxnet = request.getfixturevalue("with_mkldnn")
    if problems := Comparison(GENERATORS[operator], mxnet, moxie).run():
        pytest.fail("\n".join(problems), pytrace=False)
    agreeing.add(operator)


def test_every_operator_is_compared(libraries, agreeing, record_property):
    mxnet, moxie = libraries
    wanted = scope.in_scope(mxnet.catalog)
    count, total = len(agreeing & wanted), len(scope.forward_operators(mxnet.catalog))
    summary = f"{count} of MXNet's {total} forward operators agree ({count / total:.1%})"
    record_property("summary", summary)
    missing = sorted(name for name in wanted if not scope.is_implemented(name, moxie.catalog))
    without_cases = sorted(wanted - GENERATORS.keys())
    if missing or without_cases:
        pytest.fail(f"missing: {missing}\nwithout cases: {without_cases}", pytrace=False)
