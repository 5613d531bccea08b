"""Creation, arithmetic and indexing."""

import pickle

import mxnet as mx
import numpy as np
from mxnet import nd
from report import show, show_each

CREATION = """
    nd.array([[1, 2], [3, 4]]), nd.array(np.arange(3), dtype="int64"), nd.array([1], mx.cpu(1))
    nd.zeros((2, 1)), nd.ones(2, dtype="float16"), nd.full((1, 2), 7, dtype="uint8")
    nd.arange(1, 7, 2, repeat=2), nd.linspace(0, 1, 5), nd.eye(2, 3, 1), nd.empty((2, 3)).shape
    x.zeros_like(), x.ones_like(), x.copy(), x.as_in_context(mx.cpu(2)), x.astype("int32")
    pickle.loads(pickle.dumps(x)), x.size, x.ndim, x.stype, len(x), x[0, 0, 1].asscalar()
    nd.random.normal(shape=(2, 3)).shape, nd.random.randint(0, 5, (4,)).dtype
    nd.one_hot(nd.array([2, 0]), 3), nd.onehot_encode(nd.array([2, 0]), nd.zeros((2, 3)))
"""
ARITHMETIC = """
    x + y, x - y, x * y, x / y, x % y, abs(x) ** y, -x
    x + 2, 2 - x, x * 2, 2 / y, x % 2, 2 % y, y ** 2, 2 ** y
    x == y, x != y, x < y, x <= 0, x > y, x >= 0, nd.logical_and(x, y), nd.logical_xor(x, 1)
    nd.maximum(x, y), nd.minimum(x, 0), x.clip(-1, 1), nd.where(x > 0, x, -x)
    x.sum(), x.mean(axis=1), x.max(axis=(0, 2), keepdims=True), y.prod(), x.norm()
    x.argmax(axis=2), x.sort(), x.argsort(), x.topk(k=2), x.softmax(), x.pick(x[:, :, 0] > 0)
    nd.dot(x[0], x[1].T), nd.batch_dot(x, x, transpose_b=True), nd.add_n(x, x, x)
    x.reshape(0, -1), x.reshape((-3, 0)), x.flatten(), x.expand_dims(1), x.swapaxes(0, 2)
    y.broadcast_to((2, 4)), y.tile((2, 1)), y.repeat(2), x.flip(1), nd.moveaxis(x, 0, 2)
    nd.concat(x, x, dim=1), nd.stack(y, y), x.split(2, axis=2), nd.concatenate([x, x], axis=1)
    nd.split_v2(x, (1,), axis=1), x.take(nd.array([1, 1])), x[:1].squeeze()
    [mx.image.copyMakeBorder(x, 5, 1, 2, 7, type=kind, value=1.5) for kind in range(5)]
    mx.image.copyMakeBorder(abs(x).astype("uint8"), 1, 0, 0, 1, values=(300, 2.5, -1))
"""
s = np.s_
KEYS = [
    *(1, -1, s[:], s[1:], s[::-1], s[...], s[None], s[0, 1], s[1, 2, 3], s[:, 1], s[..., -1]),
    *(s[:, 1:, ::2], s[::-1, ::-2, 3:0:-1], s[0, None, :, 1:3], s[-1, ..., None], s[:, -9:9]),
    *([1, 0], np.array([[1], [0]]), nd.array([1, 0], dtype="int32"), s[[0, 1], [2, 0]]),
    *(s[:, [2, 0]], s[[1, 0], :, [3, 1]], s[1, [0, 2], 1:3], s[..., [[0], [3]]], s[[1], None]),
]

x = nd.array(np.random.default_rng(0).uniform(-3, 3, (2, 3, 4)))
y = nd.array([1, 2, 0.5, 3])
show_each(CREATION + ARITHMETIC.lstrip(), mx=mx, nd=nd, np=np, pickle=pickle, x=x, y=y)

for number, key in enumerate(KEYS):
    part = x[key]
    show(f"get {number}", part)
    for value in (7, -part, 2 * part.asnumpy(), nd.array([5])):
        changed = x.copy()
        changed[key] = value
        show(f"set {number}", changed)

row, flat = x[1], x.reshape(-1)
row += y
row[0] *= 2
flat[:2] /= 4
nd.relu(x, out=x)
show("views write through", x, row, flat)
mx.util.setenv("MOXIE_TEST_VARIABLE", "set")
show("variable", mx.util.getenv("MOXIE_TEST_VARIABLE"))
mx.util.setenv("MOXIE_TEST_VARIABLE", None)
show("variable", mx.util.getenv("MOXIE_TEST_VARIABLE"))
