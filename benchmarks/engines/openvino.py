"""OpenVINO's CPU plugin, held to fp32."""

from pathlib import Path

import openvino

from benchmarks.plan import CORES, Case, Run


def version() -> str:
    return str(openvino.__version__).split("-")[0]


def prepare(case: Case, prefix: Path, settings: str) -> Run:
    options = {
        "INFERENCE_PRECISION_HINT": "f32",
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": 1 if settings == "one thread" else CORES,
        "ENABLE_HYPER_THREADING": True,
    }
    request = openvino.Core().compile_model(f"{prefix}.onnx", "CPU", options).create_infer_request()
    return lambda data, _: request.infer([data], share_inputs=True, share_outputs=True)[0]
