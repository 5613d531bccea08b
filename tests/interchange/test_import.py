"""Imported graphs keep their open axes, become layers, fuse, train and are written back."""

from pathlib import Path

import numpy as np
import pytest
from graphs import assert_agree, check, drawn, reference, write

from harness.arrays import assert_close
from harness.models import Model, from_handle

pytestmark = pytest.mark.usefixtures("in_folder")


def convnet(path="model.onnx"):
    graph = """(float[N, 3, H, W] image) => (float[N, 5] scores) {
        a = Conv<pads=[1, 1, 1, 1], strides=[2, 2]>(image, filters)
        b = BatchNormalization(a, ones, shift, shift, ones)
        c = Relu(b)
        d = MaxPool<kernel_shape=[2, 2]>(c)
        e = Conv<auto_pad="SAME_UPPER">(d, more, shift)
        f = Add(d, e)
        g = GlobalAveragePool(f)
        h = Flatten(g)
        scores = Gemm(h, dense, bias)
    }"""
    weights = {"filters": drawn(4, 3, 3, 3), "more": drawn(4, 4, 2, 2), "dense": drawn(4, 5)}
    vectors = {"ones": np.ones(4, np.float32), "shift": drawn(4), "bias": drawn(5)}
    return write(graph, path=path, **weights, **vectors)


def test_a_convnet_becomes_layers_for_any_size(library):
    model = check(library, convnet(), {"image": drawn(1, 3, 8, 8)}, {"image": drawn(3, 3, 13, 10)})
    layers = {"Convolution", "BatchNorm", "Activation", "Pooling", "FullyConnected"}
    assert layers < set(model.operators())
    # The statistics were one tensor with the scale and the shift, and training must part them.
    assert len(library.names("MXSymbolListAuxiliaryStates", model.symbol)) == 2


def test_an_import_learns(library):
    model = Model.from_onnx(library, convnet())
    labels = np.arange(10, dtype=np.float32) % 5
    images = drawn(10, 3, 8, 8) + 2 * drawn(5, 3, 1, 1)[labels.astype(int)]
    step = model.trainer("image", "float32", {"learning_rate": 0.02, "momentum": 0.9})
    accuracies = [np.mean(step(images, labels).argmax(axis=1) == labels) for _ in range(60)]
    assert accuracies[0] < 0.5 and accuracies[-1] == 1


HEADS = """
    shape = Shape(x)
    front = Slice(shape, zero, two)
    split = Concat<axis=0>(front, heads)
    {0}1 = MatMul(x, w{0})
    {0}2 = Reshape({0}1, split)
    {0} = Transpose<perm={1}>({0}2)
"""
MASKS = {
    "added": "s = Div(product, root) \n t = Add(s, bias) \n p = Softmax<axis=3>(t)",
    "chosen": "s = Mul(product, root) \n t = Where(keep, s, lowest) \n p = Softmax<axis=-1>(t)",
    "both": "s = Where(keep, product, lowest) \n t = Add(bias, s) \n p = Softmax<axis=-1>(t)",
    "guarded": """t = Add(product, bias) \n u = Softmax<axis=-1>(t) \n lost = IsNaN(u)
        p = Where(lost, nothing, u)""",
}


def attention(kind, opset=13):
    perms = {"q": "[0, 2, 1, 3]", "k": "[0, 2, 3, 1]", "v": "[0, 2, 1, 3]"}
    common, own = HEADS.split("    {0}1")
    projections = "".join(("{0}1" + own).format(*pair) for pair in perms.items())
    graph = f"""(float[N, L, 8] x, int64[N, L] mask) => (float[N, 2, L, 4] y) {{
        {common} {projections}
        spread = Reshape(mask, mask_shape)
        keep = Cast<to=9>(spread)
        bias = Where(keep, nothing, lowest)
        product = MatMul(q, k)
        {MASKS[kind]}
        y = MatMul(p, v)
    }}"""
    shapes = {"zero": [0], "two": [2], "heads": [2, -1], "mask_shape": [0, 1, 1, -1]}
    numbers = dict(zip(["root", "nothing", "lowest"], np.float32([2, 0, -3e38]), strict=True))
    weights = {f"w{name}": drawn(8, 8, seed=seed) / 2 for seed, name in enumerate(perms)}
    return write(graph, opset, **shapes, **numbers, **weights)


