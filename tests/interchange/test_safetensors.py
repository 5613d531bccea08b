import json
import struct
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
from graphs import drawn

from harness.models import DTYPES, from_handle, load_arrays, save_arrays, to_handle

pytestmark = pytest.mark.usefixtures("in_folder")

FILE = Path("arrays.safetensors")
ARRAYS = {name: np.abs(9 * drawn(3, 5)).astype(name) for name in DTYPES.values()}
ARRAYS['a "name"\n松'] = drawn(1).astype(ml_dtypes.bfloat16)


def load(library):
    return {name: from_handle(library, x) for name, x in load_arrays(library, FILE).items()}


def assert_same(actual, expected):
    assert actual.keys() == expected.keys()
    for name, value in expected.items():
        np.testing.assert_array_equal(actual[name], value, strict=True)


def test_every_dtype_is_read_and_written(library, numpy_shapes):
    arrays = ARRAYS | {"scalar": np.array(2.5), "empty": drawn(0, 3)}
    safetensors.numpy.save_file(arrays, FILE, {"format": "pt"})
    assert_same(load(library), arrays)
    save_arrays(library, FILE, {name: to_handle(library, x) for name, x in arrays.items()})
    assert_same(safetensors.numpy.load_file(FILE), arrays)


def test_a_scalar_has_one_element_outside_numpy_shape_mode(library):
    safetensors.numpy.save_file({"steps": np.array(7)}, FILE)
    assert_same(load(library), {"steps": np.array([7])})


def test_a_failed_save_keeps_the_old_file(library):
    safetensors.numpy.save_file(ARRAYS, FILE)
    with pytest.raises(RuntimeError, match="the name '__metadata__' is taken"):
        save_arrays(library, FILE, {"__metadata__": to_handle(library, drawn(1))})
    assert_same(load(library), ARRAYS)


def test_every_truncation_is_refused(library):
    whole = safetensors.numpy.save({"w": drawn(2, 2)})
    for length in range(len(whole)):
        FILE.write_bytes(whole[:length])
        with pytest.raises(RuntimeError, match=FILE.name):
            load(library)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"dtype": "F8_E4M3"}, "the dtype 'F8_E4M3' is not implemented"),
        ({"dtype": 3}, "expected an object with a 'dtype'"),
        ({"shape": [-1]}, "expected 'shape' to be a list of whole numbers"),
        ({"shape": [1 << 40]}, "expected offsets 4398046511104 bytes apart"),
        ({"data_offsets": [0, 4]}, "expected tensor 'b' at offset 4, found it at 0"),
        ({"shape": [1 << 40], "data_offsets": [4, 4 + (4 << 40)]}, "truncated or damaged"),
    ],
)
def test_damaged_headers(library, change, message):
    entry = {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}
    header = json.dumps({"a": entry, "b": entry | {"data_offsets": [4, 8]} | change}).encode()
    FILE.write_bytes(struct.pack("<Q", len(header)) + header + bytes(8))
    with pytest.raises(RuntimeError, match=message):
        load(library)
