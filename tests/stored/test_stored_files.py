"""Models that earlier releases wrote give the outputs that those releases computed."""

import json
import struct
from pathlib import Path

import lenet
import numpy as np
import pytest

from harness import MOXIE_LIBRARY
from harness.isolated import new_process

FILES = Path(__file__).with_name("files")
V1, V2, V3 = 0xF993FAC8, 0xF993FAC9, 0xF993FACA


@pytest.mark.parametrize(
    ("writer", "symbol_version", "first_word"),
    [
        ("mxnet-0.9.5", 905, 4),  # Before V1, a record started with its rank.
        ("mxnet-0.11.0", 1100, V1),
        ("mxnet-1.2.1", 10201, V2),
        ("mxnet-1.9.1-numpy", 10901, V3),
        ("moxie-0.1.0", 10901, V2),
    ],
)
def test_a_stored_lenet_gives_its_stored_outputs(writer, symbol_version, first_word):
    prefix = FILES / writer
    graph = json.loads(Path(f"{prefix}-symbol.json").read_text())
    assert graph["attrs"]["mxnet_version"] == ["int", symbol_version]
    assert struct.unpack_from("<I", Path(f"{prefix}-0000.params").read_bytes(), 24) == (first_word,)

    with new_process() as process:
        outputs = process.submit(lenet.predict, MOXIE_LIBRARY, prefix, first_word == V3).result()
    expected = np.loadtxt(f"{prefix}-outputs.txt")
    assert np.abs(expected[0] - expected[1]).max() > 1e-3
    np.testing.assert_allclose(outputs, expected, atol=1e-6, rtol=0)
