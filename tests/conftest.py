import os

import pytest
from PIL import Image

# MXNet's threaded engine frees things in the background while the process exits, and so now and
# then crashes or hangs there. This one has no threads. The processes that tests start inherit it.
os.environ["MXNET_ENGINE_TYPE"] = "NaiveEngine"


def pytest_terminal_summary(terminalreporter):
    """Shows what tests recorded as "summary", since a parallel worker cannot print."""
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        if summary := dict(report.user_properties).get("summary"):
            terminalreporter.write_line(summary)


@pytest.fixture
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def photo(in_folder):
    """Writes photo.png, and gives its one colour."""
    orange = (250, 120, 10)
    Image.new("RGB", (200, 100), orange).save("photo.png")
    return orange


@pytest.fixture(scope="session")
def mnist(tmp_path_factory):
    """A folder of 300 training images and 70 test images, under MNIST's names."""
    # It imports MXNet, which must not start before its engine has been chosen.
    from java.java_support import write_stripes

    return write_stripes(tmp_path_factory.mktemp("mnist"))
