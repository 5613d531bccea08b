import json
import re
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest
from PIL import Image

from harness import ROOT
from harness.arrays import assert_close
from harness.mxnet_module import MXNetModule
from harness.packages import ACTIVATED, guide_blocks, output_of
from java.java_support import (
    EXAMPLES,
    JAVA,
    assert_same_as_cli,
    assert_trains_and_serves,
    build_maven_project,
    example,
    predict,
    save,
    save_colour_classifier,
    save_detector,
    service,
)

pytestmark = pytest.mark.usefixtures("photo")


@pytest.fixture(scope="module")
def maven_java(tmp_path_factory):
    return build_maven_project(tmp_path_factory.mktemp("project"))


def test_a_new_maven_project_trains_and_serves(maven_java, mnist):
    assert_trains_and_serves(maven_java, mnist)


def test_a_new_maven_project_serves_a_published_model(maven_java):
    prefix = ROOT.parent / "shared/models/mobileface-v3/MobileFace_Identification_V3"
    if not prefix.parent.is_dir():
        pytest.skip("needs ../shared/models")
    faces = np.random.default_rng(0).random((2, 3, 112, 112), np.float32)
    expected = MXNetModule(prefix, faces.shape).predict(faces)
    with service(maven_java, prefix, 0, "3,112,112") as url:
        assert_close("The reply", np.reshape(predict(url, faces), expected.shape), expected, 1e-4)


def test_java_and_the_cli_end_with_identical_weights(mnist):
    assert_same_as_cli([*JAVA, Path(__file__).with_name("SameAsCli.java")], mnist)


def test_classify_images():
    save_colour_classifier()
    Image.new("L", (9, 9), 100).save("grey.png")
    assert example("ClassifyImages", "net", 0, 8, "photo.png", "grey.png").splitlines() == [
        "photo.png: [red 250.0, green 120.0, blue 10.0]",
        "grey.png: [red 100.0, green 100.0, blue 100.0]",
    ]


def test_detect_objects(photo):
    save_detector()
    # Without -Xcheck:jni, which warns about the JDK's own font code.
    program = [*ACTIVATED, "java", "-Djava.awt.headless=true", EXAMPLES / "DetectObjects.java"]
    name, *numbers = re.findall(r"[\w.]+", output_of(*program, "net", 0, 8, "photo.png", "out.png"))
    assert name == "green"
    np.testing.assert_allclose(np.float32(numbers), [0.48, 0.25, 0.25, 0.75, 0.75], atol=1e-6)
    is_drawn = (np.array(Image.open("out.png")) != photo).any(axis=2)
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


def test_process_image(photo):
    expected = (np.array(photo) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    np.testing.assert_allclose(json.loads(example("ProcessImage", "photo.png")), expected, 1e-4)


def test_the_guide():
    """Its blocks make one program. A comment after a println is what that prints."""
    save_colour_classifier()
    lines = "".join(guide_blocks("java.md", "java")).splitlines()
    imports = "\n".join(line for line in lines if line.startswith("import "))
    body = "\n".join(line for line in lines if not line.startswith("import "))
    main = f"public static void main(String[] args) {{\n{body}\n}}"
    Path("Prog.java").write_text(f"{imports}\nclass Prog {{\n{main}\n}}")
    promised = re.findall(r"println\(.*\); +// (.*)", body)
    assert output_of(*JAVA, "Prog.java").splitlines() == promised
