"""Layers, losses and trainers agree with Gluon's, and each reads the other's files."""

import mxnet as mx
import numpy as np
import pytest
from mxnet import gluon

from harness import isolated, layers
from harness.arrays import assert_close, random_batch

STEPS = 3
OPTIMIZER = {"learning_rate": 0.05, "momentum": 0.9, "wd": 0.01, "rescale_grad": 0.5}
ROWS, LINES, IMAGES, VOLUMES = (4, 6), (3, 4, 9), (3, 4, 7, 6), (2, 4, 5, 4, 6)
BY_RANK = {1: LINES, 2: IMAGES, 3: VOLUMES}
INDICES = np.float32([[0, 3, 1], [4, 4, 2], [1, 0, -1], [2, -1, -1]])
SHARES = np.random.default_rng(0).uniform(0.1, 0.9, ROWS).astype(np.float32)
WEIGHTS = SHARES[:, :1]
SIGNS = np.sign(SHARES - 0.5)
COUNTS = np.ceil(5 * SHARES)


def case(name, *inputs, **options):
    """An input is an array, or the shape of a random one."""
    return pytest.param([(name, options)], inputs, id=f"{name}{options}-{len(inputs)}")


SMALL_NETWORK = [
    ("Conv2D", {"channels": 5, "kernel_size": 3, "use_bias": False}),
    ("BatchNorm", {}),
    ("Activation", {"activation": "tanh"}),
    ("AvgPool2D", {}),
    ("Flatten", {}),
    ("Dense", {"units": 3}),
]
BRANCHES = [("Conv1D", {"channels": 2, "kernel_size": 1}), ("Identity", {}), ("LayerNorm", {})]
CASES = [
    pytest.param(SMALL_NETWORK, [IMAGES], id="network"),
    pytest.param([("HybridConcurrent", {"axis": 1}, BRANCHES)], [LINES], id="concurrent"),
    case("Dense", LINES, units=5, activation="tanh"),
    case("Dense", LINES, units=5, flatten=False, use_bias=False, in_units=9),
    *[
        each
        for rank, shape in BY_RANK.items()
        for each in (
            case(f"Conv{rank}D", shape, channels=3, kernel_size=2),
            case(f"Conv{rank}DTranspose", shape, channels=3, kernel_size=2),
            case(f"MaxPool{rank}D", shape),
            case(f"AvgPool{rank}D", shape, pool_size=3, strides=2, padding=1),
            case(f"GlobalMaxPool{rank}D", shape),
            case(f"GlobalAvgPool{rank}D", shape),
        )
    ],
    case("Conv2D", IMAGES, channels=6, kernel_size=(3, 2), strides=2, padding=(1, 0), groups=2),
    case("Conv1D", LINES, channels=2, kernel_size=3, dilation=2, activation="sigmoid"),
    case("Conv2DTranspose", IMAGES, channels=2, kernel_size=3, strides=2, output_padding=1),
    case("Conv2DTranspose", IMAGES, channels=6, kernel_size=3, groups=2, in_channels=4),
    case("MaxPool2D", IMAGES, ceil_mode=True, layout="NHWC"),
    case("AvgPool2D", IMAGES, padding=1, count_include_pad=False),
    case("BatchNorm", LINES, axis=2, momentum=0.5, center=False, epsilon=0.1),
    case("BatchNorm", IMAGES, scale=False),
    case("LayerNorm", LINES),
    case("InstanceNorm", IMAGES),
    case("InstanceNorm", LINES, axis=2, scale=True),
    case("GroupNorm", IMAGES),
    case("GroupNorm", LINES, num_groups=2, center=False, epsilon=0.1),
    case("ReflectionPad2D", IMAGES, padding=2),
    case("ReflectionPad2D", IMAGES, padding=(0, 0, 0, 0, 1, 2, 3, 0)),
    case("Embedding", abs(INDICES), input_dim=5, output_dim=3),
    case("Dropout", ROWS, rate=0),
    case("LeakyReLU", ROWS, alpha=0.1),
    case("ELU", ROWS),
    case("SELU", ROWS),
    case("GELU", ROWS),
    case("Swish", ROWS, beta=2),
    case("PReLU", ROWS),
    case("RNN", LINES, hidden_size=5),
    case("RNN", LINES, (1, 4, 5), hidden_size=5, activation="tanh"),
    case("GRU", LINES, hidden_size=5, layout="NTC", num_layers=2),
    case("LSTM", LINES, hidden_size=5, bidirectional=True, num_layers=2),
    case("LSTM", LINES, (1, 4, 5), (1, 4, 5), hidden_size=5),
    case("RNNCell", ROWS, (4, 5), hidden_size=5),
    case("RNNCell", ROWS, (4, 5), hidden_size=5, activation="relu", input_size=6),
    case("GRUCell", ROWS, (4, 5), hidden_size=5),
    case("LSTMCell", ROWS, (4, 5), (4, 5), hidden_size=5),
    case(
        "LSTMCell",
        ROWS,
        ROWS,
        ROWS,
        hidden_size=6,
        activation="softsign",
        recurrent_activation="tanh",
    ),
    case("L1Loss", ROWS, (24,), batch_axis=1),
    case("L2Loss", ROWS, ROWS, WEIGHTS, weight=3),
    case("L2Loss", (4,), (4,)),
    case("SoftmaxCrossEntropyLoss", ROWS, INDICES[:, 0]),
    case("SoftmaxCrossEntropyLoss", ROWS, SHARES, WEIGHTS, sparse_label=False, from_logits=True),
    case("SigmoidBinaryCrossEntropyLoss", ROWS, SHARES),
    case("SigmoidBinaryCrossEntropyLoss", ROWS, SHARES, WEIGHTS, SHARES[:1]),
    case("SigmoidBinaryCrossEntropyLoss", SHARES, SHARES[::-1], from_sigmoid=True),
    case("KLDivLoss", ROWS, SHARES),
    case("KLDivLoss", ROWS, SHARES, WEIGHTS, from_logits=False, axis=0),
    case("HuberLoss", ROWS, ROWS),
    case("HuberLoss", ROWS, ROWS, WEIGHTS, rho=0.4),
    case("HingeLoss", ROWS, SIGNS),
    case("SquaredHingeLoss", ROWS, SIGNS, WEIGHTS, margin=0.3),
    case("LogisticLoss", ROWS, SIGNS),
    case("LogisticLoss", ROWS, SHARES, WEIGHTS, label_format="binary"),
    case("TripletLoss", ROWS, ROWS, ROWS),
    case("TripletLoss", LINES, LINES, LINES, margin=3, weight=2, batch_axis=1),
    case("PoissonNLLLoss", ROWS, COUNTS),
    case("PoissonNLLLoss", SHARES, COUNTS, WEIGHTS, from_logits=False),
    case("PoissonNLLLoss", ROWS, COUNTS, compute_full=True),
    case("CosineEmbeddingLoss", ROWS, ROWS, np.float32([1, -1, -1, 1])),
    case("CosineEmbeddingLoss", ROWS, ROWS, np.float32([-1, -1, -1, 1]), WEIGHTS, margin=-0.2),
    case("CTCLoss", (4, 8, 6), INDICES),
    case(
        "CTCLoss", (8, 4, 6), INDICES.T, np.float32([8, 7, 6, 5]), layout="TNC", label_layout="TN"
    ),
]


