"""New projects outside the checkout. They are slow, so only `make test-long` runs them."""

import shutil

import pytest

from harness import ROOT
from harness.packages import guide_blocks, output_of
from java.java_support import maven, plain_java
from scala.scala_support import EXAMPLES, OLD_STYLE, OLD_STYLE_PRINTS, PLUGIN

SCALA_3 = """<dependency>
  <groupId>org.scala-lang</groupId><artifactId>scala3-library_3</artifactId><version>3.3.7</version>
</dependency>"""


def build_project(folder, version, dependencies):
    shutil.copytree(EXAMPLES, folder / "src/main/scala")
    shutil.copy(OLD_STYLE, folder / "src/main/scala")
    shutil.copy(ROOT / "tests/conformance/Job.scala", folder / "src/main/scala")
    jars = maven(folder, dependencies, PLUGIN.format(version), "scala:compile")
    return plain_java(f"{jars}:{folder}/target/classes")


@pytest.fixture
def dependency():
    return guide_blocks("scala.md", "xml")[0]


def test_a_new_maven_project_trains_lenet_on_fashion_mnist(tmp_path, dependency):
    java = build_project(tmp_path, "2.13.18", dependency)
    report = output_of(*java, "TrainLeNet", ROOT / ".deps/fashion-mnist", tmp_path / "lenet", 6)
    assert float(report.split()[-1]) >= 0.90, report


@pytest.mark.parametrize("version", ["2.12.20", "3.3.7"])
def test_other_versions_of_scala_run_the_programs(tmp_path, mnist, dependency, version):
    wanted = dependency + SCALA_3 if version[0] == "3" else dependency.replace("2.13", "2.12")
    java = build_project(tmp_path, version, wanted)
    report = output_of(*java, "example.old.OldStyle", mnist, 0)
    assert report.split() == OLD_STYLE_PRINTS
    assert abs(float(output_of(*java, "TrainGan").split()[-1]) - 3) < 0.5
