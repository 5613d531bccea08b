"""What MXNet's Python package does on two GPUs, against the same on two CPU contexts."""

import mxnet as mx
import numpy as np
from mxnet import autograd, gluon, nd

RNG = np.random.default_rng(0)
IMAGES = RNG.normal(size=(8, 2, 6, 6)).astype(np.float32)
LABELS = np.arange(8, dtype=np.float32) % 3


class Fixed(mx.init.Initializer):
    def _init_weight(self, _, array):
        array[:] = 0.3 * np.random.default_rng(1).normal(size=array.shape)


def network():
    net = gluon.nn.HybridSequential(prefix="net_")
    with net.name_scope():
        net.add(gluon.nn.Conv2D(4, 3), gluon.nn.BatchNorm(), gluon.nn.Activation("relu"))
        net.add(gluon.nn.MaxPool2D(), gluon.nn.Dense(3))
    return net


def with_gluon(contexts, hybridize):
    net = network()
    net.initialize(Fixed(), contexts)
    net.hybridize(hybridize)
    trainer = gluon.Trainer(net.collect_params(), "sgd", {"momentum": 0.9})
    loss = gluon.loss.SoftmaxCrossEntropyLoss()
    for _ in range(3):
        parts = (gluon.utils.split_and_load(array, contexts) for array in (IMAGES, LABELS))
        with autograd.record():
            losses = [loss(net(x), y) for x, y in zip(*parts, strict=True)]
        autograd.backward(losses)
        trainer.step(len(IMAGES))
    return net(nd.array(IMAGES, contexts[1]))


def with_module(contexts, store):
    symbol = mx.sym.SoftmaxOutput(network()(mx.sym.var("data")), name="softmax")
    module = mx.mod.Module(symbol, context=contexts)
    batches = mx.io.NDArrayIter(IMAGES, LABELS, batch_size=4)
    module.fit(batches, num_epoch=2, initializer=Fixed(), kvstore=store)
    return module.predict(batches)


def across_devices(contexts):
    x = nd.array(LABELS)
    x.attach_grad()
    with autograd.record():
        y = (x.as_in_context(contexts[0]) ** 2).as_in_context(contexts[1]) * 3
    y.backward()
    y[1:3] = 5
    return x.grad + y.as_in_context(x.context) + nd.contrib.boolean_mask(y, y > 3).sum().asscalar()


assert mx.context.num_gpus() == 2
assert mx.runtime.Features().is_enabled("CUDA")
for work, *options in [
    (with_gluon, False),
    (with_gluon, True),
    (with_module, "local"),
    (with_module, "device"),
    (across_devices,),
]:
    found, expected = (work([kind(0), kind(1)], *options).asnumpy() for kind in (mx.gpu, mx.cpu))
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5, err_msg=f"{work} {options}")
print("agreed")
