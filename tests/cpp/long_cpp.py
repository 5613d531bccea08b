"""Too slow for every change, so only `make test-long` runs it."""

import os
import shutil

import pytest
from cpp_support import CXX, EXAMPLES, build_project, install

from harness import BUILD, ROOT
from harness.packages import output_of


def test_an_installed_package_trains_lenet_on_fashion_mnist(tmp_path):
    project = shutil.copytree(EXAMPLES, tmp_path / "project")
    build_project(project, install(tmp_path), tmp_path / "out", "train_lenet")
    data = ROOT / ".deps/fashion-mnist"
    report = output_of(tmp_path / "out/train_lenet", data, tmp_path / "lenet", 6)
    print(report)
    assert float(report.split()[-1]) >= 0.90


@pytest.mark.parametrize("name", ["modern_test", "mxnet_cpp_test"])
@pytest.mark.parametrize(
    ("flags", "calls"),
    [("-O2", "1000000"), ("-fsanitize=address,undefined -fno-sanitize-recover=all", "1000")],
)
def test_optimized_with_a_million_calls_and_sanitized(tmp_path, name, flags, calls):
    library = [f"-I{BUILD}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lmoxie"]
    source = ROOT / f"tests/cpp/{name}.cc"
    output_of(*CXX, "-std=c++20", *flags.split(), source, *library, "-o", name, cwd=tmp_path)
    output_of(tmp_path / name, cwd=tmp_path, env={**os.environ, "MOXIE_CALLS": calls})
