"""Small ONNX models, from ONNX's textual syntax, and what ONNX Runtime makes of them."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from harness.arrays import assert_close
from harness.models import Model

onnxruntime.set_default_logger_severity(3)


def drawn(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def write(graph, opset=18, path="model.onnx", **initializers):
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": {opset}]> g {graph}')
    for name, value in initializers.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
    onnx.save(model, path)
    return Path(path)


def reference(path, inputs):
    """Without its rewrites, which change the rounding of quantized graphs."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(path, options).run(None, inputs)


def assert_agree(model, path, inputs, tolerance=1e-5):
    for index, pair in enumerate(zip(model.run(inputs), reference(path, inputs), strict=True)):
        assert pair[0].dtype == pair[1].dtype
        assert_close(f"output {index}", *(each.astype(np.float64) for each in pair), tolerance)


def check(library, path, *batches, tolerance=1e-5):
    """The import, its checkpoint and its export all compute what the file does."""
    Model.from_onnx(library, path).save(Path("saved"))
    model = Model.load(library, Path("saved"))
    model.to_onnx(Path("again.onnx"), {})
    onnx.checker.check_model("again.onnx", full_check=True)
    for inputs in batches:
        for file in (path, "again.onnx"):
            assert_agree(model, file, inputs, tolerance)
    return model