@pytest.fixture(scope="module")
def process():
    with isolated.new_process() as pool:
        yield pool


def gluon_layer(name, options, children=()):
    homes = gluon.nn, gluon.rnn, gluon.loss, gluon.contrib.nn
    layer = getattr(next(each for each in homes if hasattr(each, name)), name)(**options)
    for child in children:
        layer.add(gluon_layer(*child))
    return layer


def gluon_network(recipes):
    return gluon_layer("HybridSequential", {}, recipes)


def call(net, inputs):
    """Gluon's sequences take one input, and its recurrent layers a list of states."""
    if len(inputs) == 1:
        return [net(inputs[0])]
    if isinstance(net[0], gluon.loss.Loss):
        return [net[0](*inputs)]
    output, states = net[0](inputs[0], inputs[1:])
    # A cell's output is also its state, and MXNet drops one gradient of a head that comes twice.
    return [output * 1, *states]


def train_in_gluon(net, arrays, heads, steps):
    parameters = net.collect_params()
    trainer = gluon.Trainer(parameters, "sgd", dict(OPTIMIZER)) if parameters.keys() else None
    # MXNet refuses to give indices a gradient, where Moxie's is 0.
    gradient = mx.nd.zeros_like(arrays[0])
    if not isinstance(net[0], gluon.nn.Embedding):
        mx.autograd.mark_variables(arrays[0], gradient)
    results = {}
    for step in range(steps):
        with mx.autograd.record():
            outputs = call(net, arrays)
        results |= {f"output {i} of step {step}": y.asnumpy() for i, y in enumerate(outputs)}
        mx.autograd.backward(outputs, [mx.nd.array(head) for head in heads])
        results[f"input gradient of step {step}"] = gradient.asnumpy()
        if trainer:
            trainer.step(len(arrays[0]))
    return results | {"prediction": call(net, arrays)[0].asnumpy()}


