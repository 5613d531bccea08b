"""The examples, the guide and the installed package, after `make test-cpp`."""

import os
import re
import shlex
import shutil
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest
from cpp_support import CXX, PROGRAMS, build_project, install
from PIL import Image

from cli.cli_support import moxie, stripes, write_csv, write_photos
from harness import ROOT, networks
from harness.arrays import assert_close, write_idx
from harness.mxnet_module import MXNetModule
from harness.packages import VERSION, guide_blocks, output_of

pytestmark = pytest.mark.usefixtures("in_folder")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("prefix"))


def last_number(example, *arguments):
    return float(output_of(PROGRAMS / example, *arguments).split()[-1])


def test_train_lenet_and_extract_features():
    for stem, count in [("train", 300), ("t10k", 70)]:
        images, labels = stripes(count, seed=count)
        write_idx(Path(f"{stem}-images-idx3-ubyte.gz"), images)
        write_idx(Path(f"{stem}-labels-idx1-ubyte.gz"), labels)
    assert last_number("train_lenet", ".", "lenet", 3) > 0.95

    batch = mx.nd.array(stripes(3, seed=1)[0].reshape(3, 1, 28, 28) / 256)
    mx.nd.save("in", [batch])
    model = ["lenet-symbol.json", "lenet-0003.params"]
    assert (
        output_of(PROGRAMS / "extract_features", *model, "fc1_output", "in", "out") == "(3,500)\n"
    )
    symbol, weights, _ = mx.model.load_checkpoint("lenet", 3)
    expected = symbol.get_internals()["fc1_output"].eval(data=batch, **weights)[0]
    assert_close("The features", mx.nd.load("out")[0].asnumpy(), expected.asnumpy(), 1e-4)


def test_classify_images_with_a_published_model():
    model = ROOT.parent / "shared/models/mobileface-v3/MobileFace_Identification_V3"
    if not model.parent.is_dir():
        pytest.skip("needs ../shared/models")
    face = np.random.default_rng(0).integers(0, 256, (112, 112, 3), np.uint8)
    Image.fromarray(face).save("face.png")
    expected = MXNetModule(model, (1, 3, 112, 112)).predict(
        np.float32(face.transpose(2, 0, 1)[None])
    )
    _, best, score = output_of(PROGRAMS / "classify_images", model, 0, 112, "face.png").split()
    assert int(best) == expected.argmax()
    assert float(score) == pytest.approx(expected.max(), rel=1e-3)


def test_classify_images():
    mx.sym.mean(mx.sym.var("data"), axis=(2, 3)).save("net-symbol.json")
    mx.nd.save("net-0000.params", {})
    Image.new("RGB", (20, 10), (10, 250, 120)).save("a.png")
    found = output_of(PROGRAMS / "classify_images", "net", 0, 8, "a.png")
    assert found == "a.png 1 250\n"


def test_mlp_csv():
    points = np.random.default_rng(0).normal(size=(400, 2))
    write_csv("x.csv", points)
    write_csv("y.csv", np.int32(points[:, :1] * points[:, 1:] > 0))
    assert last_number("mlp_csv", "x.csv", "y.csv", 2, 2) > 0.9


def test_resnet_records():
    write_photos(Path("photos"), ["one", "two"], 20, seed=0)
    moxie("pack", "photos", "--output", "packed")
    assert last_number("resnet_records", "packed.rec", 2) > 0.9


def test_char_rnn():
    text = "a cat sat on a mat"
    assert output_of(PROGRAMS / "char_rnn", text) == text + "\n"


def test_the_benchmark_reports_each_epoch():
    scores = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=2)
    mx.sym.SoftmaxOutput(scores, name="softmax").save("net.json")
    networks.save_parameters(
        Path("data"), {"data": np.ones((70, 4), np.float32), "label": np.zeros(70, np.float32)}
    )
    seconds = output_of(PROGRAMS / "epoch", "net.json", "data", 2).splitlines()
    assert len(seconds) == 2 and min(map(float, seconds)) > 0


def promised_by(code):
    """A comment after a line that prints is what it prints."""
    return re.findall(r"cout << .*; +// (.*)", code)


def test_the_guide_with_an_installed_package(prefix):
    """All blocks but the last make one program, which the guide's CMake file builds."""
    head, *blocks, _ = guide_blocks("cpp.md", "cpp")
    Path("program.cc").write_text(f"{head}\nint main() {{\n{''.join(blocks)}}}\n")
    Path("CMakeLists.txt").write_text(*guide_blocks("cpp.md", "cmake"))
    build_project(Path(), prefix, Path("out"), "program")
    assert output_of("out/program").splitlines() == promised_by("".join(blocks))


def test_an_old_program_with_an_installed_package(prefix):
    code = guide_blocks("cpp.md", "cpp")[-1]
    Path("old.cc").write_text(code)
    environment = {**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = output_of("pkg-config", "--cflags", "--libs", "moxie", env=environment)
    words = shlex.split(flags.replace("-lmoxie", "-lmxnet"))
    output_of(*CXX, "-std=c++17", "old.cc", *words, "-o", "old")
    assert output_of("./old").splitlines() == promised_by(code)


def test_the_installed_package_stands_alone(prefix):
    assert VERSION in output_of(prefix / "bin/moxie", "--version")
    assert not re.search(f"{ROOT}|not found", output_of("ldd", prefix / "bin/moxie"))
    assert [path.name for path in prefix.rglob("*") if path.is_symlink()] == ["libmxnet.so"]
    texts = [path for path in prefix.rglob("*") if path.suffix in (".pc", ".cmake")]
    assert len(texts) == 3 and not any(str(ROOT) in path.read_text() for path in texts)


def test_the_package_serves_c(prefix):
    Path("CMakeLists.txt").write_text(
        guide_blocks("cpp.md", "cmake")[0].replace("CXX", "C").replace("program.cc", "train.c")
    )
    shutil.copy(ROOT / "examples/c/train.c", ".")
    build_project(Path(), prefix, Path("out"), "program")
    assert float(output_of("out/program", "ring").split()[-1]) > 0.9


def test_parts_can_be_included_first(prefix):
    """These two include each other, by way of symbol.h, and the rest only what they need."""
    for part in ("executor.h", "operator.h"):
        output_of(
            *CXX,
            "-std=c++14",
            "-fsyntax-only",
            "-I",
            prefix / "include",
            "-xc++",
            "-",
            input=f"#include <mxnet-cpp/{part}>",
        )
