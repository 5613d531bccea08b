# The job that job.c describes.
library(moxie)

words <- commandArgs(trailingOnly = TRUE)
name <- words[2]
arrays <- mx.nd.load("data.params")

train_module <- function() {
  mx.set.seed(7)
  model <- mx.model.FeedForward.create(
    mx.symbol.load("net-symbol.json"),
    arrays$data,
    arrays$label,
    num.round = 2,
    array.batch.size = 32,
    initializer = mx.init.Xavier(),
    learning.rate = 0.0625,
    momentum = 0.875,
    verbose = FALSE
  )
  mx.model.save(model, paste0(name, "-module"), 2)
}

train_layers <- function() {
  mx.set.seed(7)
  net <- mx.nn.Sequential(
    mx.nn.Conv2D(4, 3, activation = "relu"),
    mx.nn.MaxPool2D(2),
    mx.nn.Flatten(),
    mx.nn.Dense(10)
  )
  mx.nn.initialize(net, mx.init.Xavier())
  loss <- mx.loss.SoftmaxCrossEntropyLoss()
  trainer <- mx.nn.trainer(net, "adam", learning.rate = 0.015625)
  for (row in rep(seq(0, 75, by = 25), times = 2)) {
    batch <- lapply(arrays, mx.nd.slice, row, row + 25)
    mx.autograd.backward(mx.autograd.record(loss(net(batch$data), batch$label)))
    trainer$step(25)
  }
  mx.nn.export(net, paste0(name, "-layers"), 2)
}

if (words[1] == "train") {
  train_module()
  train_layers()
} else {
  predict_with <- function(prefix) mx.nd.array(predict(mx.model.load(prefix, 2), arrays$data))
  mx.nd.save(sapply(words[-(1:2)], predict_with, simplify = FALSE), paste0(name, "-outputs.params"))
}