@pytest.mark.parametrize("is_compiled", [False, True], ids=["eager", "compiled"])
@pytest.mark.parametrize(("recipes", "given"), CASES)
def test_layers_train_as_gluons_do(recipes, given, is_compiled, process, tmp_path):
    mx.random.seed(0)
    inputs = [random_batch(x, i) if isinstance(x, tuple) else x for i, x in enumerate(given)]
    arrays = [mx.nd.array(value) for value in inputs]
    net = gluon_network(recipes)
    net.initialize(mx.init.Uniform(0.3))
    heads = [random_batch(y.shape, seed=9) for y in call(net, arrays)]
    net.save_parameters(str(tmp_path / "start.params"))

    # MXNet's gradients of these two are wrong, and it cannot record the full Poisson loss.
    only_predicts = recipes[0][0] in ("SELU", "PReLU") or "compute_full" in recipes[0][1]
    steps = 0 if only_predicts else STEPS
    job = recipes, is_compiled, tmp_path, inputs, heads, ("sgd", OPTIMIZER), steps
    actual = process.submit(layers.exercise, *job).result()
    expected = train_in_gluon(net, arrays, heads, steps)
    assert actual.keys() == expected.keys()
    for what, value in expected.items():
        assert_close(what, actual[what], value, 1e-4)

    if net.collect_params().keys():
        loaded = gluon_network(recipes)
        loaded.load_parameters(str(tmp_path / "end.params"))
        pairs = zip(loaded.collect_params().values(), net.collect_params().values(), strict=True)
        for ours, theirs in pairs:
            assert_close(theirs.name, ours.data().asnumpy(), theirs.data().asnumpy(), 1e-4)

    names = ["data"] if len(inputs) == 1 else [f"data{i}" for i in range(len(inputs))]
    weights = str(tmp_path / "moxie-0000.params") if net.collect_params().keys() else None
    imported = gluon.SymbolBlock.imports(str(tmp_path / "moxie-symbol.json"), names, weights)
    output = imported(*arrays)
    output = output[0] if isinstance(output, list) else output
    assert_close("the export's prediction", output.asnumpy(), expected["prediction"], 1e-4)


@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_a_cast_gives_gluons_types_and_values(dtype, process, tmp_path):
    recipes = [("Embedding", {"input_dim": 5, "output_dim": 3}), ("BatchNorm", {})]
    net = gluon_network(recipes)
    net.initialize(mx.init.Uniform(1))
    indices = abs(INDICES)
    expected = net(mx.nd.array(indices)).asnumpy()
    net.save_parameters(str(tmp_path / "start.params"))
    process.submit(layers.run_cast, recipes, tmp_path, indices, dtype).result()
    actual = mx.nd.load(str(tmp_path / "prediction.nd"))[0].asnumpy()
    assert actual.dtype == dtype
    assert_close("the prediction", actual.astype(np.float32), expected, 1e-3)
    net.cast(dtype)
    net.save_parameters(str(tmp_path / "gluon.params"))
    ours, theirs = (mx.nd.load(str(tmp_path / name)) for name in ("end.params", "gluon.params"))
    for name, array in theirs.items():
        np.testing.assert_array_equal(ours[name].asnumpy(), array.asnumpy())
        assert ours[name].dtype == array.dtype, name


@pytest.mark.parametrize(
    ("recipes", "shape"),
    [(SMALL_NETWORK, IMAGES), ([("LSTM", {"hidden_size": 5})], LINES)],
    ids=["network", "lstm"],
)
def test_gluons_export_becomes_a_layer(recipes, shape, process, tmp_path):
    data, saved = random_batch(shape, seed=0), tmp_path / "saved.params"
    net = gluon_network(recipes)
    net.initialize(mx.init.Xavier())
    net.hybridize()
    expected = net(mx.nd.array(data)).asnumpy()
    prefix = tmp_path / "gluon"
    net.export(str(prefix))
    actual = process.submit(layers.run_export, prefix, data, saved).result()
    assert_close("the prediction", actual, expected, 1e-4)
    imported = gluon.SymbolBlock.imports(f"{prefix}-symbol.json", ["data"])
    imported.load_parameters(str(saved))
    assert_close("Gluon's prediction", imported(mx.nd.array(data)).asnumpy(), expected, 1e-4)
