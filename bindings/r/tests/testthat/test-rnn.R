# Sequences of the words 1 and 2, whose class is their first word.
sentences <- function(steps, count) {
  data <- matrix(sample(1:2, steps * count, replace = TRUE), steps)
  list(data = data, label = data[1, ] - 1)
}

learn <- function(symbol, iter, ...) {
  mx.model.buckets(
    symbol,
    iter,
    iter,
    initializer = mx.init.uniform(0.3),
    optimizer = "adam",
    learning.rate = 0.05,
    verbose = FALSE,
    ...
  )
}

test_that("one symbol, or one for each bucket, learns from sequences of several lengths", {
  set.seed(1)
  buckets <- list("2" = sentences(2, 30), "4" = sentences(4, 25))
  settings <- list(
    num_rnn_layer = 1,
    input_size = 3,
    num_embed = 4,
    num_hidden = 8,
    num_decode = 2,
    loss_output = "softmax",
    config = "seq-to-one",
    masking = TRUE
  )
  unrolled <- function(steps) {
    do.call(rnn.graph.unroll, c(settings, seq_len = steps, cell_type = "gru"))
  }
  for (network in list(
    do.call(rnn.graph, c(settings, cell_type = "lstm")),
    lapply(c("2" = 2, "4" = 4), unrolled)
  )) {
    model <- learn(
      network,
      mx.io.bucket.iter(buckets, 10, shuffle = TRUE),
      metric = mx.metric.accuracy,
      num.round = 12
    )
    expect_equal(mx.model.history(model)$validation[12], 1)
    classes <- max.col(t(mx.infer.rnn(mx.io.bucket.iter(buckets, 7), model))) - 1
    expect_equal(classes, c(buckets[[1]]$label, buckets[[2]]$label))
  }
})

test_that("a language model reports its perplexity", {
  set.seed(1)
  words <- replicate(20, (sample(3, 1) + 0:4) %% 3)
  iter <- mx.io.bucket.iter(list("4" = list(data = words[1:4, ], label = words[2:5, ])), 10, -1)
  net <- rnn.graph(1, 3, 4, 8, 3, loss_output = "softmax", config = "one-to-one", cell_type = "gru")
  model <- learn(net, iter, metric = mx.metric.Perplexity, num.round = 20)
  expect_lt(mx.model.history(model)$train[20], 1.1)
  expect_equal(max.col(t(mx.infer.rnn(iter, model))) - 1, c(words[2:5, ]))
})

test_that("inference step by step equals that on the whole series", {
  set.seed(1)
  x <- array(rnorm(24), c(1, 3, 8))
  settings <- list(
    num_rnn_layer = 2,
    num_hidden = 4,
    num_decode = 1,
    loss_output = "linear",
    config = "one-to-one",
    cell_type = "lstm",
    output_last_state = TRUE
  )
  whole <- mx.io.arrayiter(x, x[1, , ], 8)
  at <- function(step) mx.io.arrayiter(x[, step, 1, drop = FALSE], matrix(0), 1)

  model <- learn(do.call(rnn.graph, settings), whole, metric = mx.metric.mse)
  inner <- internals(model$symbol)
  net <- mx.symbol.Group(model$symbol, inner[["RNN_state_output"]], inner[["RNN_statecell_output"]])
  first <- mx.infer.rnn.one(at(1), net, model$arg.params, model$aux.params)
  states <- list(rnn.state = first[[2]], rnn.state.cell = first[[3]])
  second <- mx.infer.rnn.one(at(2), net, model$arg.params, model$aux.params, states)
  expect_close(
    c(as.array(first$loss_output), as.array(second$loss_output)),
    mx.infer.rnn(whole, model)[1:2]
  )

  model <- learn(do.call(rnn.graph.unroll, c(settings, seq_len = 3)), whole, metric = mx.metric.mse)
  net <- do.call(rnn.graph.unroll, c(settings, seq_len = 1))
  first <- mx.infer.rnn.one.unroll(at(1), net, 4, model$arg.params, model$aux.params)
  second <- mx.infer.rnn.one.unroll(at(2), net, 4, model$arg.params, model$aux.params, first[-1])
  expect_close(c(as.array(first[[1]]), as.array(second[[1]])), mx.infer.rnn(whole, model)[1:2])
})
