values <- function(arrays) lapply(arrays, as.array)

expect_close <- function(found, expected) {
  if (is.mx.ndarray(found)) {
    found <- as.array(found)
  }
  expect_equal(found, expected, tolerance = 1e-5)
}

# Two well separated classes, with an example in each column.
blobs <- function(count = 60) {
  set.seed(1)
  y <- rep(0:1, length.out = count)
  list(x = matrix(rnorm(4 * count), 4) + rep(4 * y - 2, each = 4), y = y)
}

linear <- function(outputs = 1) {
  mx.symbol.FullyConnected(mx.symbol.Variable("data"), num.hidden = outputs, name = "fc")
}

classifier <- function() mx.symbol.SoftmaxOutput(linear(2), name = "softmax")

train <- function(
  symbol = classifier(),
  X = blobs()$x,
  y = blobs()$y,
  num.round = 3,
  ...,
  verbose = FALSE
) {
  mx.model.FeedForward.create(
    symbol,
    X,
    y,
    num.round = num.round,
    array.batch.size = 20,
    array.layout = "colmajor",
    verbose = verbose,
    ...
  )
}

scores <- function(model, x = blobs()$x, ...) predict(model, x, array.layout = "colmajor", ...)

live_handles <- function() {
  gc()
  gc()
  mx.memory()[["handles"]]
}
