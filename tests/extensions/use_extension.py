"""Uses the extension whose path it is given, and prints the results."""

import json
import sys
from pathlib import Path

import mxnet as mx
from mxnet import autograd, gluon, nd, sym

sys.path.append(str(Path(__file__).parents[1] / "python/scenarios"))
from report import drawn, show, show_errors

mx.library.load(sys.argv[1], verbose=False)
a, b = drawn(2, 3), drawn(2, 3)
x, y = sym.var("x"), sym.var("y")

for array in (a, b):
    array.attach_grad()
with autograd.record():
    result = nd.scaled_product(a, nd.times_calls(b), factor=3)
result.backward()
show("recorded", result, a.grad, b.grad)

net = sym.load_json(sym.scaled_product(sym.times_calls(x), y, factor=2, name="net").tojson())
show("described", net.list_arguments(), net.infer_shape(x=(2, 3), y=(2, 3)))
executor = net.simple_bind(mx.cpu(), x=(2, 3), y=(2, 3))
for _ in range(2):
    executor.forward(is_train=True, x=a, y=b)
    executor.backward(nd.ones((2, 3)))
    show("bound", executor.outputs, executor.grad_dict)

total = nd.ones((2, 3))
show("state", nd.running_total(a, total), nd.running_total(b, total), total)
show("listed state", sym.running_total(x, y).list_auxiliary_states())
show_errors("nd.times_calls(nd.ones(2, dtype='int32')).asnumpy()")


def operators(symbol):
    nodes = json.loads(symbol.tojson())["nodes"]
    return [
        [x["op"], *(y["op"] for g in x.get("subgraphs", []) for y in g["nodes"])] for x in nodes
    ]


chains = sym.sin(sym.relu(sym.exp(sym.sin(x)) - 1))
for backend, arguments, options in [
    ("listing", None, {"offset": 10}),
    ("listing", {"x": a}, {"shape": "[[2,3]]"}),
    ("listing", {"x": a}, {"shape": "[[9]]"}),
    ("selecting", None, {}),
]:
    parted = chains.optimize_for(backend, arguments, **options)
    outputs = (
        sym.load_json(parted.tojson()).bind(mx.cpu(), {parted.list_arguments()[0]: a}).forward()
    )
    show(backend, operators(parted), parted.list_arguments(), outputs)
show("by name", operators(chains.get_backend_symbol("MKLDNN")))
show("unchanged", operators(chains))

block = gluon.SymbolBlock(chains, x)
block.optimize_for(a, backend="listing", offset=5)
show("block", block(a))

arguments = {"x": a}
shifted = chains.optimize_for("shifting", arguments, {})
show("pass", arguments, shifted.bind(mx.cpu(), arguments).forward())
