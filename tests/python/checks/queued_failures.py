"""A failure in queued work reaches what depends on it, is reported once, and stops nothing else."""

import mxnet as mx
import pytest
from mxnet import gluon, nd, sym


def through_a_block(x):
    block = gluon.nn.Dense(2)
    block.initialize()
    block.hybridize()
    return block(x)


def through_a_store(x):
    store, pulled = mx.kv.create(), nd.zeros(x.shape)
    store.init(1, pulled)
    store.pushpull(1, [x, x], pulled)
    return pulled


for use in (
    lambda x: x,
    lambda x: nd.dot(x, x)[1] + 1,
    lambda x: (sym.var("x") * 2).eval(x=x)[0],
    through_a_block,
    through_a_store,
):
    for wait in (nd.NDArray.asnumpy, nd.NDArray.wait_to_read, lambda _: nd.waitall()):
        result = use(nd.random.normal(0, -1, (2, 2)))
        assert (nd.ones(1) + 1).asscalar() == 2
        with pytest.raises(mx.MXNetError, match="scale"):
            wait(result)
        nd.waitall()
        result[:] = 3
        assert result.min().asscalar() == 3
print(mx.base._LIB._name)
