"""An installation of Spark, made from Maven's jars after `make bindings-spark`."""

import os
import re
import shutil
from pathlib import Path

import numpy as np

from harness import BUILD, ROOT
from harness.packages import ACTIVATED, guide_blocks, output_of
from java.java_support import PLAIN, jdk

EXAMPLE = ROOT / "examples/spark/ClassifyTable.scala"
JARS = BUILD / "bindings/spark/jars"

# Spark's scripts are not in its jars, but its launcher is, which writes the command that they run.
# The JVM would warn of the incubating module, which only speeds up MLlib's own algebra.
SPARK_CLASS = """#!/usr/bin/env bash
mapfile -d '' words < <("$JAVA_HOME/bin/java" -cp "$SPARK_HOME/jars/*" \\
  org.apache.spark.launcher.Main "$@" | tail -n +2 | grep -zv =jdk.incubator)
exec "${words[@]}"
"""
SPARK_SUBMIT = """#!/usr/bin/env bash
exec spark-class org.apache.spark.deploy.SparkSubmit "$@"
"""


def install_spark(home: Path, settings: dict[str, object]) -> dict[str, str]:
    """Returns the environment of a user who has this Spark, on loopback, and nothing of Moxie."""
    for folder in ["bin", "conf", "jars"]:
        (home / folder).mkdir(parents=True)
    for jar in map(Path, (BUILD / "bindings/spark/spark.classpath").read_text().split(":")):
        (home / "jars" / jar.name).symlink_to(jar)
    for name, text in [("spark-class", SPARK_CLASS), ("spark-submit", SPARK_SUBMIT)]:
        (home / "bin" / name).write_text(text)
        (home / "bin" / name).chmod(0o755)
    defaults = {"spark.ui.enabled": "false", "spark.local.dir": home / "scratch", **settings}
    lines = [f"{key} {value}\n" for key, value in defaults.items()]
    (home / "conf/spark-defaults.conf").write_text("".join(lines))
    return {
        **PLAIN,
        "JAVA_HOME": str(jdk()),
        "PATH": f"{home}/bin:{os.environ['PATH']}",
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_SCALA_VERSION": "2.13",
    }


def compile_jar(jar: Path, spark: dict[str, str], *sources: Path) -> Path:
    jars = [*JARS.iterdir(), *Path(spark["SPARK_HOME"], "jars").iterdir()]
    flags = ["-J-XX:TieredStopAtLevel=1", "-Xlint", "-Werror", "-cp", ":".join(map(str, jars))]
    output_of(*ACTIVATED, "scalac", *flags, "-d", jar, *sources)
    return jar


def assert_the_example_learns(jar: Path, spark: dict[str, str], master: str, folder: Path) -> None:
    """Runs the guide's command, on three species that no line separates."""
    points = np.random.default_rng(1).normal(size=(1000, 2))
    species = np.digitize(np.hypot(*points.T), [0.9, 1.5])
    rows = [f"{x * 100},{'abc'[i]},{y + 50}" for (x, y), i in zip(points, species, strict=True)]
    (folder / "table.csv").write_text("\n".join(["x,species,y", *rows]))
    shutil.copy(jar, folder / "example.jar")
    (folder / "build").symlink_to(BUILD)

    [command] = guide_blocks("spark.md", "sh")
    environment = {**spark, "MASTER": master, "MOXIE": str(folder)}
    report = output_of("bash", "-c", command, cwd=folder, env=environment)
    assert float(re.fullmatch(r"accuracy (.*)\n", report)[1]) > 0.9
