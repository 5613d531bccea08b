"""Inference of shapes and dtypes, from complete and partial knowledge."""

import mxnet as mx
from mxnet import sym
from report import show_each, show_errors


def var(name, *shape):
    return sym.var(name, shape=shape)


def partial(symbol, **shapes):
    return symbol.infer_shape_partial(**shapes)


def into(symbol, *shape):
    """What follows from the shape of the output."""
    return (symbol + var("target", *shape)).infer_shape_partial()


def dense(x, units=4, **options):
    return sym.FullyConnected(x, num_hidden=units, **options)


def conv(x, **options):
    return sym.Convolution(x, **{"kernel": (3, 3), "num_filter": 4, **options})


a, b, c = sym.var("a"), sym.var("b"), sym.var("c")
net = sym.SoftmaxOutput(dense(sym.BatchNorm(dense(a, name="first")), 3))
state = sym.zeros((0, 4))
recurrent = dense(a) + dense(state)

SHAPES = """
    net.infer_shape(a=(2, 5)), net.infer_shape(), net.infer_shape(a=(0, 5))
    net.infer_shape_partial(), net.infer_shape_partial(first_weight=(4, 7))
    recurrent.infer_shape(a=(2, 3)), recurrent.get_internals().infer_shape(a=(2, 3))
    partial(dense(a) + dense(b), a=(2, 3)), (dense(a) + dense(var("s", 0, 6))).infer_shape(a=(2, 3))
    (var("x", 0, 3) * var("y", 2, 0) - c).infer_shape(), (var("x", 2, 3) + b).infer_shape(x=(4, 5))
    dense(sym.identity(a), weight=sym.identity(b), no_bias=True).infer_shape(a=(2, 3))
    dense(a, weight=sym.cast(b, "float32"), flatten=False).infer_shape(a=(2, 3, 5))
    into(dense(var("x", 0, 3)), 2, 4), into(dense(a), 2, 4)
    into(conv(var("x", 0, 2, 0, 0), pad=(1, 1)), 5, 4, 6, 7), into(conv(a), 5, 4, 6, 7)
    into(sym.concat(var("x", 0, 2), var("y", 0, 3)), 4, 0)
    into(sym.split(var("x", 0, 6), 2)[1], 3, 0)
    into(sym.split(var("x", 0, 2, 4), 2, squeeze_axis=True)[0], 3, 4)
    into(sym.reshape(var("x", 0, 6), (-1, 2)), 9, 2), into(sym.expand_dims(a, 1), 2, 1, 3)
    into(sym.relu(a), 2, 3), into(sym.add_n(a, b), 2), into(a * 2, 3), into(sym.flip(a, 0), 2)
    into(sym.BlockGrad(a), 2), into(sym.zeros_like(a), 2), into(sym.clip(a, 0, 1), 2)
    into(sym.random.uniform(), 2, 3), into(sym.ones((0, 3)), 2, 0)
    partial(sym.where(a, b, c), a=(2,), b=(2, 0)), partial(sym.dot(a, b), a=(2, 3))
    partial(sym.broadcast_add(a, b), a=(0, 3), b=(1, 3)), partial(sym.broadcast_add(a, b), a=(2, 3))
    partial(sym.Embedding(a, b, 5, 3), a=(0, 2))
    partial(sym.transpose(a), a=(0, 3, 4)), partial(sym.transpose(a)), partial(sym.squeeze(a))
    partial(sym.pick(a, b, axis=1), a=(0, 3, 4), b=(0, 4))
    partial(sym.sum(a, axis=1), a=(0, 3, 4)), partial(sym.reshape(a, (0, -1)), a=(0, 3, 4))
    partial(sym.Pooling(a, kernel=(2, 2)), a=(0, 3, 4, 4)), partial(sym.BatchNorm(a))
    partial(sym.BatchNorm(a), a=(0, 3, 0, 0)), partial(sym.LayerNorm(a), a=(0, 3))
    partial(sym.pad(a, "edge", (0, 0, 0, 0, 1, 1, 2, 2)), a=(0, 3, 4, 4))
    partial(sym.UpSampling(a, scale=2, sample_type="nearest"), a=(0, 3, 4, 4))
    partial(sym.RNN(a, mode="gru", state_size=2, num_layers=2), a=(5, 0, 3))
    sym.LinearRegressionOutput(a).infer_shape(a=(4, 1))
    sym.SoftmaxOutput(a, multi_output=True).infer_shape(a=(2, 3, 4, 5))
    partial(sym.LeakyReLU(a, act_type="prelu"), a=(0, 3, 2))
    partial(sym.var("x") + sym.var("x"), x=(2,)), partial(sym.Group([a, b + c]), b=(1,))
"""
NUMPY_SHAPES = """
    net.infer_shape_partial(), net.infer_shape(a=(0, 5))
    (a + b).infer_shape(a=()), (a + b).infer_shape(a=(0, 2)), partial(a + b)
    (var("x", -1, 3) + var("y", 2, -1)).infer_shape(), (var("x") + b).infer_shape()
    partial(sym.transpose(a), a=(-1, 3, 4)), sym.concat(a, b).infer_shape(a=(2, 0), b=(2, 3))
    partial(sym.Embedding(a, b, 5, 3), a=(-1, 2))
    partial(sym.load_json((var("x", -1, 0) + b).tojson()), b=(2, 0))
    partial(sym.load_json(legacy)), sym.load_json(legacy).attr_dict()
"""
TYPES = """
    net.infer_type(a="float16"), net.infer_type(), net.infer_type_partial()
    (a + b).infer_type(b="int32"), (sym.cast(a, "float16") + b).infer_type_partial()
    (sym.cast(a, "float16") + b).infer_type(a="uint8")
    (sym.var("x", dtype="int8") + b).infer_type()
    dense(a, weight=b).infer_type(b="float64"), conv(a, weight=b).infer_type_partial(a="float16")
    sym.Embedding(a, b, 5, 3).infer_type(a="int32")
    sym.Embedding(a, b, 5, 3).infer_type(a="int32", b="float16")
    sym.take(a, b).infer_type(a="float16", b="int32"), sym.take(a, b).infer_type_partial(b="int32")
    sym.one_hot(a, 2).infer_type(a="int64"), sym.argmax(a, 0).infer_type(a="float64")
    sym.topk(a, ret_typ="both").infer_type(a="float16"), sym.shape_array(a).infer_type(a="uint8")
    sym.where(a, b, c).infer_type(a="int32", b="float16"), sym.concat(a, b).infer_type(b="int64")
    sym.softmax(a, dtype="float64").infer_type(a="float16"), sym.zeros(2, "int32").infer_type()
    sym.amp_multicast(a, b, num_outputs=2).infer_type(a="float16", b="float32")
    (sym.split(a, 2)[0] + b).infer_type(b="float64")
    (sym.BatchNorm(a) + b).infer_type_partial(b="float16")
    sym.LeakyReLU(a, b, "prelu").infer_type(b="float16")
"""
ERRORS = """
    net.infer_shape(a=(2, 5), first_weight=(4, 6))
    net.infer_shape(absent=(2, 5))
    (a + b).infer_shape((2,), (2,), (2,))
    (a + b).infer_shape_partial(a=(2, 0), b=(3, 0))
    (a + b).infer_type(a="float32", b="float16")
    (a + b).infer_type(absent="float32")
    conv(a).infer_shape(a=(1, 2, 2, 2))
    conv(a).infer_shape(a=(1, 2, 5))
    sym.dot(a, b).infer_shape(a=(2, 3), b=(4, 5))
    net.simple_bind(mx.cpu())
    net.simple_bind(mx.cpu(), a=(0, 3))
"""
legacy = (var("x", 0, 3) + b).tojson()
show_each(SHAPES + TYPES, **globals())
show_errors(ERRORS, **globals())
with mx.np_shape():
    show_each(NUMPY_SHAPES, **globals())
