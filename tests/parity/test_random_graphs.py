"""Random graphs give MXNet's outputs, gradients and moving statistics.

Set MOXIE_RANDOM_GRAPHS to try more of them.
"""

import os

import numpy as np
import pytest
from mxnet import sym
from oracle import MXNET_LIBRARY
from random_graphs import random_graph

from harness import MOXIE_LIBRARY, isolated, networks
from harness.arrays import assert_close, random_batch

COUNT = int(os.environ.get("MOXIE_RANDOM_GRAPHS", "60"))
TOLERANCE = 1e-4


@pytest.fixture(scope="module")
def mxnet_process():
    """MXNet's plain operators, which neither fuse nor change layouts."""
    with isolated.new_process(
        MXNET_MKLDNN_ENABLED="0", MXNET_STORAGE_FALLBACK_LOG_VERBOSE="0"
    ) as process:
        yield process


def seeded_problem(symbol, data_shape, seed):
    values = networks.seeded_parameters(symbol, data_shape, gain=0.7)
    values = {name.split(":")[1]: value for name, value in values.items()}
    values["data"] = random_batch(data_shape, seed)
    argument_shapes, output_shapes, _ = symbol.infer_shape(data=data_shape)
    rng = np.random.default_rng(seed)
    for name, shape in zip(symbol.list_arguments(), argument_shapes, strict=True):
        if name.endswith("label"):
            values[name] = rng.integers(5, size=shape).astype(np.float32)
    output_gradients = [rng.standard_normal(shape, np.float32) for shape in output_shapes]
    return symbol.tojson(), values, output_gradients


def check_graph(symbol, data_shape, seed, mxnet_process):
    problem = seeded_problem(symbol, data_shape, seed)
    with isolated.new_process() as moxie_process:
        actual = moxie_process.submit(isolated.differentiate, MOXIE_LIBRARY, *problem)
        expected = mxnet_process.submit(isolated.differentiate, MXNET_LIBRARY, *problem)
        actual, expected = actual.result(), expected.result()

    assert actual.keys() == expected.keys()
    # Some gradients, such as that of a bias before a batch norm, are nothing but rounding errors
    # of terms as large as the other gradients.
    gradients = [name for name in expected if name.startswith("gradient")]
    largest_gradient = max(np.abs(expected[name]).max() for name in gradients)
    for name in expected:
        if name.startswith("gradient of leakyrelu"):
            continue  # MXNet's gradient for PReLU's slopes disagrees with finite differences.
        least_scale = 0.1 * largest_gradient if name in gradients else 0.0
        assert_close(name, actual[name], expected[name], TOLERANCE, least_scale)


@pytest.mark.parametrize("seed", range(COUNT))
def test_random_graph(seed, mxnet_process):
    symbol, data_shape = random_graph(seed)
    print(f"data: {data_shape}\n{symbol.debug_str()}")
    check_graph(symbol, data_shape, seed, mxnet_process)


@pytest.mark.parametrize("channels", [1, 5, 12, 16])
def test_strided_pointwise_convolution(channels, mxnet_process):
    symbol = sym.Convolution(sym.var("data"), kernel=(1, 1), stride=(2, 2), num_filter=8)
    check_graph(symbol, (2, channels, 12, 6), 0, mxnet_process)
