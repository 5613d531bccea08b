test_that("symbols have MXNet's names and members", {
  data <- mx.symbol.Variable("data")
  net <- mx.symbol.BatchNorm(data = linear(3), name = "bn")
  expect_identical(arguments(net), c("data", "fc_weight", "fc_bias", "bn_gamma", "bn_beta"))
  expect_identical(net$auxiliary.states, c("bn_moving_mean", "bn_moving_var"))
  expect_match(outputs(mx.symbol.Activation(data, act.type = "relu")), "^activation\\d+_output$")
  inner <- net$get.internals()
  expect_identical(inner$get.output(which(inner$outputs == "fc_output"))$outputs, "fc_output")
  expect_identical(net$get.children()[[1]]$outputs, "fc_output")
  expect_identical(mx.symbol.load.json(net$as.json())$as.json(), net$as.json())
  expect_identical(outputs(mx.symbol.Group(c(data, net))), c("data", "bn_output"))
  expect_identical(arguments(mx.apply(net, data = mx.symbol.Variable("x")))[1], "x")
  expect_identical(
    arguments(mx.symbol.FullyConnected(data, bias = mx.symbol.Variable("b"), num_hidden = 1))[3],
    "b"
  )
  data$attributes <- list(note = "a \"b\"")
  expect_identical(data$attributes$note, "a \"b\"")
  expect_error(net[[2]], "from 1 to 1")
  expect_error(mx.symbol.Activation(data, "relu"), "a name for every option")
  expect_error(mx.symbol.exp(data = 1), "a symbol as input")
})

test_that("shapes are inferred in R's order", {
  data <- mx.symbol.Variable("data")
  conv <- mx.symbol.Convolution(data, kernel = c(5, 3), num_filter = 2, name = "c")
  shapes <- mx.symbol.infer.shape(conv, data = c(10, 8, 1, 4))
  expect_equal(shapes$arg.shapes$c_weight, c(5, 3, 1, 2))
  expect_equal(shapes$out.shapes, list(c_output = c(6, 6, 2, 4)))
  expect_null(mx.symbol.infer.shape(conv, c_bias = 2))
  both <- mx.symbol.concat(list(data, data), num.args = 2, dim = 1)
  expect_equal(mx.symbol.infer.shape(both, data = c(3, 5))$out.shapes[[1]], c(6, 5))
})

test_that("a symbol can be drawn and summarized", {
  expect_match(graph.viz(classifier(), c(4, 1), "LR", "dot"), "digraph.*LR.*FullyConnected")
  expect_output(print(summary(classifier(), c(4, 1))), "fc .* 10")
})

test_that("a hand-written loop takes the steps of SGD", {
  x <- matrix(1:6, 2)
  y <- c(5, 11, 16)
  w <- matrix(c(1.1, 1.8), 2)
  loss <- mx.symbol.LinearRegressionOutput(linear(), name = "loss")
  exec <- mx.simple.bind(loss, mx.cpu(), "write", fixed.param = "fc_bias", data = 2:3)
  given <- list(data = mx.nd.array(x), loss_label = mx.nd.array(y), fc_weight = mx.nd.array(w))
  mx.exec.update.arg.arrays(exec, given, match.name = TRUE)
  optimizer <- mx.opt.create(
    "sgd",
    learning.rate = 0.01,
    momentum = 0.5,
    wd = 0.1,
    clip_gradient = NULL
  )
  update <- mx.opt.get.updater(optimizer, exec$ref.arg.arrays, ctx = mx.cpu())
  live <- exec$ref.outputs$loss_output
  copy <- exec$arg.arrays$fc_weight
  velocity <- 0
  for (step in 1:3) {
    mx.exec.forward(exec)
    expect_close(live, t(w) %*% x)
    mx.exec.backward(exec)
    mx.exec.update.arg.arrays(
      exec,
      update(exec$ref.arg.arrays, exec$ref.grad.arrays),
      skip.null = TRUE
    )
    velocity <- 0.5 * velocity - 0.01 * (x %*% (t(x) %*% w - y) + 0.1 * w)
    w <- w + velocity
  }
  expect_close(exec$arg.arrays$fc_weight, w)
  expect_close(copy, matrix(c(1.1, 1.8), 2))
  expect_error(
    mx.exec.update.arg.arrays(exec, list(data = mx.nd.ones(3:2)), TRUE),
    "dimensions 2, 3"
  )
  expect_error(mx.exec.update.arg.arrays(exec, list(date = 1), TRUE), "found \"date\"")
})

test_that("binding pairs arrays by position, and takes head gradients", {
  net <- 2 * mx.symbol.Variable("a")^2 - mx.symbol.Variable("b")
  arrays <- list(x = mx.nd.array(1:2), y = mx.nd.ones(2))
  exec <- moxie:::mx.symbol.bind(net, mx.cpu(), arrays, NULL, c("write", "null"))
  mx.exec.forward(exec, is.train = TRUE)
  mx.exec.backward(exec, mx.nd.array(c(1, 10)))
  expect_close(exec$outputs[[1]], c(1, 7))
  expect_close(exec$grad.arrays$a, c(4, 80))
  expect_null(exec$grad.arrays$b)
})

test_that("older scripts join symbols from one list, and draw JSON", {
  parts <- c(lapply(c("a", "b"), mx.symbol.Variable), num.args = 2, name = "both")
  net <- mx.varg.symbol.Concat(parts)
  shapes <- mx.symbol.infer.shape(net, a = c(2, 5), b = c(3, 5))
  expect_equal(shapes$out.shapes, list(both_output = c(5, 5)))
  expect_equal(graph.viz(net$as.json(), type = "dot"), graph.viz(net, type = "dot"))
})
