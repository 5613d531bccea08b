"""Gluon's parameters, files, symbol blocks and trainers."""

import json
import tempfile
import threading
import warnings
from pathlib import Path

import mxnet as mx
import numpy as np
from mxnet import autograd, gluon, nd, sym
from mxnet.gluon import nn
from report import Drawn, drawn, show, show_errors

warnings.simplefilter("ignore")
scratch = tempfile.TemporaryDirectory()
prefix = f"{scratch.name}/net"
TWO = [mx.cpu(0), mx.cpu(1)]


def network(contexts=None, dtype="float32"):
    net = nn.HybridSequential(prefix="net_")
    with net.name_scope():
        net.add(nn.Conv2D(2, 2, use_bias=False), nn.BatchNorm(), nn.Activation("tanh"), nn.Dense(2))
    net.cast(dtype)
    net.initialize(Drawn(), contexts)
    return net


def values(block, kind="list_data"):
    parameters = block.collect_params().values()
    return [getattr(p, kind)() for p in parameters if kind == "list_data" or p.grad_req != "null"]


def differentiate(block, *inputs):
    with autograd.record():
        outputs = [block(x) for x in inputs]
    autograd.backward(outputs)
    return outputs


images = drawn(3, 1, 3, 3)
for flags in ({}, {"static_alloc": True, "static_shape": True}, {"inline_limit": 0}):
    net = network()
    net.hybridize(**flags)
    show("hybridized", differentiate(net, images), values(net, "list_grad"), net(images[:1]))
    net.collect_params().setattr("grad_req", "add")
    net[3].bias.grad_req = "null"
    differentiate(net, images, images * 2)
    show("added", values(net, "list_grad"))
    net.collect_params().zero_grad()
    show("zeroed", values(net, "list_grad"))

for dtype in ("float32", "float64"):
    net, x = network(dtype=dtype), images.astype(dtype)
    net.hybridize()
    net(x)
    net.export(prefix, 3)
    show("exported", json.loads(Path(f"{prefix}-symbol.json").read_text()))
    loaded = gluon.SymbolBlock.imports(f"{prefix}-symbol.json", "data", f"{prefix}-0003.params")
    show("imported", loaded(x), differentiate(loaded, x), values(loaded, "list_grad"), loaded)
    net.save_parameters(f"{prefix}.params")
    other = network()
    other.load_parameters(f"{prefix}.params", cast_dtype=True)
    other.collect_params().reset_ctx(TWO)
    show("loaded", other(images.as_in_context(TWO[1])))

net = network()
net(images)
data = sym.var("data")
inner = gluon.SymbolBlock(net(data).get_internals(), data, net.collect_params())
show("internals", inner(images))
outer = nn.HybridSequential()
outer.add(gluon.SymbolBlock(net(data), data, net.collect_params()), nn.Dense(1, prefix="last_"))
outer[1].initialize(Drawn())
outer.hybridize()
show("nested", differentiate(outer, images), values(outer, "list_grad"))
net.summary(images)


class Odd(gluon.HybridBlock):
    """Has a constant, an input that may be absent, and outputs that repeat."""

    def __init__(self):
        super().__init__()
        self.offset = self.params.get_constant("offset", [1, 2])

    def hybrid_forward(self, F, x, pair, offset):
        y = x + offset if pair[1] is None else x * pair[1]
        return y, [x, y], F.zeros((1,)) + pair[0].sum() * offset.sum()


for has_factor in (False, True):
    odd, x = Odd(), drawn(2)
    odd.initialize()
    odd.hybridize()
    x.attach_grad()
    with autograd.record():
        y, rest, total = odd(x, [x, x * 2 if has_factor else None])
    autograd.backward([y, *rest, total])
    show("odd", y, rest, total, x.grad)

for store, on_store in (("local", True), ("device", False), (None, None)):
    net = network(TWO)
    options = {"learning_rate": 0.1, "momentum": 0.9, "wd": 0.1}
    trainer = gluon.Trainer(net.collect_params(), "sgd", options, store, update_on_kvstore=on_store)
    for _ in range(2):
        differentiate(net, *gluon.utils.split_and_load(drawn(5, 1, 3, 3), TWO, even_split=False))
        trainer.step(5)
        trainer.save_states(f"{prefix}.states")
        trainer.load_states(f"{prefix}.states")
    show("trainer", store, values(net))

for name in sorted(set(mx.optimizer.Optimizer.opt_registry) - {"sgld", "groupadagrad"}):
    layer = nn.Dense(2, in_units=2)
    layer.initialize(Drawn())
    trainer = gluon.Trainer(layer.collect_params(), name, {"wd": 0.1, "clip_gradient": 0.8})
    for _ in range(2):
        differentiate(layer, drawn(2, 2))
        trainer.step(2)
    show("optimizer", name, values(layer))

arrays = [drawn(2), drawn(2, 2).as_in_context(TWO[1])]
show("clipped", gluon.utils.clip_global_norm(arrays, 0.5), arrays)
show("split", gluon.utils.split_data(drawn(2, 5), 2, batch_axis=1, even_split=False))

for initializer in (mx.init.Bilinear(), mx.init.Constant(nd.array([1, 2])), mx.init.Orthogonal()):
    np.random.seed(0)
    weight = gluon.Parameter("weight", shape=(1, 1, 2, 2), init=initializer)
    weight.initialize()
    show("initializer", weight.data().shape if "scale" in vars(initializer) else weight.data())


def in_a_thread():
    with mx.cpu(3), mx.AttrScope(ctx_group="other"):
        block = network()
        block.hybridize()
        show("thread", autograd.is_recording(), block(images.as_in_context(mx.cpu(3))))


with autograd.record():
    thread = threading.Thread(target=in_a_thread)
    thread.start()
    thread.join()

net = network()
net(images)
fast = network()
fast.hybridize()
fast(images)
show_errors(
    """
    net(drawn(1, 2, 3, 3)).asnumpy()
    fast(drawn(1, 2, 3, 3)).asnumpy()
    fast(images.astype("float64")).asnumpy()
    fresh = network(); fresh.hybridize(); fresh(drawn(2, 2))
    net(images).backward()
    """,
    **globals(),
)
scratch.cleanup()
