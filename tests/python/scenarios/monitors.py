"""Watching the arrays inside executors and hybridized blocks."""

import warnings

import mxnet as mx
import numpy as np
from mxnet import autograd, gluon, nd
from report import show

warnings.simplefilter("ignore")
random = np.random.default_rng(0)


def draw(*shape):
    return nd.array(random.uniform(-1, 1, shape))


def array_of(handle):
    return nd.NDArray(mx.base.NDArrayHandle(handle), writable=False).copy()


net = mx.sym.Convolution(mx.sym.var("data"), kernel=(2, 2), num_filter=2, name="conv")
net = mx.sym.FullyConnected(mx.sym.tanh(net, name="tanh"), num_hidden=3, name="fc")
net = mx.sym.SoftmaxOutput(net, name="softmax")

for everything in (False, True):
    executor = net.simple_bind(mx.cpu(), data=(1, 2, 3, 3))
    for array in executor.arg_arrays[:-1]:
        array[:] = draw(*array.shape)
    before = executor.forward()[0].copy()
    seen = []
    executor.set_monitor_callback(
        lambda name, handle, seen=seen: seen.append([name, array_of(handle)]), everything
    )
    show("unchanged", before, executor.forward())
    for name, array in seen:
        show("executor", name.replace(b"_input0", b"_data"), array)

module = mx.mod.Module(net)
module.bind([("data", (1, 2, 3, 3))], [("softmax_label", (1,))])
module.init_params(mx.init.Constant(0.1))
monitor = mx.mon.Monitor(1, pattern=".*_output", sort=True)
module.install_monitor(monitor)
monitor.tic()
module.forward_backward(mx.io.DataBatch([draw(1, 2, 3, 3)], [nd.ones(1)]))
show("module", [name for _, name, _ in monitor.toc() if "backward" not in name])
show("its gradient", module._exec_group.grad_arrays[-1])

for everything in (False, True):
    block = gluon.nn.HybridSequential(prefix="")
    block.add(gluon.nn.Dense(2, prefix="first_"), gluon.nn.Dense(1, prefix="second_"))
    block.initialize(mx.init.Constant(0.5))
    block.hybridize()
    seen = []
    block.register_op_hook(
        lambda name, op, handle, seen=seen: seen.append([name, op, array_of(handle)]), everything
    )
    with autograd.pause():
        block(draw(2, 3)).wait_to_read()
    for entry in seen:
        show("block", *entry)
