import re
import shutil
import subprocess
from pathlib import Path
from zipfile import ZipFile

import mxnet as mx
import pytest

from harness import BUILD, ROOT
from harness.packages import ACTIVATED, guide_blocks, output_of
from java.java_support import (
    JAVA,
    assert_same_as_cli,
    assert_trains_and_serves,
    save_colour_classifier,
    save_detector,
)
from scala.scala_support import EXAMPLES, OLD_STYLE, OLD_STYLE_PRINTS, SCALA

LIB = BUILD / "bindings/scala/lib"

pytestmark = pytest.mark.usefixtures("photo")


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    """One run of the compiler serves all the programs."""
    folder = tmp_path_factory.mktemp("classes")
    own = [ROOT / "tests/scala" / name for name in ["SameAsCli.scala", "Subclasses.scala"]]
    others = [*own, ROOT / "benchmarks/epoch/Epoch.scala"]
    flags = ["-J-XX:TieredStopAtLevel=1", "-Xlint", "-Werror", "-d", folder]
    output_of(*ACTIVATED, "scalac", *flags, *EXAMPLES.glob("*.scala"), *others)
    return folder


@pytest.fixture(scope="module")
def compiled(classes):
    """The command that runs an object."""
    return [*JAVA, "-cp", f"{classes}:{LIB}/*"]


def run(*arguments):
    command = [str(word) for word in (*SCALA, *arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=900)


def test_the_examples_train_and_serve(compiled, mnist):
    assert_trains_and_serves(compiled, mnist)


def test_scala_and_the_cli_end_with_identical_weights(compiled, mnist):
    assert_same_as_cli([*compiled, "SameAsCli"], mnist)


def test_classify_images(compiled):
    save_colour_classifier()
    report = output_of(*compiled, "ClassifyImages", "net", 0, 8, "photo.png")
    assert report == "photo.png: (red,250.0) (green,120.0) (blue,10.0)\n"


def test_detect_objects(compiled):
    save_detector()
    report = output_of(*compiled, "DetectObjects", "net", 0, 8, "photo.png")
    assert report == "green 0.48 50 25 150 75\n"


def test_train_gan(compiled):
    assert abs(float(output_of(*compiled, "TrainGan").split()[-1]) - 3) < 0.5


def test_subclasses_in_one_jar_with_moxie_are_called(classes):
    shutil.copy(LIB / "moxie-scala_2.13.jar", "all.jar")
    with ZipFile("all.jar", "a") as jar:
        for path in classes.glob("ai/moxie/*.class"):
            jar.write(path, path.relative_to(classes))
    report = output_of(*JAVA, "-cp", f"all.jar:{LIB}/*", "ai.moxie.Subclasses")
    assert report.split() == ["iterator", "metric", "scheduler"]


def test_records_go_to_mxnet_and_back():
    records = {3: "née".encode(), 1: b"", 2: b"two"}
    theirs = mx.recordio.MXIndexedRecordIO("in.idx", "in.rec", "w")
    for key, record in records.items():
        theirs.write_idx(key, record)
    theirs.close()
    Path("prog.scala").write_text("""
        import ai.moxie._
        val in = new MXIndexedRecordIO("in.idx", "in.rec", MXRecordIO.IORead)
        val out = new MXIndexedRecordIO("out.idx", "out.rec", MXRecordIO.IOWrite)
        for (key <- in.keys().toList.reverse) out.writeIdx(key, in.readIdx(key) + "!")
        out.close()""")
    output_of(*SCALA, "prog.scala")
    ours = mx.recordio.MXIndexedRecordIO("out.idx", "out.rec", "r")
    assert ours.keys == [2, 1, 3]
    assert all(ours.read_idx(key) == record + b"!" for key, record in records.items())


def test_a_program_in_a_package_gets_its_arguments_and_gives_its_status(mnist):
    result = run(OLD_STYLE, mnist, 3)
    assert (result.returncode, result.stdout.split()) == (3, OLD_STYLE_PRINTS), result.stderr
    assert "epoch 2 accuracy=" in result.stderr


def test_an_app_that_throws_fails():
    Path("my prog.scala").write_text('object A extends App { sys.error(args.mkString("|")) }')
    result = run("my prog.scala", "-Da b", "c")
    assert result.returncode == 1 and "RuntimeException: -Da b|c" in result.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["my prog.scala", "photo.png"]


def test_a_program_that_does_not_compile_fails():
    Path("prog.scala").write_text('println(1)\nval x: Int = "one"')
    result = run("prog.scala")
    assert (result.returncode, result.stdout) == (1, "") and "prog.scala:2" in result.stderr


def test_the_guide():
    """Its blocks make one script. A comment after a println is what that prints."""
    save_colour_classifier()
    script = "".join(guide_blocks("scala.md", "scala"))
    Path("prog.scala").write_text(script)
    promised = re.findall(r"println\(.*\) +// (.*)", script)
    assert output_of(*SCALA, "prog.scala").splitlines() == promised
