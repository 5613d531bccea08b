"""Autograd, on arrays and through Gluon's blocks."""

import numpy as np
from mxnet import autograd, gluon, nd
from report import show

random = np.random.default_rng(0)


def variable(*shape, request="write"):
    array = nd.array(random.uniform(-1, 1, shape))
    array.attach_grad(request)
    return array


x, w, total = variable(2, 3), variable(3, 2), variable(2, 3, request="add")
for _ in range(2):
    with autograd.record():
        y = nd.dot((x * total).tanh(), w)
    y.backward(nd.array([[1, 2], [3, 4]]))
    show("write and add", y, x.grad, w.grad, total.grad)

with autograd.record():
    y = x[1].sum() + x[:, ::2].sum() * 2 + x[[0, 0], [1, 1]].sum() + x.reshape(-1)[2:4].norm()
y.backward()
show("indexing", x.grad)

with autograd.record():
    with autograd.pause():
        constant = x * 3
    y = x * constant + x.detach() * x + nd.BlockGrad(x)
y.backward(retain_graph=True)
y.backward()
show("constants", x.grad)

with autograd.record():
    slope = autograd.grad(x.sin().sigmoid(), [x], create_graph=True)[0]
slope.backward()
show("second order", slope, x.grad)

for scope in (autograd.record, autograd.pause, autograd.train_mode, autograd.predict_mode):
    with scope():
        dropped = nd.Dropout(nd.ones(200), p=0.5).min()
        show(scope.__name__, autograd.is_recording(), autograd.is_training(), dropped)

for hybridize in (False, True):
    net = gluon.nn.HybridSequential()
    net.add(gluon.nn.Dense(3, "tanh", in_units=3), gluon.nn.BatchNorm(in_channels=3))
    net.initialize()
    net[0].weight.set_data(variable(3, 3))
    net.hybridize(hybridize)
    x = variable(8, 3)
    with autograd.record():
        y = net(x)
    y.backward()
    show("moving statistics", net[1].running_mean.data(), net[1].running_var.data(), net(x))
    with autograd.record():
        y = net(x) * net(x + 1).exp()
        loss = y.mean()
    loss.backward()
    show("called twice", y, x.grad, net[0].weight.grad())
