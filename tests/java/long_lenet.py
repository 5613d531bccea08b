"""Too slow for every change, so only `make test-long` runs it."""

from harness import ROOT
from harness.packages import output_of
from java.java_support import build_maven_project


def test_a_new_maven_project_trains_lenet_on_fashion_mnist(tmp_path):
    java = build_maven_project(tmp_path)
    report = output_of(*java, "TrainLeNet", ROOT / ".deps/fashion-mnist", tmp_path / "lenet", 6)
    assert float(report.split()[-1]) >= 0.90, report
