"""What is missing or wrong raises an error that says so. Prints the library that it ran on."""

import mxnet as mx
import pytest
from mxnet import nd

x = nd.ones(2)
store = mx.kv.create("device")
store.init(1, x)

for missing in (
    lambda: nd.contrib.quantize_asym(x),
    lambda: nd.batch_dot(x, x, forward_stype="csr"),
):
    with pytest.raises(NotImplementedError, match="not implemented"):
        missing()

for message, wrong in {
    "expected the key-value store 'local', 'device'": lambda: mx.kv.create("locl"),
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
