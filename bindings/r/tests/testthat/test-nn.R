test_that("autograd differentiates what is recorded", {
  x <- mx.autograd.attach.grad(mx.nd.array(1:3))
  y <- mx.autograd.record(sum(x^2 * mx.autograd.pause(x + 1)))
  mx.autograd.backward(y)
  expect_close(mx.autograd.grad(x), 2 * 1:3 * 2:4)
  expect_error(mx.autograd.record(stop("left")), "left")
  expect_error(mx.autograd.backward(x * 2), class = "moxie_error")
})

test_that("layers train, plain or compiled, and export a model", {
  data <- blobs()
  run <- function(is_compiled) {
    set.seed(1)
    net <- mx.nn.Sequential(mx.nn.Dense(5, "relu"), out = mx.nn.Dense(units = 2))
    net |> mx.nn.initialize(mx.init.Xavier()) |> mx.nn.hybridize(is_compiled)
    trainer <- mx.nn.trainer(net, "sgd", learning.rate = 0.2)
    loss <- mx.loss.SoftmaxCrossEntropyLoss()
    for (step in 1:20) {
      mx.autograd.backward(mx.autograd.record(loss(net(data$x), data$y)))
      trainer$step(60)
    }
    net
  }
  net <- run(FALSE)
  found <- as.array(net(data$x))
  expect_equal(max.col(t(found)) - 1, data$y)
  expect_close(run(TRUE)(data$x), found)
  expect_output(print(net), "out.weight <parameter 5 x 2>")

  path <- tempfile()
  mx.nn.export(net, path)
  model <- mx.model.load(path, 0)
  expect_close(scores(model), found)
  expect_close(
    mx.nn.load(mx.nn.from.symbol(model$symbol), paste0(path, "-0000.params"))(data$x),
    found
  )
  mx.nn.save(net, path)
  expect_close(
    mx.nn.load(mx.nn.Sequential(mx.nn.Dense(5, "relu"), out = mx.nn.Dense(2)), path)(data$x),
    found
  )
})

test_that("a custom layer has parameters and children, and is collected with them", {
  scaled <- function() {
    dense <- mx.nn.Dense(1, use.bias = FALSE)
    forward <- function(x, gain) mx.nd.broadcast.mul(dense(x), gain) + 1
    layer <- mx.nn.custom(
      forward,
      list(gain = mx.nn.parameter(c(1, 1), init = "ones")),
      list(dense = dense)
    )
    layer
  }
  before <- live_handles()
  local(
    for (is_compiled in c(FALSE, TRUE)) {
      net <- mx.nn.Sequential(scaled())
      gc()
      mx.nn.initialize(net, function(name, shape, ...) mx.nd.ones(shape) * 2)
      mx.nn.hybridize(net, is_compiled)
      gain <- mx.nn.parameters(net)[["0.gain"]]
      gain$value <- matrix(3)
      y <- mx.autograd.record(net(matrix(1:2)))
      mx.autograd.backward(y)
      expect_close(y, matrix(19))
      expect_close(gain$grad, matrix(6))
      gain$lr.mult <- 0.5
      mx.nn.trainer(net, learning.rate = 1)$step(2)
      expect_close(gain$value, matrix(1.5))
    }
  )
  expect_identical(live_handles(), before)
})

test_that("every constructor names a layer of the library", {
  for (name in grep("^mx\\.(nn|loss)\\.[A-Z]", getNamespaceExports("moxie"), value = TRUE)) {
    kind <- sub("mx\\.\\w+\\.", "", name)
    options <- switch(
      sub("\\d.*|Cell", "", kind),
      Conv = ,
      Embedding = list(2, 3),
      Dense = ,
      RNN = ,
      LSTM = ,
      GRU = list(2),
      Dropout = ,
      LeakyReLU = list(0.5),
      Activation = list("relu"),
      list()
    )
    expect_s3_class(do.call(name, options), "MXLayer")
  }
})
