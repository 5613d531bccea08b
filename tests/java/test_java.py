import json
import re
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest
from java_support import (
    ACTIVATED,
    EXAMPLES,
    JAVA,
    build_maven_project,
    example,
    guide_blocks,
    output_of,
    predict,
    request,
    service,
)
from PIL import Image

from cli.cli_support import moxie, stripes, write_idx, write_params
from harness import ROOT, networks
from harness.arrays import assert_close
from harness.mxnet_module import MXNetModule

ROWS = 300
ORANGE = (250, 120, 10)


@pytest.fixture(autouse=True)
def in_folder_with_photo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (200, 100), ORANGE).save("photo.png")


@pytest.fixture(scope="module")
def mnist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mnist")
    for stem, count in [("train", ROWS), ("t10k", 70)]:
        images, labels = stripes(count, seed=count)
        write_idx(folder / f"{stem}-images-idx3-ubyte.gz", images)
        write_idx(folder / f"{stem}-labels-idx1-ubyte.gz", labels)
    return folder


@pytest.fixture(scope="module")
def maven_java(tmp_path_factory):
    return build_maven_project(tmp_path_factory.mktemp("project"))


def save(symbol, classes="", **weights):
    symbol.save("net-symbol.json")
    write_params("net-0000.params", {f"arg:{k}": np.array(v) for k, v in weights.items()})
    Path("synset.txt").write_text("\n".join(classes.split()))


def save_colour_classifier():
    save(mx.sym.mean(mx.sym.var("data"), axis=(2, 3)), "red green blue")


def test_a_new_maven_project_trains_and_serves(maven_java, mnist):
    assert float(output_of(*maven_java, "TrainLeNet", mnist, "lenet", 3).split()[-1]) > 0.95
    Path("lenet-0003.params").rename("lenet-0000.params")
    batch = stripes(3, seed=1)[0].reshape(3, 1, 28, 28) / 256
    expected = MXNetModule(Path("lenet"), batch.shape).predict(batch)

    with service(maven_java, Path("lenet"), 0, "1,28,28") as url:
        for address, body, status, words in [
            (url, None, 405, "POST"),
            (url + "ion", b"1", 404, "/predict"),
            (url, b"", 400, "found 0 numbers"),
            (url, b"1 2 3", 400, "found 3 numbers"),
            (url, b"1 <b>", 400, "item 2 is not a number"),
            (url, b"0," * 784 * 257, 400, "256 examples"),
            (url, b" " * ((8 << 20) + 1), 413, "bytes"),
        ]:
            found, text = request(address, body)
            assert found == status and words in text, text
        assert_close("The reply", np.reshape(predict(url, batch), (3, 10)), expected, 1e-4)


def test_a_new_maven_project_serves_a_published_model(maven_java):
    prefix = ROOT.parent / "shared/models/mobileface-v3/MobileFace_Identification_V3"
    if not prefix.parent.is_dir():
        pytest.skip("needs ../shared/models")
    faces = np.random.default_rng(0).random((2, 3, 112, 112), np.float32)
    expected = MXNetModule(prefix, faces.shape).predict(faces)
    with service(maven_java, prefix, 0, "3,112,112") as url:
        assert_close("The reply", np.reshape(predict(url, faces), expected.shape), expected, 1e-4)


def test_java_and_the_cli_end_with_identical_weights(mnist):
    settings = ["--epochs", 2, "--batch-size", 32, "--holdout", 0, "--seed", 7]
    moxie("train", "lenet", "--data", mnist, *settings, "-o", "cli")
    output_of(*JAVA, Path(__file__).with_name("SameAsCli.java"), mnist, ROWS, "cli", 7)
    cli, java = (networks.load_parameters(Path(f"{name}-0002.params")) for name in ("cli", "java"))
    assert len(cli) == 8
    np.testing.assert_equal(java, cli)


def test_classify_images():
    save_colour_classifier()
    Image.new("L", (9, 9), 100).save("grey.png")
    assert example("ClassifyImages", "net", 0, 8, "photo.png", "grey.png").splitlines() == [
        "photo.png: [red 250.0, green 120.0, blue 10.0]",
        "grey.png: [red 100.0, green 100.0, blue 100.0]",
    ]


def test_detect_objects():
    """An SSD with one anchor in the middle, whose classes are the background, green and blue."""
    cell = mx.sym.mean(mx.sym.var("data"), axis=(2, 3), keepdims=True) / 250
    scores = mx.sym.broadcast_mul(cell.reshape((0, 3, 1)), mx.sym.var("mask"))
    offsets = mx.sym.tile(cell.slice_axis(1, 0, 1).flatten() * 0, (1, 4))
    anchors = mx.sym.contrib.MultiBoxPrior(cell, sizes=[0.5])
    rows = mx.sym.contrib.MultiBoxDetection(scores, offsets, anchors)
    save(rows, "green blue", mask=[[[0], [1], [1]]])

    # Without -Xcheck:jni, which warns about the JDK's own font code.
    program = [*ACTIVATED, "java", "-Djava.awt.headless=true", EXAMPLES / "DetectObjects.java"]
    name, *numbers = re.findall(r"[\w.]+", output_of(*program, "net", 0, 8, "photo.png", "out.png"))
    assert name == "green"
    np.testing.assert_allclose(np.float32(numbers), [0.48, 0.25, 0.25, 0.75, 0.75], atol=1e-6)
    is_drawn = (np.array(Image.open("out.png")) != ORANGE).any(axis=2)
    assert is_drawn[75, 150] and is_drawn[29:45, 54:100].any() and not is_drawn[60, 100]


def test_answer_question():
    """In the second segment, "the" starts an answer and "mat" ends it."""
    tokens, segments, count = (mx.sym.var(f"data{i}") for i in range(3))
    scores = mx.sym.Embedding(tokens, mx.sym.var("table"), input_dim=5, output_dim=2)
    scores = mx.sym.broadcast_mul(scores, segments.expand_dims(2))
    table = [[0, 0], [0, 0], [0, 0], [1, 0], [0, 1]]
    save(mx.sym.SequenceMask(scores, count, use_sequence_length=True, axis=1), table=table)
    Path("vocab.txt").write_text("[UNK]\n[CLS]\n[SEP]\nthe\nmat\n")
    texts = ["Where is the cat?", "It sat on the red mat, asleep."]
    assert example("AnswerQuestion", "net", 0, "vocab.txt", *texts) == "the red mat\n"


def test_measure_latency():
    save_colour_classifier()
    report = example("MeasureLatency", "net", 0, "2,3,8,8", 20)
    assert re.fullmatch(r"(p\d\d \d+\.\d{4} ms\n){3}", report)


def test_process_image():
    expected = (np.array(ORANGE) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    np.testing.assert_allclose(json.loads(example("ProcessImage", "photo.png")), expected, 1e-4)


def test_the_guide():
    """Its blocks make one program. A comment after a println is what that prints."""
    save_colour_classifier()
    lines = "".join(guide_blocks("java")).splitlines()
    imports = "\n".join(line for line in lines if line.startswith("import "))
    body = "\n".join(line for line in lines if not line.startswith("import "))
    main = f"public static void main(String[] args) {{\n{body}\n}}"
    Path("Prog.java").write_text(f"{imports}\nclass Prog {{\n{main}\n}}")
    promised = re.findall(r"println\(.*\); +// (.*)", body)
    assert output_of(*JAVA, "Prog.java").splitlines() == promised
