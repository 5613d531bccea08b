"""Trains the checkpoint `net` with MXNet's Python package, on batches of 16 rows in all."""

import os
import sys

import mxnet as mx
import numpy as np

kind = sys.argv[1]
store = mx.kv.create(kind)
rank, workers = store.rank, store.num_workers
data, labels = (np.load(f"{name}.npy")[rank::workers] for name in ("data", "labels"))
symbol, arguments, _ = mx.model.load_checkpoint("net", 0)
batches = mx.io.NDArrayIter(data, labels, 16 // workers)
options = {"learning_rate": 0.05, "momentum": 0.9}


def fit(kvstore):
    module = mx.mod.Module(symbol)
    module.fit(
        batches, kvstore=kvstore, optimizer_params=options, arg_params=arguments, num_epoch=2
    )
    return module


if workers > 1:
    try:
        fit(kind)
    except mx.MXNetError as error:
        print(error)
    for dtype in ("float16", "float64", "int32"):
        parts = [mx.nd.full(3, rank + 1, mx.cpu(i), dtype) for i in range(2)]
        store.init(dtype, parts[0])
        store.pushpull(dtype, parts)
        np.testing.assert_equal(parts[1].asnumpy(), workers * (workers + 1))
    table = mx.nd.sparse.zeros("row_sparse", (workers + 1, 1))
    store.init("table", table)
    store.push("table", mx.nd.sparse.row_sparse_array(([[rank + 1]], [rank]), shape=table.shape))
    store.row_sparse_pull("table", table, row_ids=mx.nd.array([1, workers]))
    assert (table.indices.asnumpy().tolist(), table.data.asnumpy().tolist()) == (
        [1, workers],
        [[2], [0]],
    )
    store = mx.kv.create(kind)

os.environ["MXNET_UPDATE_ON_KVSTORE"] = "0"
module = fit(store)
module.save_params(f"module-{rank}-of-{workers}.params")

net = mx.gluon.SymbolBlock(symbol.get_internals()["scores_output"], mx.sym.var("data"))
net.collect_params().load_dict(arguments)
trainer = mx.gluon.Trainer(net.collect_params(), "sgd", options, kvstore=kind)
batches.reset()
for batch in batches:
    with mx.autograd.record():
        loss = mx.gluon.loss.SoftmaxCrossEntropyLoss()(net(batch.data[0]), batch.label[0])
    loss.backward()
    trainer.step(16)
net.collect_params().save(f"gluon-{rank}-of-{workers}.params")
