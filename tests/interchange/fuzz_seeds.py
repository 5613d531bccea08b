"""Writes small models into the working folder, for the fuzzer of the ONNX reader to start from."""

from pathlib import Path

import onnx
from graphs import drawn
from node_cases import all_cases, as_array, is_numeric
from test_import import MASKS, attention, convnet

MOST_BYTES = 4096


def close_axes(model):
    for value in model.graph.input:
        for axis in value.type.tensor_type.shape.dim:
            axis.dim_value = axis.dim_value if axis.HasField("dim_value") else 6


def models():
    for case in filter(is_numeric, all_cases()):
        # As constants, integers such as shapes and axes are fuzzed too.
        for value, given in zip(case.model.graph.input, case.data_sets[0][0], strict=True):
            if (array := as_array(given)).size <= 16:
                case.model.graph.initializer.append(onnx.numpy_helper.from_array(array, value.name))
        yield case.model
    yield from (onnx.load(attention(kind)) for kind in MASKS)
    yield onnx.load(convnet())
    external = onnx.load(convnet())
    tensor = external.graph.initializer[-1]
    onnx.external_data_helper.set_external_data(tensor, "data", 4, drawn(5).nbytes)
    tensor.ClearField("raw_data")
    yield external


if __name__ == "__main__":
    for number, model in enumerate(models()):
        close_axes(model)
        if model.ByteSize() <= MOST_BYTES:
            Path(f"{number}.onnx").write_bytes(model.SerializeToString())
