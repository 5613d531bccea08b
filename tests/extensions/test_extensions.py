"""A library that was built with MXNet's lib_api.h does the same on either library."""

import ctypes
import os
import sysconfig
from pathlib import Path

import pytest

from harness import MOXIE_LIBRARY
from harness.abi import Library
from harness.isolated import new_process
from harness.packages import output_of
from python.test_python_package import compare

MXNET = Path(sysconfig.get_path("purelib"), "mxnet")
COMPILE = [os.environ.get("CXX", "g++"), "-std=c++17", "-shared", "-fPIC", "-w"]


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    path = tmp_path_factory.mktemp("extension") / "libextension.so"
    sources = [Path(__file__).with_name("extension.cc"), MXNET / "src/lib_api.cc"]
    output_of(*COMPILE, f"-I{MXNET}/include", *sources, "-o", path)
    return path


def test_operators_partitioners_and_passes(extension):
    assert len(compare(f"tests/extensions/use_extension.py {extension}", 1e-5)) > 12


def error_of_loading(path):
    try:
        Library(MOXIE_LIBRARY).call("MXLoadLib", os.fsencode(path), ctypes.c_uint(0))
    except RuntimeError as error:
        return str(error)
    return ""


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "cannot load the extension"),
        ("int other;", "found no function _opVersion"),
        ('extern "C" int _opVersion() { return 7; }', "version 11, found version 7"),
    ],
)
def test_another_library_is_refused(tmp_path, source, message):
    path = tmp_path / "libother.so"
    if source:
        (tmp_path / "other.cc").write_text(source)
        output_of(*COMPILE, tmp_path / "other.cc", "-o", path)
    with new_process() as process:
        error = process.submit(error_of_loading, path).result()
    assert message in error
    assert path.name in error
