"""Runs Scala programs as a user does, after `make bindings`."""

from harness import ROOT
from harness.packages import ACTIVATED
from java.java_support import GERMAN

EXAMPLES = ROOT / "examples/scala"
OLD_STYLE = ROOT / "tests/scala/OldStyle.scala"
OLD_STYLE_PRINTS = ["true", "20", "1.5"]
SCALA = [*ACTIVATED, "scala", "-J-Xcheck:jni", *GERMAN]
PLUGIN = """<plugin>
  <groupId>net.alchim31.maven</groupId><artifactId>scala-maven-plugin</artifactId>
  <version>4.10.0</version>
  <configuration><recompileMode>all</recompileMode><scalaVersion>{}</scalaVersion></configuration>
</plugin>"""