def texts(rows, length):
    mask = np.ones((rows, length), np.int64)
    mask[0, length // 2 + 1 :] = 0
    return {"x": drawn(rows, length, 8), "mask": mask}


@pytest.mark.parametrize("kind", MASKS)
@pytest.mark.parametrize("opset", [11, 18])
def test_attention_is_found(library, kind, opset):
    model = check(library, attention(kind, opset), texts(1, 1), texts(2, 7), texts(3, 150))
    assert "Attention" in model.operators() and "onnx.Softmax" not in model.operators()


def test_gradients_pass_through_shapes_that_are_computed(library):
    model = Model.from_onnx(library, attention("added"))
    inputs, head = texts(2, 5), drawn(2, 2, 5, 4)
    gradients = model.gradients(inputs, [head])
    assert gradients.keys() == {"wq", "wk", "wv"}
    for name, gradient in gradients.items():
        weights, step = from_handle(library, model.parameters[name]), drawn(8, 8, seed=9) / 100
        ends = [model.run(inputs | {name: weights + x * step})[0] for x in (-2, -1, 1, 2)]
        slope = np.sum(np.tensordot([1, -8, 8, -1], ends, 1) * head) / 12
        assert np.sum(gradient * step) == pytest.approx(slope, rel=2e-3)


CENTERED = "mean = ReduceMean<axes=[-1]>(x) \n d = Sub(x, mean) \n"
ROOT = "p = Pow({0}, two) \n v = ReduceMean<axes=[{1}]>(p) \n e = Add(v, eps) \n r = Sqrt(e) \n"
GATE = "g = Add(curve, one) \n h = Mul(x, half) \n y = Mul(h, g)"


@pytest.mark.parametrize(
    ("body", "operators"),
    [
        (
            CENTERED + ROOT.format("d", -1) + "n = Div(d, r) s = Mul(n, w) y = Add(s, b)",
            {"LayerNorm"},
        ),
        (ROOT.format("x", -1) + "i = Reciprocal(r) n = Mul(x, i) y = Mul(w, n)", {"RMSNorm"}),
        ("u = Div(x, root) curve = Erf(u) " + GATE, {"onnx.Gelu"}),
        (
            "c = Pow(x, three) k = Mul(c, small) s = Add(x, k) u = Mul(s, slope) curve = Tanh(u) "
            + GATE,
            {"onnx.Gelu"},
        ),
        # These only look like the patterns.
        (ROOT.format("x", 1) + "n = Div(x, r) y = Mul(w, n)", None),
        ("u = Div(x, two) curve = Erf(u) " + GATE, None),
    ],
)
def test_norms_and_gelu_are_found(library, body, operators):
    numbers = {"one": 1, "two": 2, "three": 3, "half": 0.5, "eps": 1e-3, "root": 2**0.5}
    numbers |= {"small": 0.044715, "slope": (2 / np.pi) ** 0.5}
    numbers = {name: np.float32(value) for name, value in numbers.items()}
    graph = f"(float[N, 3, 37] x) => (float[N, 3, 37] y) {{ {body} }}"
    path = write(graph, 13, w=drawn(37), b=drawn(37, seed=1), **numbers)
    found = set(check(library, path, {"x": 1 + drawn(2, 3, 37)}).operators())
    assert found == operators if operators else not found & {"RMSNorm", "onnx.Gelu"}


def test_large_constants_are_saved_but_not_trained(library):
    graph = "(int64[N] i) => (float[N] y) { j = Gather(order, i) \n y = Gather(table, j) }"
    path = write(graph, order=np.arange(500)[::-1], table=drawn(500))
    model = check(library, path, {"i": np.array([0, -1, 7])})
    assert sorted(model.arguments()) == ["i", "table"]
    assert_agree(model, path, {"i": np.array([3])})
    # A host that has only floats can feed it.
    assert model.run({"i": np.float32([499])})[0] == drawn(500)[0]
    with pytest.raises(RuntimeError, match="Gather: expected an index from -500 to 499"):
        model.run({"i": np.array([500])})


def test_shapes_that_depend_on_the_data_are_interpreted(library):
    graph = """(float[N] x) => (float[M] y) {
        is_large = Greater(x, zero)
        kept = Compress(x, is_large)
        count = Size(kept)
        is_many = Greater(count, two)
        y = If(is_many) <
            then_branch = a () => (float[M] doubled) { doubled = Add(kept, kept) },
            else_branch = b () => (float[M] same) { same = Identity(x) }>
    }"""
    path = write(graph, zero=np.float32(0), two=2)
    Model.from_onnx(library, path).save(Path("saved"))
    model = Model.load(library, Path("saved"))
    for x in np.float32([[1, -2, 3, 4], [1, -2, -3, 4]]):
        assert_close("y", model.run({"x": x})[0], reference(path, {"x": x})[0], 0)
    with pytest.raises(RuntimeError, match="not implemented: _onnx_if"):
        model.to_onnx(Path("again.onnx"), {})
