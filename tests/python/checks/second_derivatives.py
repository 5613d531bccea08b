"""The layers' second and third derivatives agree with finite differences of the order below."""

import mxnet as mx
import numpy as np
from mxnet import autograd, nd

STEP = 1e-5
random = np.random.default_rng(0)


def drawn(shape):
    return nd.array(random.uniform(-1, 1, shape), dtype="float64")


def batch_norm(**options):
    def apply(x, gamma, beta):
        statistics = [nd.full(2, number, dtype="float64") for number in (0.2, 0.7)]
        return nd.BatchNorm(x, gamma, beta, *statistics, fix_gamma=False, **options)

    return apply


def rnn(mode, **options):
    return lambda *inputs: nd.RNN(*inputs, mode=mode, state_size=2, **{"num_layers": 1, **options})


def pooling(kind, **options):
    return lambda x: nd.Pooling(x, pool_type=kind, **options)


filters = {"kernel": (2, 3), "stride": (2, 1), "pad": (0, 1), "num_filter": 4, "num_group": 2}
steps, state, vectors = (3, 2, 2), (1, 2, 2), [(2,), (2,)]
LAYERS = {
    "dense": (lambda *x: nd.FullyConnected(*x, num_hidden=2), (3, 2, 2), (2, 4), (2,)),
    "convolution": (lambda *x: nd.Convolution(*x, **filters), (2, 2, 4, 3), (4, 1, 2, 3), (4,)),
    "deconvolution": (lambda *x: nd.Deconvolution(*x, **filters), (2, 2, 2, 3), (2, 2, 2, 3)),
    "max pooling": (pooling("max", kernel=(3, 2), stride=(2, 1), pad=(1, 1)), (2, 5, 4, 3)),
    "global max pooling": (pooling("max", global_pool=True), (2, 2, 2, 3, 2)),
    "average pooling": (pooling("avg", kernel=(2,), pad=(1,)), (2, 2, 4)),
    "lp pooling": (pooling("lp", kernel=(3,), p_value=2), (2, 2, 4)),
    "batch norm": (batch_norm(), (3, 2, 2), *vectors),
    "frozen batch norm": (batch_norm(use_global_stats=True), (3, 2, 2), *vectors),
    "layer norm": (nd.LayerNorm, (2, 4), (4,), (4,)),
    "instance norm": (nd.InstanceNorm, (2, 2, 4), *vectors),
    "LRN": (lambda x: nd.LRN(x, nsize=3, alpha=0.5), (1, 4, 2, 1)),
    "softmax": (lambda x: nd.softmax(x) + nd.log_softmax(x, axis=0), (2, 3)),
    "tanh cell": (rnn("rnn_tanh"), steps, (12,), state),
    "GRU": (rnn("gru", num_layers=2), steps, (72,), (2, 2, 2)),
    "LSTM": (rnn("lstm", bidirectional=True), steps, (96,), (2, 2, 2), (2, 2, 2)),
    "projected LSTM": (rnn("lstm", projection_size=1), steps, (42,), (1, 2, 1), state),
}


def derivative(layer, inputs, directions):
    """Of a curved function of the layer's output, along each of the directions in turn."""
    inputs = [x.copy() for x in inputs]
    for x in inputs:
        x.attach_grad()
    with autograd.record():
        y = layer(*inputs)
        result = nd.sin(y + nd.arange(y.size, dtype="float64").reshape_like(y)).sum()
        for direction in directions:
            gradients = autograd.grad(result, inputs, create_graph=True)
            result = sum((g * d).sum() for g, d in zip(gradients, direction, strict=True))
    return result.asscalar()


for name, (layer, *shapes) in LAYERS.items():
    inputs, *directions = ([drawn(shape) for shape in shapes] for _ in range(4))
    for order in (2, 3):
        *earlier, last = directions[:order]
        above, below = (
            derivative(layer, [x + step * d for x, d in zip(inputs, last, strict=True)], earlier)
            for step in (STEP, -STEP)
        )
        found, expected = derivative(layer, inputs, [*earlier, last]), (above - below) / (2 * STEP)
        assert abs(expected) > 1e-4, name
        assert abs(found - expected) < 1e-5 * max(abs(expected), 1), (name, order, found, expected)
print(mx.base._LIB._name)
