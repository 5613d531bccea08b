"""The kernels for int8 and bfloat16, on seeded shapes, with each instruction set."""

import json
from ctypes import byref, c_char_p
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from graphs import drawn, reference, write

from harness import MOXIE_LIBRARY
from harness.abi import Library
from harness.arrays import assert_close
from harness.isolated import new_process
from harness.models import Model, Session

pytestmark = pytest.mark.usefixtures("in_folder")


def layer(rng):
    """The operator and its attributes, and the shapes of its data and weights."""
    rank = rng.integers(4)
    inputs, outputs = rng.choice([1, 3, 4, 18, 64]), rng.choice([1, 5, 16, 70, 130])
    if rank == 0:
        return "Gemm<transB=1>", (rng.integers(1, 20), inputs), (outputs, inputs)
    kernel, strides, dilations = (rng.integers(1, most, rank).tolist() for most in (4, 3, 3))
    pads = rng.integers(2, size=rank).tolist() * 2
    size = rng.integers(5, 10, rank).tolist()
    op = f"Conv<strides={strides}, dilations={dilations}, pads={pads}>"
    return op, (rng.integers(1, 4), inputs, *size), (outputs, inputs, *kernel)


def run_profiled(library, model, inputs):
    library.call("MoxieProfileStart")
    (result,) = model.run(inputs)
    library.call("MoxieProfileStop")
    text = c_char_p()
    library.call("MoxieProfileGet", byref(text))
    return result, " ".join(row["kernel"] for row in json.loads(text.value))


def check_integer_layer(library, rng):
    op, data, weights = layer(rng)
    kinds = [rng.choice(["uint8", "int8"]) for _ in range(3)]

    def integers(kind, shape=()):
        return rng.integers(np.iinfo(kind).min, np.iinfo(kind).max, shape, kind, endpoint=True)

    inputs = {"x": integers(kinds[0], data)}
    scales = rng.uniform(0.5, 1, weights[0]) / np.sqrt(np.prod(weights[1:])) / 70
    tensors = {
        "w": integers("int8", weights),
        "scales": np.float32(scales),
        "bias": drawn(weights[0]),
    }
    for name, kind in zip("xry", kinds, strict=True):
        tensors |= {
            f"{name}_zero": integers(kind),
            f"{name}_scale": np.float32(rng.uniform(0.01, 0.03)),
        }
    body = f"""a = DequantizeLinear(x, x_scale, x_zero)
        filters = DequantizeLinear<axis=0>(w, scales)
        b = {op}(a, filters, bias)"""

    def model(ending):
        return write(
            f"({kinds[0]}{list(map(int, data))} x) => ({ending[0]} y) {{ {body} \n {ending[1]} }}",
            **tensors,
        )

    shape = reference(model(("float[]", "y = Identity(b)")), inputs)[0].shape
    tensors["r"] = integers(kinds[1], shape)
    residuals = ["c = Identity(b)", "s = DequantizeLinear(r, r_scale, r_zero) c = Add(b, s)"]
    residuals.append("s = Cast<to=1>(r) t = Sin(s) c = Add(t, b)")
    activation = rng.choice(["Identity", "Relu", "LeakyRelu<alpha=0.2>"])
    body += f"\n {rng.choice(residuals)} \n d = {activation}(c)"
    endings = [
        ("float[]", "y = Neg(d)"),
        (f"{kinds[2]}[]", "y = QuantizeLinear(d, y_scale, y_zero)"),
    ]
    path = model(endings[rng.integers(2)])

    actual, kernels = run_profiled(library, Model.from_onnx(library, path), inputs)
    (expected,) = reference(path, inputs)
    assert "int8" in kernels
    if expected.dtype == np.float32:
        assert_close(body, actual, expected, 1e-5, least_scale=1)
    else:
        # A sum that is rounded otherwise may fall on the other side of a half.
        steps = np.abs(actual.astype(int) - expected)
        assert steps.max() <= 1 and steps.sum() <= 1 + steps.size / 1000, body


def check_integer_layers():
    library, rng = Library(MOXIE_LIBRARY), np.random.default_rng(0)
    for _ in range(120):
        check_integer_layer(library, rng)


@pytest.mark.parametrize("instructions", ["", "avx2", "baseline"])
def test_integer_layers_agree_with_real_ones(instructions):
    with new_process(MOXIE_MAX_SIMD=instructions) as process:
        process.submit(check_integer_layers).result()


def test_bfloat16_layers_round_only_their_results(library):
    def rounded(*shape, seed=0):
        return drawn(*map(int, shape), seed=seed).astype(ml_dtypes.bfloat16)

    rng = np.random.default_rng(1)
    for _ in range(80):
        op, data, weights = layer(rng)
        x, w = rounded(*data), rounded(*weights, seed=1)
        results = []
        for kind, dtype in (("float", np.float32), ("bfloat16", ml_dtypes.bfloat16)):
            graph = f"({kind}{list(map(int, data))} x) => ({kind}[] y) {{ y = {op}(x, w) }}"
            model = Model.from_onnx(library, write(graph, w=w.astype(dtype)))
            inputs = {"x": x.astype(dtype)}
            (y,) = model.run(inputs)
            gradients = model.gradients(inputs, [rounded(*y.shape, seed=2).astype(dtype)])
            results.append([y, gradients["w"]])
        for wide, narrow in zip(*results, strict=True):
            np.testing.assert_allclose(narrow.astype(np.float32), wide, 2**-8, 1e-4, err_msg=op)


def residual_block():
    graph = """(float[N, 3, 9, 9] x) => (float[N, 6] y) {
        a = Conv<pads=[1, 1, 1, 1]>(x, first) \n b = Relu(a)
        c = Conv<pads=[1, 1, 1, 1]>(b, second, bias) \n d = Add(c, b) \n e = Relu(d)
        f = Conv<group=20>(e, depthwise) \n g = GlobalAveragePool(f) \n h = Flatten(g)
        y = Gemm(h, dense)
    }"""
    weights = {"first": drawn(20, 3, 3, 3), "second": drawn(20, 20, 3, 3) / 10, "bias": drawn(20)}
    return write(graph, **weights, depthwise=drawn(20, 1, 3, 3), dense=drawn(20, 6))


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_a_whole_network_stays_near_float32(library, precision):
    model, x = Model.from_onnx(library, residual_block()), drawn(16, 3, 9, 9)
    if precision == "int8":
        Session(model, ["x"]).quantized(x).save(Path("int8"))
        model = Model.load(library, Path("int8"))
    (actual,) = Session(model, ["x"], precision.replace("int8", "float32")).run(x)
    (expected,) = reference("model.onnx", {"x": x})
    assert_close("y", actual, expected, 0.02)
    assert np.abs(actual - expected).max() > 1e-4 * np.abs(expected).max()


def test_a_quantized_model_is_written_as_onnx(library):
    session, x = Session(Model.from_onnx(library, residual_block()), ["x"]), drawn(16, 3, 9, 9)
    model = session.quantized(x, exclude="(a)")
    assert {"second_int8", "dense_int8", "first", "depthwise"} < model.parameters.keys()
    model.to_onnx(Path("int8.onnx"), {})
    (expected,) = reference("int8.onnx", {"x": x})
    for each in (model, Model.from_onnx(library, Path("int8.onnx"))):
        actual, kernels = run_profiled(library, each, {"x": x})
        assert_close("y", actual, expected, 2e-3)
        assert kernels.count("int8") == 2
    with pytest.raises(RuntimeError, match="no layer that could be quantized is called 'f'"):
        session.quantized(x, exclude="(f)")
