"""What sparse arrays promise beyond MXNet's. Prints the library that it ran on."""

import ctypes
import os
import subprocess
import sys

import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, nd

WIDE = 1 << 40


def live_bytes():
    count = ctypes.c_int64()
    mx.base.check_call(mx.base._LIB.MoxieGetLiveBytes(ctypes.byref(count)))
    return count.value


# Nothing as wide as the matrix is ever allocated.
matrix = nd.sparse.csr_matrix(([2, 3], [5, WIDE - 1], [0, 1, 2]), shape=(2, WIDE))
table = nd.sparse.row_sparse_array(([[1, 10]], [WIDE - 1]), shape=(WIDE, 2))
gradient = nd.sparse.zeros("row_sparse", table.shape)
autograd.mark_variables([table], [gradient])
with autograd.record():
    product = nd.dot(nd.square(matrix), table * 2)
product.backward()
assert product.asnumpy().tolist() == [[0, 0], [18, 180]]
assert gradient.indices.asnumpy().tolist() == [5, WIDE - 1]
assert gradient.data.asnumpy().tolist() == [[8, 8], [18, 18]]
assert live_bytes() < 1 << 20

# Parts that do not fit are an error at their first use, and not a wild read.
for message, (data, indices, indptr) in {
    "row 0: expected ascending indices, found 0 after 1": ([1, 2], [1, 0], [0, 2]),
    "row 0: expected indices from 0 to 1, found 7": ([1], [7], [0, 1]),
    "expected indptr to run from 0 to 1": ([1], [0], [0, 5]),
}.items():
    with pytest.raises(mx.MXNetError, match=message):
        nd.dot(nd.sparse.csr_matrix((data, indices, indptr), shape=(1, 2)), nd.ones((2, 2)))

fallback = (
    "from mxnet import nd; x = nd.sparse.zeros('csr', (3, 3)); nd.exp(x); nd.exp(x); nd.tanh(x)"
)
for setting, count in (("1", 1), ("0", 0)):
    environment = os.environ | {"MXNET_STORAGE_FALLBACK_LOG_VERBOSE": setting}
    said = subprocess.run(
        [sys.executable, "-c", fallback], env=environment, capture_output=True, text=True
    ).stderr
    assert said.count("dense copies") == said.count("exp has no sparse form") == count, said

# Each of a vertex's edges is drawn as often as its weight says.
star = nd.sparse.csr_matrix(([1, 2, 3], [1, 2, 3], [0, 3, 3, 3, 3]), shape=(4, 4), dtype="int64")
weights, seeds = nd.array([1, 1, 2, 7]), nd.array([0], dtype="int64")
mx.random.seed(1)
drawn = []
for _ in range(2000):
    vertices, edges, _, hops = nd.contrib.dgl_csr_neighbor_non_uniform_sample(
        star, weights, seeds, num_args=3, num_neighbor=1, max_num_vertices=3
    )
    first, reached, unused, count = vertices.asnumpy()
    assert (first, unused, count, hops.asnumpy().tolist()) == (0, -1, 2, [0, 1, -1])
    assert edges.data.asscalar() == reached
    drawn.append(reached)
assert np.bincount(drawn)[1:] / 2000 == pytest.approx([0.1, 0.2, 0.7], abs=0.04)

print(mx.base._LIB._name)
