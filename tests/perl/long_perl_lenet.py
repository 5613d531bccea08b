"""Too slow for every change, so only `make test-long` runs it."""

from perl_support import EXAMPLES, install

from harness import ROOT
from harness.packages import output_of


def test_an_installed_copy_trains_lenet_on_fashion_mnist(tmp_path):
    data = ROOT / ".deps/fashion-mnist"
    report = output_of(*install(tmp_path), EXAMPLES / "train_lenet.pl", data, tmp_path / "lenet", 6)
    assert float(report.split()[-1]) >= 0.90, report
