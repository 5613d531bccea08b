"""Arrays that are shared with other processes and libraries, and networks on several contexts."""

import multiprocessing

import mxnet as mx
import numpy as np
from mxnet import gluon, nd
from report import show

for dtype in ("float32", "float64", "float16", "uint8", "int8", "int32", "int64"):
    original = nd.arange(6, dtype=dtype).reshape(2, 3)
    alias = nd.from_dlpack(original[1].to_dlpack_for_write())
    alias += 10
    alias.wait_to_read()
    show("DLPack", original, alias)
    del original
    show("outlives", alias)
nd.ones(3).to_dlpack_for_read()  # Never consumed, so the capsule deletes it.

numbers = np.arange(4.0)
borrowed = nd.from_numpy(numbers)
borrowed[:2] = 7
show("NumPy", borrowed * 2, numbers.tolist())


def double(pipe):
    array = pipe.recv()
    array *= 2
    array.wait_to_read()
    pipe.send(None)


shared = nd.array([1, 2, 3], mx.Context("cpu_shared"))
ours, theirs = multiprocessing.Pipe()
child = multiprocessing.Process(target=double, args=(theirs,))
child.start()
ours.send(shared)
ours.recv()
child.join()
show("changed by another process", shared)

images = np.arange(22 * 12, dtype="uint8").reshape(22, 2, 2, 3)
dataset = gluon.data.ArrayDataset(nd.array(images, dtype="uint8"), np.arange(22))
dataset = dataset.transform_first(gluon.data.vision.transforms.ToTensor())
for options in ({}, {"thread_pool": True}, {"pin_memory": True}):
    loader = gluon.data.DataLoader(dataset, batch_size=8, num_workers=2, **options)
    for _ in range(2):
        for data, label in loader:
            show(
                "loader", data.shape, data.as_in_context(mx.cpu()).mean(), label.asnumpy().tolist()
            )

with mx.AttrScope(ctx_group="front"):
    net = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=2, name="first")
net = mx.sym.tanh(net)
with mx.AttrScope(ctx_group="back"):
    net = mx.sym.BatchNorm(net, name="norm")
    net = mx.sym.FullyConnected(net, num_hidden=1, name="second")
executor = net.simple_bind(
    mx.cpu(0), group2ctx={"front": mx.cpu(1), "back": mx.cpu(2)}, data=(3, 2)
)
for array in executor.arg_arrays:
    array[:] = np.sin(np.arange(1, array.size + 1)).reshape(array.shape)
executor.forward(is_train=True)
executor.backward(nd.array([[1], [2], [4]], mx.cpu(2)))
show("groups", executor.outputs, executor.grad_dict["second_weight"])
show("contexts", [array.context for array in executor.grad_arrays + executor.aux_arrays])
