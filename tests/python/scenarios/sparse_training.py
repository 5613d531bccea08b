"""Training with sparse data, gradients and weights."""

import tempfile
from pathlib import Path

import mxnet as mx
from mxnet import autograd, gluon, nd, sym
from report import Drawn, drawn, random, show

WIDTH = 12


def rows(*indices):
    return nd.sparse.row_sparse_array((drawn(len(indices), 2), indices), shape=(4, 2))


for name, options in [
    ("sgd", {"wd": 0.1}),
    ("sgd", {"momentum": 0.9, "wd": 0.1}),
    ("sgd", {"momentum": 0.9, "wd": 0.1, "lazy_update": False}),
    ("adam", {"wd": 0.1}),
    ("adam", {"lazy_update": False}),
    ("adagrad", {}),
    ("ftrl", {}),
]:
    for stype in ("default", "row_sparse") if name in ("sgd", "adam") else ("row_sparse",):
        weight = drawn(4, 2).tostype(stype)
        update = mx.optimizer.get_updater(mx.optimizer.create(name, learning_rate=0.1, **options))
        for gradient in (rows(0, 2), rows(2, 3), rows(1)):
            update(0, gradient, weight)
        show(name, options, stype, weight)

store = mx.kv.create("local")
store.init("table", drawn(4, 2).tostype("row_sparse"))
store.set_optimizer(mx.optimizer.SGD(learning_rate=1))
store.push("table", [rows(0, 2), rows(2, 3)])
pulled = [nd.sparse.zeros("row_sparse", (4, 2)) for _ in range(2)]
store.row_sparse_pull("table", pulled, row_ids=[nd.array([3, 0, 3]), nd.array([1])])
show("pulled", pulled, [x.indices for x in pulled])


def factorization_machine():
    x = sym.var("data", stype="csr")
    w = sym.var("w_weight", shape=(WIDTH, 1), stype="row_sparse")
    v = sym.var("v_weight", shape=(WIDTH, 3), stype="row_sparse")
    own = sym.dot(sym.square(x), sym._internal._square_sum(v, axis=1, keepdims=True))
    pairs = sym.sum(sym.square(sym.dot(x, v)), axis=1, keepdims=True) - own
    return sym.LogisticRegressionOutput(sym.dot(x, w) + 0.5 * pairs, name="softmax")


def line(number):
    columns = sorted(random.permutation(WIDTH - 2)[:3])
    return f"{number % 2} " + " ".join(f"{i}:{random.uniform(-1, 1):.3f}" for i in columns)


with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "data.libsvm")
    path.write_text("\n".join(map(line, range(10))) + "\n")
    batches = mx.io.LibSVMIter(data_libsvm=str(path), data_shape=(WIDTH,), batch_size=4)
    show("described", batches.provide_data, batches.provide_label)
    for _ in range(2):
        for batch in batches:
            show("batch", batch.data[0].stype, batch.data, batch.label, batch.pad)
        batches.reset()

    module = mx.mod.Module(factorization_machine())
    module.bind(batches.provide_data, batches.provide_label)
    module.init_params(Drawn())
    module.init_optimizer(mx.kv.create("local"), "adam", {"learning_rate": 0.05, "wd": 0.01})
    for batch in batches:
        module.prepare(batch, lambda x: dict.fromkeys(["w_weight", "v_weight"], x.data[0].indices))
        module.forward_backward(batch)
        module.update()
        show("step", module.get_outputs())
    module.prepare(None, lambda _: dict.fromkeys(["w_weight", "v_weight"], nd.arange(WIDTH)))
    show("trained", module.get_params()[0])

executor = factorization_machine().simple_bind(mx.cpu(), data=(2, WIDTH))
show("arguments", {name: x.stype for name, x in executor.arg_dict.items()})
show("gradients", [executor.grad_dict[name].stype for name in ("w_weight", "v_weight")])

matrix = (drawn(5, 3) * (drawn(5, 3) > 0)).tostype("csr")
for batch in mx.io.NDArrayIter(matrix, nd.arange(5), 2, last_batch_handle="discard"):
    show("array batch", batch.data[0].stype, batch.data)

for hybridizes in (False, True):
    net = gluon.nn.HybridSequential()
    net.add(gluon.nn.Embedding(6, 2, sparse_grad=True), gluon.nn.Dense(1))
    net.initialize(Drawn())
    net.hybridize(hybridizes)
    trainer = gluon.Trainer(net.collect_params(), "sgd", {"momentum": 0.9, "wd": 0.1})
    for keys in ([[1, 4], [4, 4]], [[0, 1], [1, 0]]):
        with autograd.record():
            loss = net(nd.array(keys)) ** 2
        loss.backward()
        trainer.step(2)
        show("embedding", net[0].weight.grad().indices, net[0].weight.data())
