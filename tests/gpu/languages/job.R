# The job that job.cc describes.
library(moxie)

ctx <- if (Sys.getenv("DEVICE") == "gpu") mx.gpu() else mx.cpu()
arrays <- mx.nd.load("data.params")

model <- mx.model.FeedForward.create(
  mx.symbol.load("net-symbol.json"),
  mx.io.arrayiter(arrays$data, arrays$label, batch.size = 8),
  ctx = ctx,
  num.round = 1,
  initializer = mx.init.uniform(0),
  learning.rate = 0.01,
  verbose = FALSE
)
mx.model.save(model, "module", 0)

net <- mx.nn.initialize(mx.nn.Dense(3), mx.init.uniform(0), ctx = ctx)
trainer <- mx.nn.trainer(net)
rows <- mx.nd.copyto(arrays$data, ctx)
mx.autograd.backward(mx.autograd.record(net(rows)))
trainer$step(3)
mx.nn.export(net, "layers", 0)
