# An LSTM learns to continue sine waves.
# Usage: Rscript series.R
library(moxie)
set.seed(1)

steps <- 20
waves <- sapply(runif(96, 0, 2 * pi), function(phase) sin(phase + 0:steps / 2))
batches <- function(chosen) {
  x <- array(waves[1:steps, chosen], c(1, steps, length(chosen)))
  mx.io.arrayiter(x, waves[-1, chosen], batch.size = 16)
}

net <- rnn.graph(
  num_rnn_layer = 1,
  num_hidden = 16,
  num_decode = 1,
  loss_output = "linear",
  config = "one-to-one",
  cell_type = "lstm"
)
model <- mx.model.buckets(
  net,
  batches(1:80),
  num.round = 30,
  initializer = mx.init.uniform(0.2),
  optimizer = mx.opt.create("adam", learning.rate = 0.02, rescale.grad = 1 / 16),
  verbose = FALSE
)

forecast <- matrix(mx.infer.rnn(batches(81:96), model), steps)
cat("error of the last step", mean(abs(forecast[steps, ] - waves[steps + 1, 81:96])), "\n")
