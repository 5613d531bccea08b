"""What is missing or wrong raises an error that says so. Prints the library that it ran on."""

import mxnet as mx
import pytest
from mxnet import nd

x = nd.ones(2)
store = mx.kv.create("device")
store.init(1, x)

for missing in (
    lambda: mx.profiler.set_state("run"),
    lambda: mx.kv.create("dist_sync"),
    lambda: store.row_sparse_pull(1, x, row_ids=x),
    lambda: store.set_gradient_compression({"type": "2bit"}),
    lambda: mx.io.LibSVMIter(data_libsvm="table.txt", batch_size=1),
    lambda: nd.contrib.getnnz(x),
    lambda: nd.sparse.retain(x, x),
):
    with pytest.raises(NotImplementedError, match="not implemented"):
        missing()

for message, wrong in {
    "expected the key-value store 'local' or 'device'": lambda: mx.kv.create("locl"),
    "key 1 is initialized twice": lambda: store.init([2, 1], [x, x]),
    "key 2 is not in the store": lambda: store.push([1, 2], [x * 5, x]),
    "only integers or only strings": lambda: store.init("name", x),
    r"key 1: expected to copy into shape \(2,\)": lambda: store.pull(1, nd.ones(3)),
    "key 1: add_n": lambda: store.push(1, [x, nd.ones(3)]),
}.items():
    with pytest.raises(mx.MXNetError, match=message):
        wrong()

assert [mx.engine.set_bulk_size(size) for size in (8, 0)] == [0, 8]

kept = nd.zeros(2)
store.pull(1, kept)
assert kept.asnumpy().tolist() == [1, 1]
print(mx.base._LIB._name)
