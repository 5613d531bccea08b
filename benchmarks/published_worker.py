"""One contestant of published.py.

Usage: python -m benchmarks.published_worker ENGINE SETTINGS CASE MODEL FOLDER
"""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.plan import CORES, PUBLISHED_CASES, SGD
from benchmarks.worker import memory_mib, reply, take_turns
from harness import MOXIE_LIBRARY
from harness.abi import Library
from harness.models import Model, Session, Tensor, Tensors

Call = Callable[[], Tensor]


def moxie(settings: str, path: Path, inputs: Tensors, quantized: Path, trains: bool) -> Call:
    model = Model.from_onnx(Library(MOXIE_LIBRARY), path)
    names = [name for name in inputs if name in model.arguments()]
    data = [inputs[name] for name in names]
    if settings == "int8":
        model = Session(model, names).quantized(*data)
        model.to_onnx(quantized, {})
    if trains:
        step = model.trainer(names[0], settings, SGD | {"learning_rate": 1e-6})
        return lambda: step(data[0], np.zeros(len(data[0]), np.float32))
    session = Session(model, names, "float32" if settings == "int8" else settings)
    return lambda: session.run(*data)[0]


def onnxruntime(settings: str, path: Path, inputs: Tensors) -> Call:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES
    if "transformer" in settings:
        from onnxruntime.transformers.optimizer import optimize_model

        contents = optimize_model(str(path), "bert").model.SerializeToString()
    session = onnxruntime.InferenceSession(contents if "transformer" in settings else path, options)
    feed = {each.name: inputs[each.name] for each in session.get_inputs()}
    return lambda: session.run(None, feed)[0]


def openvino(settings: str, path: Path, inputs: Tensors) -> Call:
    import openvino

    core = openvino.Core()
    model = core.read_model(path)
    feed = {each.any_name: inputs[each.any_name] for each in model.inputs}
    model.reshape({name: list(value.shape) for name, value in feed.items()})
    options = {
        "INFERENCE_PRECISION_HINT": "bf16" if "bfloat16" in settings else "f32",
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": CORES,
        "ENABLE_HYPER_THREADING": True,
    }
    request = core.compile_model(model, "CPU", options).create_infer_request()
    return lambda: request.infer(feed, share_inputs=True, share_outputs=True)[0]


def pytorch(settings: str, inputs: Tensors) -> Call:
    import torch
    from torch.fx.experimental.optimization import fuse

    from benchmarks.published_models import classifier

    network = fuse(classifier("resnet50").eval()).to(
        torch.bfloat16, memory_format=torch.channels_last
    )
    if "compiled" in settings:
        network = torch.compile(network, options={"freezing": True, "cpp_wrapper": True})

    def predict() -> Tensor:
        with torch.inference_mode():
            data = torch.from_numpy(inputs["data"]).to(
                torch.bfloat16, memory_format=torch.channels_last
            )
            output: Tensor = network(data).float().numpy()
        return output

    return predict


def main(engine: str, settings: str, case: str, model: str, folder: str) -> None:
    version = importlib.import_module(f"benchmarks.engines.{engine}").version()
    imports_mib = memory_mib("VmRSS")
    data = np.load(Path(folder, "data.npy"))
    inputs = {
        "data": data,
        "input_ids": data,
        "attention_mask": np.ones_like(data),
        "token_type_ids": np.zeros_like(data),
    }
    quantized = Path(folder, "int8.onnx")
    if engine == "moxie":
        call = moxie(settings, Path(model), inputs, quantized, PUBLISHED_CASES[case].trains)
    elif engine == "pytorch":
        call = pytorch(settings, inputs)
    else:
        prepare = onnxruntime if engine == "onnxruntime" else openvino
        call = prepare(settings, quantized if "int8" in settings else Path(model), inputs)
    reply(version=version, imports_mib=imports_mib, output=call().tolist())
    take_turns(call)


if __name__ == "__main__":
    main(*sys.argv[1:])
