"""Too slow for every change, so only `make test-long` runs it."""

from java_support import build_maven_project, output_of

from harness import ROOT


def test_a_new_maven_project_trains_lenet_on_fashion_mnist(tmp_path):
    java = build_maven_project(tmp_path)
    report = output_of(*java, "TrainLeNet", ROOT / ".deps/fashion-mnist", tmp_path / "lenet", 6)
    assert float(report.split()[-1]) >= 0.90, report
