"""Too slow for every change, so only `make test-long` runs it."""

import pytest
from julia_support import EXAMPLES, install

from harness import ROOT
from harness.packages import output_of


@pytest.fixture(scope="module")
def julia(tmp_path_factory):
    command = install(tmp_path_factory.mktemp("home"))
    output_of(*command, "-e", "using Moxie")
    return command


def test_an_installed_package_trains_lenet_on_fashion_mnist(julia, tmp_path):
    data = ROOT / ".deps/fashion-mnist"
    report = output_of(*julia, EXAMPLES / "lenet.jl", data, tmp_path / "lenet", 5, cwd=tmp_path)
    print(report)
    assert float(report.split()[-1]) >= 0.90, report


def test_100000_arrays_of_1_mb_stay_under_1_gb(julia):
    program = "using Moxie; for _ in 1:100_000; mx.ones(250_000); end; print(Sys.maxrss())"
    peak = int(output_of(*julia, "-e", program))
    print(f"peak of {peak} bytes")
    assert peak < 1e9
