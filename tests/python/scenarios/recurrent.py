"""The recurrent cells of mx.rnn and of Gluon, and the fused layers."""

import mxnet as mx
from mxnet import autograd, nd, rnn, sym
from mxnet.gluon import contrib
from mxnet.gluon import rnn as cells
from report import Drawn, drawn, show


def stacked(stack, *members):
    for member in members:
        stack.add(member)
    return stack


def run(symbol, weights, x):
    executor = symbol.simple_bind(mx.cpu(), data=x.shape)
    executor.copy_params_from({**weights, "data": x})
    outputs = executor.forward(is_train=True)
    executor.backward([nd.ones_like(output) for output in outputs])
    return outputs, executor.grad_dict


def run_drawn(symbol, x):
    shapes = zip(symbol.list_arguments(), symbol.infer_shape(data=x.shape)[0], strict=True)
    return run(symbol, {name: drawn(*shape) for name, shape in shapes}, x)


data = sym.var("data")
x = drawn(2, 3, 2)
for cell in (
    rnn.RNNCell(2, "relu"),
    rnn.LSTMCell(2, forget_bias=2),
    rnn.ResidualCell(rnn.GRUCell(2)),
    rnn.BidirectionalCell(rnn.LSTMCell(1, "l_"), rnn.GRUCell(2, "r_")),
    stacked(rnn.SequentialRNNCell(), rnn.RNNCell(3), rnn.DropoutCell(0), rnn.LSTMCell(2)),
    rnn.ZoneoutCell(rnn.RNNCell(2), 0, 0),
):
    outputs, states = cell.unroll(3, data, merge_outputs=True)
    show(type(cell).__name__, outputs.list_arguments(), run_drawn(outputs, x))

outputs, _ = rnn.ZoneoutCell(rnn.LSTMCell(2), 0.5, 0.5).unroll(3, data, merge_outputs=False)
show("zoneout", sym.Group(outputs).infer_shape(data=x.shape))

for kind in (rnn.ConvRNNCell, rnn.ConvLSTMCell, rnn.ConvGRUCell):
    outputs, _ = kind((1, 1, 3, 3), 1).unroll(2, data, merge_outputs=True)
    show(kind.__name__, run_drawn(outputs, drawn(1, 2, 1, 3, 3)))

for mode, layers, both_ways in (("lstm", 2, True), ("gru", 2, False), ("rnn_tanh", 1, True)):
    fused = rnn.FusedRNNCell(2, layers, mode, both_ways, get_next_state=True)
    outputs, states = fused.unroll(3, data, merge_outputs=True)
    show("fused", mode, run_drawn(sym.Group([outputs, *states]), x))
    packed = {f"{mode}_parameters": drawn(*outputs.infer_shape(data=x.shape)[0][1])}
    plain = fused.unfuse()
    weights = plain.pack_weights(fused.unpack_weights(packed))
    show("unfused", run(plain.unroll(3, data, merge_outputs=True)[0], weights, x))


def report(title, block, call, x):
    x.attach_grad()
    with autograd.record():
        outputs, states = call(x)
        loss = nd.add_n(*[(array * array).sum() for array in (outputs, *states)])
    loss.backward()
    gradients = [parameter.grad() for parameter in block.collect_params().values()]
    show(title, type(block).__name__, outputs, states, x.grad, gradients)


for is_hybrid in (False, True):
    for cell, shape in (
        (cells.RNNCell(2), x.shape),
        (cells.LSTMCell(2, activation="softsign"), x.shape),
        (cells.ResidualCell(cells.GRUCell(2)), x.shape),
        (cells.BidirectionalCell(cells.LSTMCell(1), cells.GRUCell(2)), x.shape),
        (stacked(cells.HybridSequentialRNNCell(), cells.RNNCell(3), cells.DropoutCell(0)), x.shape),
        (cells.ZoneoutCell(cells.RNNCell(2)), x.shape),
        (contrib.rnn.LSTMPCell(3, 2), x.shape),
        (contrib.rnn.VariationalDropoutCell(cells.RNNCell(2)), x.shape),
        (contrib.rnn.Conv1DLSTMCell((1, 4), 1, 3, 3), (2, 3, 1, 4)),
        (contrib.rnn.Conv2DGRUCell((1, 3, 3), 1, 2, 1), (2, 3, 1, 3, 3)),
        (contrib.rnn.Conv3DRNNCell((1, 2, 2, 2), 1, 1, 1), (2, 3, 1, 2, 2, 2)),
    ):
        cell.initialize(Drawn())
        cell.hybridize(is_hybrid)
        for lengths in (None, nd.array([3, 1])):
            options = {"merge_outputs": True, "valid_length": lengths}
            report("cell", cell, lambda x, c=cell, o=options: c.unroll(3, x, **o), drawn(*shape))

    for layer in (
        cells.RNN(2, activation="tanh", bidirectional=True),
        cells.LSTM(2, 2, layout="NTC"),
        cells.LSTM(2, dtype="float64"),
        cells.GRU(2, 2, bidirectional=True),
    ):
        layer.initialize(Drawn())
        layer.hybridize(is_hybrid)
        start = layer.begin_state(3, dtype=layer._dtype)
        report(
            "layer", layer, lambda x, f=layer, s=start: f(x, s), drawn(3, 3, 2, dtype=layer._dtype)
        )
        show("without states", layer(drawn(1, 2, 2, dtype=layer._dtype)))
