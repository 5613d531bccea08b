"""Loops and conditions in blocks, files and executors, and shapes that depend on the data."""

import json
import tempfile

import mxnet as mx
from mxnet import autograd, gluon, nd, sym
from report import Drawn, drawn, show


class Recurrent(gluon.HybridBlock):
    def __init__(self):
        super().__init__(prefix="net_")
        with self.name_scope():
            self.cell = gluon.rnn.LSTMCell(3, input_size=2)

    def hybrid_forward(self, F, steps, first):
        outputs, states = F.contrib.foreach(self.cell, steps, [first, first * 2])
        return outputs, states[1]


class Nested(gluon.HybridBlock):
    def hybrid_forward(self, F, table, total):
        def add(x, total):
            total = F.tanh(total + x)
            return total, total

        return F.contrib.foreach(
            lambda row, total: F.contrib.foreach(add, row, total), table, total
        )


class Choice(gluon.HybridBlock):
    def hybrid_forward(self, F, x, y):
        return [
            F.contrib.cond(F.sum(x) * sign > 0, lambda: x + y, lambda: x * y) for sign in (1, -1)
        ]


class Halving(gluon.HybridBlock):
    def hybrid_forward(self, F, x):
        _, states = F.contrib.while_loop(
            lambda x: F.max(F.abs(x)) > 0.1, lambda x: ([], [x * 0.5]), [x], max_iterations=20
        )
        return states[0], x * 2


class Positive(gluon.HybridBlock):
    def hybrid_forward(self, F, x):
        kept = F.contrib.boolean_mask(x, x > 0)
        return kept * kept, F.sum(kept)


def differentiate(title, block, inputs):
    for x in inputs:
        x.attach_grad()
    with autograd.record():
        outputs = block(*inputs)
        loss = nd.add_n(*(nd.sum(y * y) for y in outputs))
    loss.backward()
    weights = [x.grad() for x in block.collect_params().values()]
    show(title, outputs, [x.grad for x in inputs], weights)


for block, shapes in [
    (Recurrent(), [(4, 2, 2), (2, 3)]),
    (Nested(), [(2, 3), (1,)]),
    (Positive(), [(6,)]),
]:
    block.initialize(Drawn())
    inputs = [drawn(*shape) for shape in shapes]
    differentiate("plain", block, inputs)
    block.hybridize()
    differentiate("hybridized", block, inputs)
    with tempfile.TemporaryDirectory() as folder:
        block.export(f"{folder}/net")
        names = ["data0", "data1"] if len(inputs) > 1 else ["data"]
        parameters = f"{folder}/net-0000.params" if block.collect_params().keys() else None
        loaded = gluon.SymbolBlock.imports(f"{folder}/net-symbol.json", names, parameters)
        show("loaded", loaded(*inputs))

# MXNet cannot differentiate these two once they are hybridized. tests/parity has some that it can.
for block, count in [(Choice(), 2), (Halving(), 1)]:
    block.hybridize()
    show("forward", block(*(drawn(3) for _ in range(count))))


def step(row, state):
    new = sym.tanh(sym.FullyConnected(row + state, num_hidden=3, name="fc"))
    return new, new


outputs, last = sym.contrib.foreach(step, sym.var("data"), sym.var("state"), name="loop")
net = sym.load_json(sym.Group([outputs, last]).tojson())
show("listed", net.list_arguments(), net.list_outputs())
show("inferred", net.infer_shape(data=(5, 2, 3), state=(2, 3)))
for node in json.loads(net.tojson())["nodes"]:
    inner = [x["name"] for graph in node.get("subgraphs", []) for x in graph["nodes"]]
    show("node", node["op"], node["name"], node["inputs"], inner)

executor = net.simple_bind(mx.cpu(), data=(5, 2, 3), state=(2, 3))
for name in net.list_arguments():
    executor.arg_dict[name][:] = drawn(*executor.arg_dict[name].shape)
executor.backward([drawn(*y.shape) for y in executor.forward(is_train=True)])
show("bound", executor.outputs, executor.grad_dict)

masked = sym.contrib.boolean_mask(sym.var("x"), sym.var("mask")) * 2
executor = masked.bind(mx.cpu(), {"x": drawn(4, 2), "mask": nd.array([1, 0, 1, 1])})
executor.forward()
show("masked", executor._get_outputs())
