"""Runs Java programs as a user does, after `make bindings`."""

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

from harness import BUILD, ROOT

EXAMPLES = ROOT / "examples/java"
VERSION = (ROOT / "VERSION").read_text().strip()
ACTIVATED = ["bash", "-c", 'source "$0" && exec "$@"', BUILD / "activate"]
GERMAN = ["-Duser.language=de", "-Duser.country=DE"]
JAVA = [*ACTIVATED, "java", "-Xcheck:jni", *GERMAN]
PLAIN = {k: v for k, v in os.environ.items() if k not in ("CLASSPATH", "MOXIE_LIBRARY_DIR")}


def output_of(*command: object, **options) -> str:
    words = [str(word) for word in command]
    result = subprocess.run(words, capture_output=True, text=True, timeout=900, **options)
    everything = result.stdout + result.stderr
    assert result.returncode == 0, everything
    assert not re.search("^warning", everything, re.I | re.M), everything
    return result.stdout


def example(name: str, *arguments: object) -> str:
    return output_of(*JAVA, EXAMPLES / f"{name}.java", *arguments)


def guide_blocks(language: str) -> list[str]:
    guide = (ROOT / "docs/java.md").read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", guide, re.S | re.M)


POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>example</artifactId><version>1</version>
  <properties><maven.compiler.release>11</maven.compiler.release></properties>
  <dependencies>{}</dependencies>
  <build><plugins><plugin>
    <artifactId>maven-compiler-plugin</artifactId><version>3.14.1</version>
  </plugin></plugins></build>
</project>"""


def build_maven_project(folder: Path) -> list[object]:
    """The examples, with the guide's one dependency. Returns the command that runs a class."""
    shutil.copytree(EXAMPLES, folder / "src/main/java")
    (folder / "pom.xml").write_text(POM.format(*guide_blocks("xml")))
    jdk = Path(output_of(*ACTIVATED, "which", "javac").strip()).resolve().parents[1]
    output_of(
        *[ROOT / ".deps/jvm/bin/mvn", "--batch-mode", "--quiet", "compiler:compile"],
        "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath",
        "-Dmdep.outputFile=classpath",
        cwd=folder,
        env={**PLAIN, "JAVA_HOME": str(jdk)},
    )
    jars = (folder / "classpath").read_text()
    assert Path(jars).name == f"moxie-{VERSION}.jar" and ":" not in jars
    unset = ["env", "-u", "MOXIE_LIBRARY_DIR"]
    return [
        *unset,
        jdk / "bin/java",
        "-Xcheck:jni",
        *GERMAN,
        "-cp",
        f"{jars}:{folder}/target/classes",
    ]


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
