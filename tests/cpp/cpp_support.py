"""Builds C++ programs as a user does."""

import os
from pathlib import Path

from harness import BUILD, ROOT
from harness.packages import output_of

CMAKE = ROOT / ".deps/build/bin/cmake"
CXX = [os.environ.get("CXX", "c++"), "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
EXAMPLES = ROOT / "examples/cpp"
# Where `make test-cpp` leaves the examples.
PROGRAMS = BUILD / "cpp-tests/bin"


def install(folder: Path) -> Path:
    """Gives a prefix that has been moved since it was installed."""
    output_of(CMAKE, "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def build_project(source: Path, prefix: Path, folder: Path, *targets: str) -> None:
    output_of(CMAKE, "-S", source, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of(CMAKE, "--build", folder, "--target", *targets)
