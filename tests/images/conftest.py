import pytest
from pictures import encode, picture, write_records
from remote import Remote

from harness import MOXIE_LIBRARY


@pytest.fixture(scope="package")
def moxie():
    library = Remote(MXNET_LIBRARY_PATH=str(MOXIE_LIBRARY))
    with library.process:
        assert library.library_path() == str(MOXIE_LIBRARY)
        yield library


@pytest.fixture(scope="package")
def mxnet():
    library = Remote()
    with library.process:
        assert library.library_path() != str(MOXIE_LIBRARY)
        yield library


@pytest.fixture
def records(tmp_path):
    return tmp_path / "data.rec"


@pytest.fixture
def sixteen(records):
    """The attributes of an iterator over 16 small JPEG images."""
    write_records(records, [encode(picture(12, 14, i), "JPEG") for i in range(16)])
    return {"path_imgrec": records, "data_shape": (3, 8, 8), "batch_size": 6}
