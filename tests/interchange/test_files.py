"""What is wrong with an ONNX file is said, and external data stays in its folder."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from graphs import assert_agree, drawn, write

from harness.models import Model

pytestmark = pytest.mark.usefixtures("in_folder")

PRODUCT = "(float[N, 4] x) => (float[N, 3] y) { y = MatMul(x, w) }"
INPUTS = {"x": drawn(2, 4)}


def refusal(library, path):
    with pytest.raises(RuntimeError) as error:
        Model.from_onnx(library, Path(path))
    assert f"'{path}'" in str(error.value)
    return str(error.value)


def test_all_that_is_missing_is_listed_at_once(library):
    graph = """(float[N] x) => (float[N] y) {
        a = Frobnicate(x) \n b = com.example.Relu(a) \n c = Relu<slope=2>(b) \n y = Frobnicate(c)
    }"""
    assert refusal(library, write(graph)).endswith(
        "not implemented: attribute 'slope' of Relu, operator 'Frobnicate', "
        "operator 'com.example.Relu'"
    )


@pytest.mark.parametrize(
    ("body", "opset", "message"),
    [
        ("y = Relu(x)", 99, "opset 99 is not implemented"),
        ("y = Relu(z)", 18, "reads 'z' before anything defines it"),
        ("z = Relu(y) \n y = Relu(z)", 18, "defines 'y' twice, or after reading it"),
        ("y = Add(x, y)", 18, "defines 'y' twice, or after reading it"),
    ],
)
def test_damaged_graphs(library, body, opset, message):
    assert message in refusal(library, write(f"(float[N] x) => (float[N] y) {{ {body} }}", opset))


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "an empty file"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"PK\x03\x04", "ZIP archive"),
        (b"\x02\0\0\0\0\0\0\0{}", "safetensors"),
    ],
)
def test_other_kinds_of_file(library, contents, message):
    Path("model.onnx").write_bytes(contents)
    assert message in refusal(library, "model.onnx")


def test_every_truncation_is_refused(library):
    whole = write(PRODUCT, w=drawn(4, 3)).read_bytes()
    for length in range(len(whole)):
        Path("cut.onnx").write_bytes(whole[:length])
        refusal(library, "cut.onnx")


def test_a_tensor_cannot_claim_more_than_it_has(library):
    model = onnx.load(write(PRODUCT, w=drawn(4, 3)))
    model.graph.initializer[0].dims[0] = 1 << 40
    onnx.save(model, "model.onnx")
    assert "initializer 'w': expected 13194139533312 bytes" in refusal(library, "model.onnx")


def test_a_small_file_cannot_fill_the_memory(library):
    # A graph of one node, with 16 million empty attributes.
    attributes = b"\x2a\x00" * (1 << 24)
    Path("model.onnx").write_bytes(b"\x08\x09\x3a\x85\x80\x80\x10\x0a\x80\x80\x80\x10" + attributes)
    assert "MB of memory" in refusal(library, "model.onnx")


def test_a_small_file_cannot_ask_for_a_vast_filter(library):
    graph = """(float[4] x) => (float[M] y) { y = Resize<mode="linear", antialias=1>(x, "", s) }"""
    with pytest.raises(RuntimeError, match="a filter of at most 4096 taps"):
        Model.from_onnx(library, write(graph, s=np.float32([1e-11]))).run({"x": drawn(4)})


def with_external_data(location, **fields):
    """Writes models/model.onnx, with its weights in models/data/w and in the file `outside`."""
    Path("models/data").mkdir(parents=True, exist_ok=True)
    for name in ("models/data/w", "outside"):
        Path(name).write_bytes(bytes(8) + drawn(4, 3).tobytes())
    model = onnx.load(write(PRODUCT, w=drawn(4, 3)))
    (tensor,) = model.graph.initializer
    tensor.ClearField("raw_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    for key, value in ({"location": location, "offset": 8} | fields).items():
        tensor.external_data.add(key=key, value=str(value))
    Path("models/model.onnx").write_bytes(model.SerializeToString())
    return Path("models/model.onnx")


def test_external_data_is_read(library):
    assert_agree(Model.from_onnx(library, with_external_data("data/w")), "model.onnx", INPUTS)


def test_external_data_is_read_from_a_hubs_cache(library):
    with_external_data("w")
    for folder in ("blobs", "snapshot"):
        Path(folder).mkdir()
    for name, source in {"model.onnx": "models/model.onnx", "w": "outside"}.items():
        shutil.copy(source, f"blobs/hash-{name}")
        Path("snapshot", name).symlink_to(f"../blobs/hash-{name}")
    assert_agree(Model.from_onnx(library, Path("snapshot/model.onnx")), "model.onnx", INPUTS)


@pytest.mark.parametrize(
    "location", ["../outside", "data/../../outside", "link", "up/outside", None]
)
def test_external_data_outside_the_folder_is_refused(library, location):
    path = with_external_data(location or Path("outside").resolve())
    Path("models/link").symlink_to("../outside")
    Path("models/up").symlink_to("..")
    assert "expected external data inside the model's folder" in refusal(library, path)


@pytest.mark.parametrize("fields", [{"offset": 9}, {"offset": -1}, {"length": 4}, {"offset": "x"}])
def test_external_data_must_fit_its_file(library, fields):
    assert "expected 48 bytes" in refusal(library, with_external_data("data/w", **fields))


def test_missing_external_data_is_named(library):
    assert "models/absent'" in refusal(library, with_external_data("absent"))
