# The job that job.cc describes.
library(moxie)

store <- mx.kv.create("dist_sync")
arrays <- mx.nd.load("data.params")
store$set.compression("bf16")

mx.set.seed(7)
model <- mx.model.FeedForward.create(
  mx.symbol.load("net-symbol.json"),
  store$shard(mx.io.arrayiter(arrays$data, arrays$label, batch.size = 8)),
  num.round = 2,
  initializer = mx.init.Xavier(),
  learning.rate = 0.0625,
  momentum = 0.875,
  kvstore = store,
  verbose = FALSE
)
mx.model.save(model, paste0("module", store$rank), 0)

net <- mx.nn.Dense(3)
mx.nn.initialize(net, mx.init.Xavier())
trainer <- mx.nn.trainer(net, kvstore = store)
mx.autograd.backward(mx.autograd.record(net(mx.nd.slice(arrays$data, 0, store$rank + 1))))
trainer$step(3)
mx.nn.export(net, paste0("layers", store$rank), 0)

shards <- mx.kv.create("dist_async")
value <- mx.nd.ones(1)
shards$init(0, value)
shards$set.optimizer(mx.opt.create("sgd", learning.rate = 0.25))
shards$push(0, value)
shards$barrier()
cat(paste0("value ", as.array(shards$pull(0, value)), "\n"))
