label <- function(shape) mx.symbol.Reshape(mx.symbol.Variable("label"), shape = shape)

by_hand <- function(model, x) {
  crossprod(as.array(model$arg.params$fc_weight), x) + as.array(model$arg.params$fc_bias)
}

test_that("a head's label may be reshaped on its way there", {
  x <- blobs()$x
  model <- train(mx.symbol.LinearRegressionOutput(linear(), label(c(1, -1))))
  expect_close(scores(model), by_hand(model, x))

  # Three steps of two classes for each example, and a last batch that is padded.
  steps <- mx.symbol.Reshape(linear(6), shape = c(2, -1))
  model <- train(mx.symbol.SoftmaxOutput(steps, label(-1)), y = matrix(0:1, 3, 60))
  expected <- proportions(exp(matrix(by_hand(model, x), 2)), 2)
  expect_close(scores(model, array.batch.size = 25), expected)
  expect_close(predict(model, mx.io.arrayiter(x, numeric(60), 25)), expected)
})

test_that("a loss that computes with a reshaped label gets zeros, or the iterator's", {
  data <- blobs()
  model <- train(mx.symbol.MakeLoss(abs(linear() - label(c(1, -1)))))
  expect_close(scores(model), abs(by_hand(model, data$x)))
  losses <- predict(model, mx.io.arrayiter(data$x, data$y, 25))
  expect_close(losses, abs(by_hand(model, data$x) - data$y))
})

test_that("a recurrent network predicts without labels", {
  set.seed(1)
  x <- array(rnorm(24), c(1, 3, 8))
  net <- rnn.graph(
    1,
    NULL,
    NULL,
    4,
    1,
    loss_output = "linear",
    config = "one-to-one",
    cell_type = "lstm"
  )
  labelled <- mx.io.arrayiter(x, x[1, , ], 8)
  model <- mx.model.buckets(net, labelled, initializer = mx.init.uniform(1), verbose = FALSE)
  exec <- mx.simple.bind(net, data = dim(x), label = c(3, 8))
  mx.exec.update.arg.arrays(exec, c(model$arg.params, list(data = x)), match.name = TRUE)
  mx.exec.forward(exec, is.train = FALSE)
  expected <- as.array(exec$outputs$loss_output)
  bare <- mx.io.arrayiter(x, batch.size = 8)
  expect_close(predict(model, x, array.batch.size = 3), expected)
  expect_close(mx.infer.rnn(bare, model), expected)
  expect_close(mx.infer.rnn.one(bare, net, model$arg.params, NULL)$loss_output, expected)
})

test_that("the input may have any name", {
  net <- mx.apply(mx.symbol.LinearRegressionOutput(linear()), data = mx.symbol.Variable("x"))
  model <- train(net, input.names = "x")
  expect_close(scores(model), by_hand(model, blobs()$x))
})
