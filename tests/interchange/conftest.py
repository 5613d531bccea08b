from ctypes import byref, c_int

import pytest

from harness import MOXIE_LIBRARY
from harness.abi import Library


@pytest.fixture(scope="session")
def library():
    return Library(MOXIE_LIBRARY)


@pytest.fixture
def numpy_shapes(library):
    """Scalars and empty arrays can then be passed."""
    library.call("MXSetIsNumpyShape", 2, byref(c_int()))
    yield
    library.call("MXSetIsNumpyShape", 0, byref(c_int()))
