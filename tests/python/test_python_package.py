"""MXNet's unmodified Python package prints the same on Moxie's library as on its own."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import MOXIE_LIBRARY, ROOT

NUMBER = re.compile(r"(-?\d+\.\d+(?:e[-+]\d+)?)")

SCENARIOS = sorted(
    path.stem for path in (ROOT / "tests/python/scenarios").glob("*.py") if path.stem != "report"
)
# These run on Moxie alone, with assertions of their own, and print the library that they ran on.
CHECKS = [f"scenarios/{name}" for name in SCENARIOS if name.endswith("refusals")] + sorted(
    f"checks/{path.stem}" for path in (ROOT / "tests/python/checks").glob("*.py")
)


def run(command, library=None):
    """The lines that a script prints, by default on MXNet's own library."""
    environment = {**os.environ, "OMP_NUM_THREADS": "1"}
    environment.pop("MXNET_LIBRARY_PATH", None)
    if library:
        assert library.is_file()  # Otherwise the package falls back on its own.
        environment["MXNET_LIBRARY_PATH"] = str(library)
    process = subprocess.run(
        [sys.executable, *command.split()],
        cwd=ROOT,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    assert "Traceback" not in process.stderr, process.stderr  # From a callback or a finalizer.
    return process.stdout.splitlines()


def agree(actual, expected, tolerance):
    """Fractions may differ by the tolerance, and the text around them not at all."""
    ours, theirs = NUMBER.split(actual), NUMBER.split(expected)
    close = pytest.approx([float(x) for x in theirs[1::2]], rel=tolerance, abs=tolerance)
    return ours[::2] == theirs[::2] and [float(x) for x in ours[1::2]] == close


def compare(command, tolerance):
    with ThreadPoolExecutor() as pool:
        actual, expected = pool.map(run, [command] * 2, [MOXIE_LIBRARY, None])
    assert len(actual) == len(expected) > 0
    pairs = zip(actual, expected, strict=True)
    differences = [f"Moxie: {a}\nMXNet: {b}" for a, b in pairs if not agree(a, b, tolerance)]
    assert not differences, "\n".join(differences)
    return actual


@pytest.mark.parametrize(
    "scenario", [name for name in SCENARIOS if f"scenarios/{name}" not in CHECKS]
)
def test_scenario(scenario):
    compare(f"tests/python/scenarios/{scenario}.py", 1e-5)


@pytest.mark.parametrize(
    "example",
    [
        "module_fit.py",
        "module_fit.py --devices 2",
        "custom_operator.py",
        "gluon_classifier.py --workers 2",
        "gluon_classifier.py --hybridize --devices 2",
        "gluon_lstm.py",
    ],
)
def test_training(example):
    lines = compare(f"examples/python/{example}", 1e-3)
    losses = [float(line.split()[-1]) for line in lines if line.startswith("epoch")]
    assert losses[-1] < 0.6 * losses[0]


def test_vision_zoo():
    lines = compare("examples/python/vision_zoo.py", 1e-4)
    assert len(lines) == 9 * 3
    assert not any("nan" in line for line in lines)


@pytest.mark.parametrize("script", CHECKS)
def test_check(script):
    assert run(f"tests/python/{script}.py", MOXIE_LIBRARY) == [str(MOXIE_LIBRARY)]
