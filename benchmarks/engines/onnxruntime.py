"""ONNX Runtime's CPU provider."""

from pathlib import Path

import onnxruntime

from benchmarks.plan import CORES, Case, Run


def version() -> str:
    return str(onnxruntime.__version__)


def prepare(case: Case, prefix: Path, settings: str) -> Run:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = 1 if settings == "one thread" else CORES
    session = onnxruntime.InferenceSession(f"{prefix}.onnx", options, ["CPUExecutionProvider"])
    return lambda data, _: session.run(None, {"data": data})[0]
