"""Maven projects, models and a service's client, for the tests of Java and of Scala."""

import json
import os
import re
import shutil
import subprocess
import urllib.error
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import mxnet as mx
import numpy as np

from cli.cli_support import moxie, stripes, write_params
from harness import ROOT, networks
from harness.arrays import assert_close, write_idx
from harness.mxnet_module import MXNetModule
from harness.packages import ACTIVATED, VERSION, guide_blocks, output_of

EXAMPLES = ROOT / "examples/java"
GERMAN = ["-Duser.language=de", "-Duser.country=DE"]
JAVA = [*ACTIVATED, "java", "-Xcheck:jni", *GERMAN]
ROWS = 300
PLAIN = {k: v for k, v in os.environ.items() if k not in ("CLASSPATH", "MOXIE_LIBRARY_DIR")}


def example(name: str, *arguments: object) -> str:
    return output_of(*JAVA, EXAMPLES / f"{name}.java", *arguments)


POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>example</artifactId><version>1</version>
  <properties><maven.compiler.release>11</maven.compiler.release></properties>
  <dependencies>{}</dependencies>
  <build><plugins>{}<plugin>
    <artifactId>maven-compiler-plugin</artifactId><version>3.14.1</version>
  </plugin></plugins></build>
</project>"""


def maven(
    folder: Path, dependencies: str, plugins: str = "", goal: str = "compiler:compile"
) -> str:
    """Builds a new project, and returns the jars of its dependencies."""
    (folder / "pom.xml").write_text(POM.format(dependencies, plugins))
    output_of(
        *[ROOT / ".deps/jvm/bin/mvn", "--batch-mode", "--quiet", goal],
        "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath",
        "-Dmdep.outputFile=classpath",
        cwd=folder,
        env={**PLAIN, "JAVA_HOME": str(jdk())},
    )
    return (folder / "classpath").read_text()


def jdk() -> Path:
    return Path(output_of(*ACTIVATED, "which", "javac").strip()).resolve().parents[1]


def plain_java(class_path: str) -> list[object]:
    """The command that runs a class with nothing of the build folder."""
    unset = ["env", "-u", "MOXIE_LIBRARY_DIR"]
    return [*unset, jdk() / "bin/java", "-Xcheck:jni", *GERMAN, "-cp", class_path]


def build_maven_project(folder: Path) -> list[object]:
    """The examples, with the guide's one dependency. Returns the command that runs a class."""
    shutil.copytree(EXAMPLES, folder / "src/main/java")
    jars = maven(folder, *guide_blocks("java.md", "xml"))
    assert Path(jars).name == f"moxie-{VERSION}.jar" and ":" not in jars
    return plain_java(f"{jars}:{folder}/target/classes")


@contextmanager
def service(java: Sequence[object], prefix: Path, epoch: int, shape: str) -> Iterator[str]:
    """Yields the URL of the example service, on a free port."""
    command = [str(word) for word in (*java, "PredictionService", prefix, epoch, shape, 0)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            line = server.stdout.readline()
            assert re.fullmatch(r"Serving http://127\.0\.0\.1:\d+/predict\n", line), line
            yield line.split()[1]
        finally:
            server.kill()
        assert server.stdout.read() == ""


def request(url: str, body: bytes | None) -> tuple[int, str]:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(url, body, timeout=120) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def predict(url: str, batch) -> list[float]:
    status, text = request(url, ",".join(map(str, batch.flat)).encode())
    assert status == 200, text
    return json.loads(text)["outputs"][0]


def write_stripes(folder: Path) -> Path:
    for stem, count in [("train", ROWS), ("t10k", 70)]:
        images, labels = stripes(count, seed=count)
        write_idx(folder / f"{stem}-images-idx3-ubyte.gz", images)
        write_idx(folder / f"{stem}-labels-idx1-ubyte.gz", labels)
    return folder


def save(symbol, classes="", **weights):
    symbol.save("net-symbol.json")
    write_params("net-0000.params", {f"arg:{k}": np.array(v) for k, v in weights.items()})
    Path("synset.txt").write_text("\n".join(classes.split()))


def save_colour_classifier():
    save(mx.sym.mean(mx.sym.var("data"), axis=(2, 3)), "red green blue")


def save_detector():
    """An SSD with one anchor in the middle, whose classes are the background, green and blue."""
    cell = mx.sym.mean(mx.sym.var("data"), axis=(2, 3), keepdims=True) / 250
    scores = mx.sym.broadcast_mul(cell.reshape((0, 3, 1)), mx.sym.var("mask"))
    offsets = mx.sym.tile(cell.slice_axis(1, 0, 1).flatten() * 0, (1, 4))
    anchors = mx.sym.contrib.MultiBoxPrior(cell, sizes=[0.5])
    rows = mx.sym.contrib.MultiBoxDetection(scores, offsets, anchors)
    save(rows, "green blue", mask=[[[0], [1], [1]]])


def assert_trains_and_serves(java: Sequence[object], mnist: Path) -> None:
    assert float(output_of(*java, "TrainLeNet", mnist, "lenet", 3).split()[-1]) > 0.95
    Path("lenet-0003.params").rename("lenet-0000.params")
    batch = stripes(3, seed=1)[0].reshape(3, 1, 28, 28) / 256
    expected = MXNetModule(Path("lenet"), batch.shape).predict(batch)

    with service(java, Path("lenet"), 0, "1,28,28") as url:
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


def assert_same_as_cli(program: Sequence[object], mnist: Path) -> None:
    settings = ["--epochs", 2, "--batch-size", 32, "--holdout", 0, "--seed", 7]
    moxie("train", "lenet", "--data", mnist, *settings, "-o", "cli")
    output_of(*program, mnist, ROWS, "cli", 7)
    cli, jvm = (networks.load_parameters(Path(f"{name}-0002.params")) for name in ("cli", "jvm"))
    assert len(cli) == 8
    np.testing.assert_equal(jvm, cli)
