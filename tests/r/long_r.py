"""Too slow for every change, so only `make test-long` runs it."""

from r_support import EXAMPLES, RSCRIPT, install_elsewhere, last_number

from harness import ROOT
from harness.packages import output_of

MANY_ARRAYS = """
library(moxie)
for (i in 1:100000) x <- mx.nd.ones(2^18)
cat(sub("kB", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE)))
"""


def test_an_installed_package_trains_lenet_on_fashion_mnist(tmp_path):
    lenet = [*install_elsewhere(tmp_path), EXAMPLES / "lenet.R"]
    report = output_of(*lenet, ROOT / ".deps/fashion-mnist", tmp_path / "lenet", 6)
    assert last_number(report) >= 0.90, report


def test_100_000_arrays_of_a_megabyte_stay_under_a_gigabyte():
    assert last_number(output_of(*RSCRIPT, "-e", MANY_ARRAYS)) < 2**20
