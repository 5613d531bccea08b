"""Composing symbols, their attributes and files."""

import copy
import json
import tempfile

import mxnet as mx
from mxnet import sym
from report import show, show_each, show_errors


def outline(symbol):
    return symbol.list_arguments(), symbol.list_auxiliary_states(), symbol.list_outputs()


def nodes(symbol):
    return json.loads(symbol.tojson())


a, b, c = sym.var("a"), sym.var("b"), sym.var("c", shape=(2, 3), lr_mult=2, dtype="float16")
first = sym.FullyConnected(a, num_hidden=4, name="first")
normed = sym.BatchNorm(first, name="normed")
net = sym.SoftmaxOutput(sym.Activation(normed, act_type="relu", name="relu"), name="net")
parts = sym.split(b, 3, name="parts")
open_end = sym.FullyConnected(name="tail", num_hidden=2)
with mx.AttrScope(group="1", __mood__="calm", lr_mult="3"):
    marked = sym.var("marked", attr={"group": "2", "wd_mult": "0"}, init=mx.init.One())
    tagged = sym.relu(marked)
with mx.AttrScope(__mood__="calm", ctx_group="stage"):
    scoped = sym.Convolution(
        tagged, kernel=(1, 1), num_filter=2, name="scoped", attr={"__k__": "v"}
    )
with mx.name.Prefix("outer_"):
    prefixed = sym.relu(a) + sym.FullyConnected(a, num_hidden=1, name="fc")

COMPOSITION = """
    outline(net), net.list_inputs(), net.name, len(net), repr(net)
    outline(net.get_internals()), outline(net.get_internals()["first_output"])
    outline(net.get_children()), outline(net.get_children().get_children()), a.get_children()
    outline(parts.get_children()), outline(sym.Group([net, parts]).get_children())
    parts.name, parts[1].name, sym.Group([a, b]).name, repr(sym.Group([a, parts])), repr(parts)
    outline(parts[1:]), outline(parts["parts_output2"]), [part.list_outputs() for part in parts]
    outline(open_end), outline(open_end(tail_data=net, name="joined")), outline(open_end)
    outline((a + b)(a=c, b=net)), outline(prefixed)
    outline(sym.Group([net, open_end])(tail_data=c)), outline(sym.Group([a, a]))
    outline(sym.concat(a, b, dim=0)), outline(sym.add_n(a, a, b)), outline(sym.stack(*parts))
    outline(sym.LeakyReLU(a, act_type="prelu")), outline(sym.Dropout(a).get_internals())
    outline(sym.RNN(a, mode="lstm", state_size=2, num_layers=1, state_outputs=True))
    outline(sym.BatchNorm(a, output_mean_var=True)), outline(sym.topk(a, ret_typ="both"))
    outline(sym.BatchNorm(a, moving_mean=sym.var("m"), gamma=c))
    outline(sym.Embedding(a, None, 3, 2))
    outline(sym.BlockGrad(a)), outline(sym.MakeLoss(a)), outline(sym.make_loss(a))
    outline(sym.zeros((2, 3)) + sym.ones((2, 3)) * sym.full((2, 3), 2) - sym.arange(3))
    outline(sym.UpSampling(a, scale=2, sample_type="bilinear", num_filter=1))
    outline(net._gen_atomic_symbol()), outline(first._gen_atomic_symbol()(b, c, name="again"))
    nodes((a + b)._gen_atomic_symbol()), outline(parts._gen_atomic_symbol()(a))
    nodes(copy.deepcopy(net)) == nodes(net) == nodes(copy.copy(net))
    nodes(pickle.loads(pickle.dumps(scoped))), nodes(sym.load_json(net.tojson()))
    nodes(sym.Group([parts[2], a, c]))
    nodes(2**a + a**2 - (a % b) / (1 - a) * -b)
    nodes((a >= 1) + (a != b) + abs(a) + sym.hypot(a, 2))
    nodes(sym.maximum(a, 1) + sym.minimum(a, b) + sym.pow(a, b) + 3 / a + 3 % a + (a < b))
    nodes(a.reshape((2, -1)).transpose().sum(axis=1).astype("int32").clip(0, 1).flatten())
    nodes(sym.amp_cast(first, dtype="float16")), sym.amp_cast(a, dtype="float16").list_outputs()
    [(sym.var("x") + 1).eval(x=nd.ones(2)), sym.eye(2).eval(), sym.linspace(0, 1, 3).eval()]
    mx.symbol.contrib._get_graph_inputs(net)
"""
ATTRIBUTES = """
    marked.list_attr(), scoped.list_attr(), scoped.attr_dict(), net.attr_dict(), c.list_attr()
    [marked.attr(key) for key in ("group", "lr_mult", "__lr_mult__", "__init__", "absent")]
    scoped.attr("kernel"), scoped.attr("__k__"), sym.Group([marked, scoped]).attr("group")
    pickle.loads(pickle.dumps(marked)).list_attr(), parts.list_attr(), parts[0].attr("num_outputs")
    sym.FullyConnected(a, num_hidden=1, lr_mult=2, name="f").attr_dict()
    sym.var("v", stype="default", __own__=1).list_attr(), sym.relu(a, attr={"x": "y"}).list_attr()
    sym.var("v", attr={"force_mirroring": "True", "ctx_group": "g"}).list_attr()
"""
ERRORS = """
    parts[3]
    parts["absent"]
    sym.relu(parts)
    parts + 1
    net(absent=a)
    (a + b)(a, b, c)
    sym.FullyConnected(a)
    sym.FullyConnected(a, num_hidden="many")
    sym.FullyConnected(a, num_hidden=1, absent=1)
    sym.FullyConnected(a, num_hidden=1, attr={"plain": "x"})
    sym.FullyConnected(a, num_hidden=1, weight_lr_mult=1)
    sym.FullyConnected(a, b, c, num_hidden=1, no_bias=True)
    sym.FullyConnected(data=a, absent=b, num_hidden=1)
    sym.Activation(a, act_type="absent")
    sym.Group([a, b])._set_attr(key="value")
    sym.Group([first, parts])._gen_atomic_symbol()
    sym.load_json("[1, 2, 3]")
    sym.load("absent-symbol.json")
"""
show_each(COMPOSITION + ATTRIBUTES, **globals())
show_errors(ERRORS, **globals())

changed = copy.deepcopy(first)
changed._set_attr(name="renamed", lr_mult="5", __note__="text")
show("set", changed.name, changed.list_attr(), changed.infer_shape(a=(1, 2)), first.list_attr())

with tempfile.TemporaryDirectory() as folder:
    mixed = sym.amp_multicast(sym.amp_cast(a, dtype="float16"), b, num_outputs=2)[0] + 1
    for removes_casts in (True, False):
        mixed.save(f"{folder}/mixed.json", removes_casts)
        show("saved", nodes(sym.load(f"{folder}/mixed.json")))

show("summary")
mx.viz.print_summary(net, {"a": (2, 3)})
mx.viz.print_summary(sym.Pooling(scoped, kernel=(2, 2), name="pool"), {"marked": (1, 3, 4, 4)})
