# A regression with your own loss, metric and iterator, and with early stopping.
# Usage: Rscript custom.R
library(moxie)
set.seed(1)

# Makes new examples for each batch.
Generator <- setRefClass(
  "Generator",
  contains = "Rcpp_MXArrayDataIter",
  fields = list(left = "numeric", x = "matrix"),
  methods = list(
    reset = function() left <<- 10,
    iter.next = function() {
      x <<- matrix(rnorm(2 * 32), 2)
      left <<- left - 1
      left >= 0
    },
    value = function() list(data = mx.nd.array(x), label = mx.nd.array(3 * x[1, ] - x[2, ]))
  )
)

line <- mx.symbol.FullyConnected(mx.symbol.Variable("data"), num.hidden = 1, name = "line")
error <- mx.symbol.Reshape(line, shape = 0) - mx.symbol.Variable("label")
loss <- mx.symbol.MakeLoss(log(cosh(error)))
# The network's output is now its loss.
mean_loss <- mx.metric.custom("loss", function(label, pred) mean(pred))

model <- mx.model.FeedForward.create(
  loss,
  Generator$new(),
  num.round = 100,
  learning.rate = 0.3,
  eval.data = Generator$new(),
  eval.metric = mean_loss,
  epoch.end.callback = mx.callback.early.stop(eval.metric = 1e-6),
  verbose = FALSE
)
cat("weights", round(as.array(model$arg.params$line_weight), 2), "\n")
cat("rounds", nrow(mx.model.history(model)), "\n")
