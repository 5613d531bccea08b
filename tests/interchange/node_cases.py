"""The tests of single operators that come with the onnx package."""

import warnings

import numpy as np
import onnx
from onnx.backend.test.case.node import collect_testcases

from harness.models import Model


def is_numeric(case):
    values = [*case.model.graph.input, *case.model.graph.output]
    return all(
        value.type.HasField("tensor_type")
        and value.type.tensor_type.elem_type != onnx.TensorProto.STRING
        for value in values
    )


def all_cases():
    np.random.seed(0)
    with warnings.catch_warnings(action="ignore"):
        return collect_testcases()


def as_array(value):
    is_message = isinstance(value, onnx.TensorProto)
    return onnx.numpy_helper.to_array(value) if is_message else np.asarray(value)


def compare(case, actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if expected.dtype.kind in "iub":
        np.testing.assert_array_equal(actual, expected)
        return
    # onnx's own runner allows bfloat16 two units in the last place.
    rtol = max(case.rtol, 2**-6) if expected.dtype.name == "bfloat16" else case.rtol
    np.testing.assert_allclose(actual.astype(float), expected.astype(float), rtol, case.atol)


def check(case, library, path):
    """Raises a RuntimeError if Moxie refuses, and an AssertionError if it disagrees."""
    onnx.save(case.model, path)
    model = Model.from_onnx(library, path)
    names = [value.name for value in case.model.graph.input]
    for inputs, outputs in case.data_sets:
        results = model.run(dict(zip(names, map(as_array, inputs), strict=True)))
        for actual, expected in zip(results, outputs, strict=True):
            compare(case, actual, as_array(expected))
