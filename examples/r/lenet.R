# Trains LeNet on MNIST or Fashion-MNIST, and saves it.
# Usage: Rscript lenet.R FOLDER PREFIX ROUNDS
# The folder has the four idx files, or train.csv and t10k.csv with a label and 784 pixels a row.
library(moxie)
words <- commandArgs(trailingOnly = TRUE)
rounds <- as.integer(words[3])

read_images <- function(part) {
  path <- function(ending) file.path(words[1], paste0(part, ending))
  if (file.exists(path(".csv"))) {
    table <- data.matrix(read.csv(path(".csv")))
    return(list(data = array(t(table[, -1]) / 256, c(28, 28, 1, nrow(table))), label = table[, 1]))
  }
  iter <- mx.io.MNISTIter(
    image = path("-images-idx3-ubyte.gz"),
    label = path("-labels-idx1-ubyte.gz"),
    batch.size = 50,
    shuffle = FALSE
  )
  list(data = mx.io.extract(iter, "data"), label = mx.io.extract(iter, "label"))
}

block <- function(input, filters) {
  input |>
    mx.symbol.Convolution(kernel = c(5, 5), num.filter = filters) |>
    mx.symbol.Activation(act.type = "relu") |>
    mx.symbol.Pooling(pool.type = "max", kernel = c(2, 2), stride = c(2, 2))
}

lenet <- mx.symbol.Variable("data") |>
  block(20) |>
  block(50) |>
  mx.symbol.FullyConnected(num.hidden = 500) |>
  mx.symbol.Activation(act.type = "relu", name = "features") |>
  mx.symbol.FullyConnected(num.hidden = 10) |>
  mx.symbol.SoftmaxOutput(name = "softmax")

train <- read_images("train")
test <- read_images("t10k")
mx.set.seed(0)
model <- mx.model.FeedForward.create(
  lenet,
  train$data,
  train$label,
  num.round = rounds,
  array.batch.size = 64,
  initializer = mx.init.Xavier(),
  optimizer = "adam",
  eval.metric = mx.metric.accuracy
)
mx.model.save(model, words[2], rounds)

classes <- max.col(t(predict(model, test$data))) - 1
cat("test accuracy", mean(classes == test$label), "\n")
