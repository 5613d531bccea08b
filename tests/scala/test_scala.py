import re
import subprocess
from pathlib import Path

import pytest
from PIL import Image

from harness import BUILD, ROOT
from harness.packages import ACTIVATED, guide_blocks, output_of
from java.java_support import (
    JAVA,
    ORANGE,
    assert_same_as_cli,
    assert_trains_and_serves,
    save_colour_classifier,
    save_detector,
    write_stripes,
)
from scala.scala_support import EXAMPLES, OLD_STYLE, OLD_STYLE_PRINTS, SCALA


@pytest.fixture(autouse=True)
def in_folder_with_photo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (200, 100), ORANGE).save("photo.png")


@pytest.fixture(scope="module")
def mnist(tmp_path_factory):
    return write_stripes(tmp_path_factory.mktemp("mnist"))


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """The command that runs an object. One run of the compiler serves all the programs."""
    folder = tmp_path_factory.mktemp("classes")
    others = [ROOT / "tests/scala/SameAsCli.scala", ROOT / "benchmarks/epoch/Epoch.scala"]
    flags = ["-J-XX:TieredStopAtLevel=1", "-Xlint", "-Werror", "-d", folder]
    output_of(*ACTIVATED, "scalac", *flags, *EXAMPLES.glob("*.scala"), *others)
    return [*JAVA, "-cp", f"{folder}:{BUILD}/bindings/scala/lib/*"]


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
