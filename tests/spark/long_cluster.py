"""A standalone cluster on loopback: a master, and two workers that each start an executor."""

import os
import re
import secrets
import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager

import pytest

from harness import ROOT
from harness.packages import output_of
from spark.spark_support import (
    EXAMPLE,
    JARS,
    assert_the_example_learns,
    compile_jar,
    install_spark,
)

SETTINGS = {
    # As the guide advises.
    "spark.authenticate": "true",
    "spark.authenticate.secret": secrets.token_hex(),
    "spark.network.crypto.enabled": "true",
    "spark.executorEnv.MOXIE_NUM_THREADS": 1,
    # The quick tests have Java's.
    "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
    "spark.driver.memory": "2g",
    "spark.master.rest.enabled": "false",
    # A daemon's status page has no switch, so it is on loopback like the rest.
    "spark.ui.killEnabled": "false",
}


@contextmanager
def daemon(spark, log, kind, ready, *arguments):
    """Yields the match of `ready` in its log. Its executors end with it."""
    address = ["--host", "127.0.0.1", "--port", "0", "--webui-port", "0"]
    command = ["spark-class", f"org.apache.spark.deploy.{kind}", *address, *arguments]
    with log.open("w") as output:
        process = subprocess.Popen(
            command, env=spark, stdout=output, stderr=output, start_new_session=True
        )
    try:
        deadline = time.monotonic() + 300
        while not (found := re.search(ready, log.read_text())):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield found
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    return install_spark(tmp_path_factory.mktemp("spark"), SETTINGS)


@pytest.fixture(scope="module")
def jar(tmp_path_factory, spark):
    job = ROOT / "tests/spark/ClusterJob.scala"
    return compile_jar(tmp_path_factory.mktemp("programs") / "programs.jar", spark, EXAMPLE, job)


@pytest.fixture(scope="module")
def master(tmp_path_factory, spark):
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:
        ready = r"master at (spark://127\.0\.0\.1:\d+)\n"
        url = stack.enter_context(daemon(spark, folder / "master.log", "master.Master", ready))[1]
        for name in ["first", "second"]:
            room = ["--cores", "2", "--memory", "1g", "--work-dir", folder / name]
            log = folder / f"{name}.log"
            stack.enter_context(daemon(spark, log, "worker.Worker", "registered with", *room, url))
        yield url


def test_a_pipeline_survives_lost_executors_and_scores_as_a_predictor(jar, spark, master, tmp_path):
    options = ["--master", master, "--jars", JARS / "*.jar", "--class", "ClusterJob"]
    report = output_of("spark-submit", *options, jar, cwd=tmp_path, env=spark)
    print(report)
    seen = dict(line.split() for line in report.splitlines())

    assert (seen["calm_executors"], seen["calm_lost_tasks"]) == ("2", "0")
    assert int(seen["training_lost_tasks"]) > 0 and int(seen["scoring_lost_tasks"]) > 0
    assert seen["same_weights"] == "true"
    assert seen["rows"] == seen["distinct_rows"] == "1000000"
    assert float(seen["largest_difference"]) <= 1e-6
    assert int(seen["correct"]) > 950_000


def test_the_example(jar, spark, master, tmp_path):
    assert_the_example_learns(jar, spark, master, tmp_path)
