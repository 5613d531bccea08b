"""MXNet. Module applies the MKLDNN subgraph back end by itself; Gluon is asked to."""

from pathlib import Path

import mxnet as mx

from benchmarks.plan import CHECKED_ROWS, SGD, Case, Run
from harness.arrays import Array
from harness.mxnet_module import MXNetModule


def version() -> str:
    return str(mx.__version__)


def first_rows(output: mx.nd.NDArray) -> Array:
    rows: Array = output.reshape(-1, output.shape[-1])[:CHECKED_ROWS].asnumpy()
    return rows


def gluon_inference(case: Case, prefix: Path) -> Run:
    network = mx.gluon.SymbolBlock.imports(f"{prefix}-symbol.json", "data", f"{prefix}-0000.params")
    example = mx.nd.zeros(case.shape)
    network.optimize_for(example, backend="MKLDNN", static_alloc=True, static_shape=True)
    return lambda data, _: network(mx.nd.array(data)).asnumpy()


def gluon_training(case: Case, prefix: Path) -> Run:
    inputs = ["data", "softmax_label"]
    network = mx.gluon.SymbolBlock.imports(f"{prefix}-symbol.json", inputs, f"{prefix}-0000.params")
    network.hybridize(static_alloc=True, static_shape=True)
    network.collect_params(".*(bias|beta|parameters)").setattr("wd_mult", 0)
    trainer = mx.gluon.Trainer(network.collect_params(), "sgd", SGD)

    def step(data: Array, labels: Array) -> Array:
        with mx.autograd.record():
            output = network(mx.nd.array(data), mx.nd.array(labels))
        output.backward()
        trainer.step(case.shape[0])
        return first_rows(output)

    return step


def with_module(case: Case, prefix: Path) -> Run:
    module = MXNetModule(prefix, case.shape, SGD if case.trains else None)
    if case.trains:
        return lambda data, labels: first_rows(module.train(data, labels))
    return lambda data, _: module.predict(data)


def prepare(case: Case, prefix: Path, settings: str) -> Run:
    gluon = gluon_training if case.trains else gluon_inference
    run = (with_module if settings == "Module" else gluon)(case, prefix)

    def run_to_the_end(data: Array, labels: Array) -> Array:
        output = run(data, labels)
        mx.nd.waitall()  # Or backward and the update would spill into the next contestant's turn.
        return output

    return run_to_the_end
