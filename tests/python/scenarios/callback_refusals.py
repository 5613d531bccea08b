"""Callbacks that fail or come back into the library, and what MXNet itself cannot do."""

import contextlib
import ctypes
import io

import mxnet as mx
import numpy as np
import pytest
from mxnet import autograd, gluon, nd


class Copy(mx.operator.CustomOp):
    before = staticmethod(lambda: None)

    def forward(self, is_train, req, in_data, out_data, aux):
        Copy.before()
        out_data[0][:] = in_data[0]

    def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
        in_grad[0][:] = out_grad[0]


@mx.operator.register("copy")
class CopyProperties(mx.operator.CustomOpProp):
    def __init__(self):
        super().__init__()
        (mx.sym.var("x") + 1).list_arguments()

    def create_operator(self, ctx, shapes, dtypes):
        return Copy()


def live_handles():
    count = ctypes.c_int64()
    mx.base.check_call(mx.base._LIB.MoxieGetLiveHandles(ctypes.byref(count)))
    return count.value


x = nd.array([1, 2])
x.attach_grad()
with pytest.raises(mx.MXNetError, match="no custom operator is registered as 'mine'"):
    nd.Custom(x, op_type="mine")
with pytest.raises(mx.MXNetError, match="no custom operator is registered as 'mine'"):
    mx.sym.Custom(mx.sym.var("x"), op_type="mine")

symbol = mx.sym.Custom(mx.sym.var("x") * 2, op_type="copy") + 1
executor = symbol.bind(mx.cpu(), [x], [x.grad])
unregistered = mx.sym.load_json(symbol.tojson().replace('"copy"', '"mine"'))
assert unregistered.list_arguments() == ["x"]
with pytest.raises(mx.MXNetError, match="registered as 'mine'"):
    unregistered.bind(mx.cpu(), [x])

for Copy.before, printed in ((lambda: 1 / 0, "ZeroDivision"), (executor.forward, "own callbacks")):
    output = io.StringIO()
    with contextlib.redirect_stdout(output), pytest.raises(mx.MXNetError, match=r"'copy'.*forward"):
        executor.forward(is_train=True)
    assert printed in output.getvalue()
    with pytest.raises(mx.MXNetError, match="its forward pass failed"):
        executor.backward(x)

Copy.before = nd.waitall
assert executor.forward()[0].asnumpy().tolist() == [3, 5]
handles, objects = live_handles(), len(mx.operator._registry.ref_holder)
for _ in range(10):
    with autograd.record():
        nd.Custom(x, op_type="copy").backward()
    executor.forward(is_train=True)
    executor.backward(x)
assert (live_handles(), len(mx.operator._registry.ref_holder)) == (handles, objects)
with mx.np_shape():
    assert nd.Custom(nd.zeros((0, 2)), op_type="copy").shape == (0, 2)

with autograd.record(), pytest.raises(NotImplementedError, match="higher-order"):
    autograd.grad(nd.Custom(x, op_type="copy"), x, create_graph=True)


def second_order(hybridize):
    """The gradient of a gradient penalty, through dropout and batch norm."""
    net = gluon.nn.HybridSequential()
    net.add(gluon.nn.Dense(4, "tanh", in_units=3), gluon.nn.Dropout(0.5))
    net.add(gluon.nn.BatchNorm(in_channels=4), gluon.nn.Dropout(0.2))
    net.add(gluon.nn.Dense(1, "sigmoid", in_units=4))
    mx.random.seed(1)
    net.initialize(mx.init.Normal(1))
    net.hybridize(hybridize)
    data = nd.random.normal(shape=(6, 3))
    data.attach_grad()
    with autograd.record():
        penalty = autograd.grad(net(data), data, create_graph=True)[0].square().sum()
    penalty.backward()
    return [a.asnumpy() for a in (penalty, net[0].weight.grad(), net[2].running_mean.data())]


for compiled, eager in zip(second_order(True), second_order(False), strict=True):
    assert np.abs(eager).max() > 0
    np.testing.assert_allclose(compiled, eager, rtol=1e-4, atol=1e-6)

with pytest.raises(mx.MXNetError, match="starts inside another array"):
    nd.ones((2, 2))[1]._to_shared_mem()
print(mx.base._LIB._name)
