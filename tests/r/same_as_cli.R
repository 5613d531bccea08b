# Trains the network that `moxie train` left in cli-symbol.json, with that program's defaults.
library(moxie)

iter <- mx.io.MNISTIter(
  image = "train-images-idx3-ubyte.gz",
  label = "train-labels-idx1-ubyte.gz",
  batch.size = 300,
  shuffle = FALSE
)
x <- mx.io.extract(iter, "data")
y <- mx.io.extract(iter, "label")
mx.set.seed(7)
model <- mx.model.FeedForward.create(
  mx.symbol.load("cli-symbol.json"),
  x,
  y,
  num.round = 2,
  array.batch.size = 32,
  initializer = mx.init.Xavier(),
  optimizer = "adam"
)
mx.model.save(model, "r", 2)
