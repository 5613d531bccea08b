"""Operators written in Python: on arrays, in executors, in modules and in hybridized blocks."""

import mxnet as mx
import numpy as np
from mxnet import autograd, gluon, nd
from report import show

random = np.random.default_rng(0)


def draw(*shape):
    return nd.array(random.uniform(-1, 1, shape))


class Scale(mx.operator.CustomOp):
    """Gives x * y * factor and the sums of x's rows, and counts its passes."""

    def __init__(self, factor):
        self.factor = factor
        self.calls = 0

    def forward(self, is_train, req, in_data, out_data, aux):
        self.calls += 1
        self.saved = in_data[1].asnumpy()
        aux[0][:] = nd.array([self.calls, is_train, 0])
        self.assign(out_data[0], req[0], in_data[0] * in_data[1] * self.factor)
        self.assign(out_data[1], req[1], in_data[0].asnumpy().sum(axis=1))

    def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
        aux[0][2] = 7
        scaled = out_grad[0] * self.factor
        self.assign(in_grad[0], req[0], scaled * nd.array(self.saved) + out_grad[1].expand_dims(1))
        self.assign(in_grad[1], req[1], scaled * in_data[0])


@mx.operator.register("scale")
class ScaleProperties(mx.operator.CustomOpProp):
    def __init__(self, factor="1"):
        super().__init__()
        self.factor = float(factor)

    def list_arguments(self):
        return ["x", "weight"]

    def list_outputs(self):
        return ["product", "sums"]

    def list_auxiliary_states(self):
        return ["notes"]

    def infer_shape(self, in_shape):
        return [in_shape[0]] * 2, [in_shape[0], in_shape[0][:1]], [[3]]

    def create_operator(self, ctx, shapes, dtypes):
        return Scale(self.factor)


class Loss(mx.operator.CustomOp):
    def forward(self, is_train, req, in_data, out_data, aux):
        self.assign(out_data[0], req[0], in_data[0].softmax())

    def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
        self.assign(in_grad[0], req[0], out_data[0] - in_data[1].one_hot(out_data[0].shape[1]))


@mx.operator.register("loss")
class LossProperties(mx.operator.CustomOpProp):
    def __init__(self):
        super().__init__(need_top_grad=False)

    def list_arguments(self):
        return ["data", "label"]

    def infer_shape(self, in_shape):
        return [in_shape[0], in_shape[0][:1]], [in_shape[0]]

    def create_operator(self, ctx, shapes, dtypes):
        return Loss()


class Counter(mx.operator.CustomOp):
    count = 0

    def forward(self, is_train, req, in_data, out_data, aux):
        self.count += 1
        out_data[0][:] = self.count


@mx.operator.register("counter")
class CounterProperties(mx.operator.CustomOpProp):
    def list_arguments(self):
        return []

    def infer_shape(self, in_shape):
        return [], [[2]]

    def infer_type(self, in_type):
        return [], [np.int32], []

    def create_operator(self, ctx, shapes, dtypes):
        return Counter()


x, y, notes = draw(2, 3), draw(2, 3), nd.zeros(3)
x.attach_grad()
y.attach_grad("add")
for _ in range(2):
    with autograd.record():
        product, sums = nd.Custom(x.tanh(), y.T.T, notes, op_type="scale", factor=2)
        total = (product**2).sum() + sums.sum()
    total.backward()
    show("arrays", product, sums, x.grad, y.grad, notes)
show("no inputs", nd.Custom(op_type="counter"))

scaled = mx.sym.Custom(x=mx.sym.var("data").exp(), op_type="scale", factor=3, name="s")
show("names", scaled.list_arguments(), scaled.list_outputs(), scaled.list_auxiliary_states())
show("shapes", mx.sym.load_json(scaled.tojson()).infer_shape(data=(4, 5)))
executor = mx.sym.Group([scaled[0] + 1, scaled[1]]).simple_bind(mx.cpu(), data=(2, 3))
executor.arg_dict["s_weight"][:] = y
for is_train in (False, True, True):
    show("executor", executor.forward(is_train, data=draw(2, 3)), executor.aux_arrays)
    if is_train:
        executor.backward([draw(2, 3), draw(2)])
        show("its gradients", executor.grad_arrays, executor.aux_arrays)

counter = (mx.sym.Custom(op_type="counter") * 2).bind(mx.cpu(), {})
show("state", [counter.forward()[0].asnumpy().tolist() for _ in range(3)])

# The convolution's result is channels-last inside the Program, and must not be when it is shown.
net = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 3), num_filter=4, name="c")
net = mx.sym.Custom(net.relu().mean(axis=(2, 3)), op_type="loss", name="softmax")
module = mx.mod.Module(net)
module.fit(
    mx.io.NDArrayIter(draw(8, 2, 5, 5), nd.arange(8) % 4, 4),
    arg_params={"c_weight": draw(4, 2, 3, 3), "c_bias": draw(4)},
    optimizer_params={"learning_rate": 0.5},
    num_epoch=3,
)
show("module", module.get_params()[0]["c_bias"])


class Twice(gluon.HybridBlock):
    def hybrid_forward(self, F, x, y, notes):
        first = F.Custom(x, y, notes, op_type="scale")[0]
        return F.Custom(first, x * 2, notes, op_type="scale", factor=0.5)[0]


block = Twice()
block.hybridize()
with autograd.record():
    total = block(x, y, notes) + block(y, x, notes)
total.backward()
show("hybridized", total, x.grad, y.grad)
