import re

import pytest

from harness.packages import guide_blocks, output_of
from spark.spark_support import (
    EXAMPLE,
    JARS,
    assert_the_example_learns,
    compile_jar,
    install_spark,
)

GUIDE = "".join(guide_blocks("spark.md", "scala"))


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    quick_start = {"spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
    return install_spark(tmp_path_factory.mktemp("spark"), quick_start)


@pytest.fixture(scope="module")
def jar(tmp_path_factory, spark):
    folder = tmp_path_factory.mktemp("programs")
    guide = folder / "Guide.scala"
    guide.write_text(f"object Guide {{ def main(args: Array[String]): Unit = {{\n{GUIDE}}} }}")
    return compile_jar(folder / "programs.jar", spark, EXAMPLE, guide)


def test_the_example(jar, spark, tmp_path):
    assert_the_example_learns(jar, spark, "local[2]", tmp_path)


def test_the_guide(jar, spark, tmp_path):
    """A comment after a println is what that prints."""
    submit = ["spark-submit", "--jars", JARS / "*.jar", "--class", "Guide", jar]
    promised = re.findall(r"println\(.*\) +// (.*)", GUIDE)
    assert output_of(*submit, cwd=tmp_path, env=spark).splitlines() == promised
