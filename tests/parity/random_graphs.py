"""Small random networks, shaped to tempt fusion, folding, layout choice and memory reuse."""

import random

import mxnet as mx
from mxnet import sym

STEPS = []


def step(weight):
    """Registers a way to make a new 4-D value from `x`, and how often it is chosen."""

    def register(function):
        STEPS.extend([function] * weight)
        return function

    return register


class Builder:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        extents = [1, 2, 3], [1, 3, 5, 8, 16], [6, 7, 9, 12], [6, 8, 11]
        self.data_shape = tuple(self.pick(choices) for choices in extents)
        self.values = [sym.var("data")]

    def chance(self, probability):
        return self.random.random() < probability

    def shape(self, x):
        return x.infer_shape(data=self.data_shape)[1][0]

    def apply(self, function, x):
        """Later steps and the outputs may use the result again."""
        self.values.append(function(self, x))
        return self.values[-1]

    def partner(self, x, first_axis):
        """An earlier value, perhaps `x` itself, with the same extents from that axis on."""
        shape = self.shape(x)[first_axis:]
        return self.pick([y for y in self.values if self.shape(y)[first_axis:] == shape])


def convolve(b, x, filters, strides=(1,)):
    channels = b.shape(x)[1]
    kernel = b.pick([(1, 1), (1, 1), (3, 3), (3, 3), (5, 5), (1, 3), (3, 1)])
    dilation = b.pick([1, 1, 1, 2])
    return sym.Convolution(
        x,
        num_filter=filters,
        num_group=b.pick([1] + [n for n in range(1, 65) if channels % n == filters % n == 0]),
        kernel=kernel,
        dilate=(dilation, dilation),
        pad=tuple(dilation * (extent // 2) for extent in kernel),
        stride=(b.pick(strides), b.pick(strides)),
        no_bias=b.chance(0.5),
    )


@step(5)
def convolution(b, x):
    channels = b.shape(x)[1]
    filters = b.pick([3, 6, 7, 8, 15, 16, 17, 32, channels, channels, min(2 * channels, 48)])
    return convolve(b, x, filters, strides=(1, 1, 1, 2))


@step(3)
def batch_norm(b, x):
    batch, _, height, width = b.shape(x)
    return sym.BatchNorm(
        x,
        fix_gamma=b.chance(0.3),
        # The statistics of a few samples magnify rounding errors.
        use_global_stats=b.chance(0.2) or batch * height * width < 16,
        eps=b.pick([1e-3, 1e-2]),
        momentum=b.pick([0.9, 0.5]),
    )


@step(4)
def activation(b, x):
    return b.pick(
        [
            sym.relu,
            sym.sigmoid,
            lambda x: sym.Activation(x, act_type="relu"),
            lambda x: sym.Activation(
                x, act_type=b.pick(["tanh", "sigmoid", "softrelu", "softsign"])
            ),
            lambda x: sym.LeakyReLU(x, act_type=b.pick(["leaky", "elu"]), slope=0.2),
            lambda x: sym.LeakyReLU(x, act_type="prelu"),
            lambda x: sym.clip(x, -0.45, 0.85),
            lambda x: sym.minimum(sym.maximum(x, 0.05), 1.55),
        ]
    )(x)


@step(3)
def scaling(b, x):
    shape = (1, b.shape(x)[1], 1, 1)
    gamma = sym.var(f"scale{len(b.values)}_gamma", shape=shape)
    broadcast = b.pick([sym.broadcast_add, sym.broadcast_sub, sym.broadcast_mul, sym.broadcast_div])
    return b.pick([x * -0.7, x / 1.3, x + 0.4, x - 0.3, broadcast(x, gamma), broadcast(x, gamma)])


def decorate(b, x):
    """Follows `x` with some of what can be folded or fused into it, in any order."""
    for function in b.random.choices([batch_norm, activation, scaling], k=b.pick([1, 2, 3])):
        x = b.apply(function, x)
    return x


@step(4)
def layer(b, x):
    return decorate(b, b.apply(convolution, x))


@step(4)
def residual(b, x):
    y = decorate(b, b.apply(lambda b, x: convolve(b, x, b.shape(x)[1]), x))
    return b.apply(lambda b, y: b.pick([x + y, y + x, y - x]), y).relu()


@step(3)
def merge(b, x):
    y = b.partner(x, first_axis=0)
    return b.pick([x + y, x - 0.5 * y, x * sym.sigmoid(y), sym.broadcast_add(y, x)])


@step(3)
def concat(b, x):
    parts = [x] + [b.partner(x, first_axis=2) for _ in range(b.pick([1, 2]))]
    return sym.Concat(*b.random.sample(parts, len(parts)), dim=1)


@step(3)
def pooling(b, x):
    size = min(b.pick([2, 3]), *b.shape(x)[2:])
    return sym.Pooling(
        x,
        pool_type=b.pick(["max", "avg"]),
        kernel=(size, size),
        stride=(min(size, b.pick([1, 2])),) * 2,
        pad=(b.pick([0, (size - 1) // 2]),) * 2,
        pooling_convention=b.pick(["valid", "full"]),
    )


@step(1)
def gate(b, x):
    summary = sym.Pooling(x, pool_type=b.pick(["avg", "max"]), global_pool=True)
    weights = sym.sigmoid(sym.FullyConnected(summary, num_hidden=b.shape(x)[1]))
    weights = sym.expand_dims(sym.Reshape(weights, shape=(0, 0, 1)), axis=3)
    if b.chance(0.5):
        return x * sym.broadcast_to(weights, shape=b.shape(x))
    return sym.broadcast_mul(x, weights)


@step(2)
def resize(b, x):
    _, channels, height, width = b.shape(x)
    if height * width > 64:
        return sym.Crop(x, h_w=(height // 2 + 1, width // 2 + 1), center_crop=b.chance(0.5))
    window = {"kernel": (4, 4), "stride": (2, 2), "pad": (1, 1), "no_bias": b.chance(0.5)}
    return b.pick(
        [
            sym.UpSampling(x, scale=2, sample_type="nearest"),
            sym.Deconvolution(x, num_filter=b.pick([3, 8]), **window),
            sym.Deconvolution(x, num_filter=channels, num_group=channels, **window),
            sym.Pad(x, mode=b.pick(["constant", "edge"]), pad_width=(0, 0, 0, 0, 1, 2, 0, 1)),
        ]
    )


@step(3)
def rearrange(b, x):
    channels = b.shape(x)[1]
    choices = [
        sym.transpose(x, axes=(0, 1, 3, 2)),
        sym.Reshape(x, shape=(0, 0, b.shape(x)[3], -1)),
        sym.slice_axis(x, axis=1, begin=channels // 3, end=None),
        sym.identity(x),
        sym.Dropout(x, p=0),
        sym.Cast(sym.Cast(x, dtype="float64"), dtype="float32"),
    ]
    if channels % 2 == 0:
        first, second = sym.SliceChannel(x, num_outputs=2)
        shuffled = sym.transpose(sym.Reshape(x, shape=(0, -4, 2, -1, -2)), axes=(0, 2, 1, 3, 4))
        choices += [second, sym.maximum(first, 0.1) + second, shuffled.reshape((0, -3, -2))]
    return b.pick(choices)


@step(2)
def formula(b, x):
    choices = [
        x * (x > 0.15) + sym.zeros_like(x),
        sym.exp(-0.5 * x * x) - sym.ones_like(x) * (x != 7),
        x + 0.5 * sym.BlockGrad(x) + sym.zeros(b.shape(x)),
        sym.broadcast_sub(x, 0.1 * sym.sum(x, axis=1, keepdims=True)),
    ]
    if b.shape(x)[1] > 1:
        choices += [sym.softmax(x, axis=1), sym.SoftmaxActivation(x, mode="channel")]
    return b.pick(choices)


def head(b, x):
    scores = sym.FullyConnected(sym.Flatten(x) if b.chance(0.5) else x, num_hidden=b.pick([5, 16]))
    return b.pick(
        [
            x,
            sym.relu(sym.BatchNorm(scores, fix_gamma=False, use_global_stats=True)),
            sym.L2Normalization(scores),
            sym.SoftmaxOutput(scores, normalization=b.pick(["null", "batch"])),
            sym.LinearRegressionOutput(scores),
            sym.MakeLoss(scores * scores, grad_scale=0.5),
        ]
    )


def random_graph(seed):
    """Returns a symbol, and the shape of its input `data`."""
    with mx.name.NameManager():
        b = Builder(seed)
        x = b.values[0]
        for _ in range(b.random.randint(4, 9)):
            x = b.apply(b.pick(STEPS), x)
        inner = b.values[1:-1]
        return sym.Group([head(b, x), *b.random.sample(inner, b.pick([0, 0, 1, 2]))]), b.data_shape
