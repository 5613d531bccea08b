test_that("a classifier reports its rounds, and predicts in either layout", {
  data <- blobs()
  logger <- mx.metric.logger$new()
  said <- capture_messages(expect_warning(
    model <- mx.mlp(
      t(data$x),
      data$y,
      hidden_node = c(5, 3),
      out_node = 2,
      dropout = 0.1,
      num.round = 8,
      array.batch.size = 16,
      learning.rate = 0.3,
      momentum = 0.9,
      initializer = mx.init.Xavier(),
      eval.metric = mx.metric.accuracy,
      eval.data = list(data = t(data$x), label = data$y),
      epoch.end.callback = mx.callback.log.train.metric(1, logger)
    ),
    "rowmajor"
  ))
  expect_identical(
    said[c(1, 17)],
    c("Start training with 1 devices\n", "[8] Validation-accuracy=1\n")
  )
  expect_identical(list(logger$train, logger$eval), unname(as.list(mx.model.history(model)[3:4])))
  expect_warning(by_row <- predict(model, t(data$x), array.batch.size = 7), "rowmajor")
  expect_warning(by_column <- predict(model, data$x), "colmajor")
  expect_equal(max.col(t(by_row)) - 1, data$y)
  expect_close(by_row, by_column)
  expect_error(predict(model, diag(4)), "both fit")
  expect_error(predict(model, diag(5)), "neither fits")
})

test_that("a step scales by the batch, and decays biases too", {
  start <- list(fc_weight = mx.nd.array(matrix(2)), fc_bias = mx.nd.array(1))
  net <- mx.symbol.LinearRegressionOutput(linear())
  step <- function(...) {
    unlist(values(train(net, t(1:2), c(0, 0), 1, arg.params = start, ...)$arg.params))
  }
  # The errors are 3 and 5.
  expect_close(step(learning.rate = 0.1, wd = 0.5), c(fc_weight = 1.25, fc_bias = 0.55))
  expect_close(
    step(optimizer = mx.opt.create("sgd"), fixed.param = "fc_bias"),
    c(fc_weight = 1.87, fc_bias = 1)
  )
  expect_close(step(ctx = list(mx.cpu(0), mx.cpu(1))), step())
  expect_error(step(learning.rat3 = 1), "learning_rat3")
})

test_that("each optimizer has R's defaults", {
  first_step <- function(name) {
    weights <- list(mx.nd.zeros(1))
    -as.array(mx.opt.get.updater(mx.opt.create(name), weights)(weights, list(mx.nd.array(2)))[[1]])
  }
  expected <- c(
    sgd = 0.02,
    nag = 0.02,
    adam = 0.001,
    adagrad = 0.05,
    rmsprop = 0.004 / sqrt(0.2 - 0.01 + 1e-4),
    adadelta = 2 * sqrt(1e-5 / (0.4 + 1e-5))
  )
  expect_close(sapply(names(expected), first_step), expected)
  expect_output(print(mx.opt.create("adadelta", eps = 0.5)), "epsilon = 0.5")
})

test_that("schedulers set the rate of each update", {
  rates <- function(scheduler) {
    weights <- list(mx.nd.zeros(1))
    update <- mx.opt.get.updater(
      mx.opt.create("sgd", learning.rate = 1, lr_scheduler = scheduler),
      weights
    )
    replicate(5, -as.array(update(weights, list(mx.nd.ones(1)))[[1]]))
  }
  expect_close(rates(mx.lr_scheduler.FactorScheduler(2, 0.5, 0.3, FALSE)), c(1, 1, 0.5, 0.5, 0.3))
  expect_close(
    rates(mx.lr_scheduler.MultiFactorScheduler(c(1, 4), 0.5, verbose = FALSE)),
    c(1, 0.5, 0.5, 0.5, 0.25)
  )
  expect_close(rates(function(state) state$lr <- 1 / state$num_update), 1 / 1:5)
  halting <- function(state) if (state$num_update > 3) state$lr <- 0
  expect_identical(
    values(train(lr_scheduler = halting)$arg.params),
    values(train(num.round = 1)$arg.params)
  )
})

test_that("initializers choose by name", {
  set.seed(1)
  shapes <- list(a_weight = c(200, 100), a_bias = 2, n_gamma = 2, data = 3)
  made <- values(mx.init.create(mx.init.Xavier("gaussian", "in", 2), shapes))
  expect_equal(sd(made$a_weight), 0.1, tolerance = 0.02)
  expect_identical(made[-1], list(a_bias = c(0, 0), n_gamma = c(1, 1)))
  expect_error(mx.init.normal(1)("data", 1, mx.cpu()), "data")
  own <- function(name, shape, ctx, allow.unknown = FALSE) {
    if (endsWith(name, "weight")) {
      mx.nd.ones(shape) * 3
    } else {
      mx.init.internal.default(name, shape, ctx, allow.unknown)
    }
  }
  expected <- list(fc_weight = matrix(3, 4, 2), fc_bias = c(0, 0))
  expect_identical(
    values(train(initializer = own, learning.rate = 0, num.round = 1)$arg.params),
    expected
  )
  expect_identical(
    values(
      moxie:::mx.model.init.params(
        classifier(),
        list(data = c(4, 8)),
        NULL,
        own,
        mx.cpu()
      )$arg.params
    ),
    expected
  )
})

test_that("metrics give the mean of their batches' values", {
  measure <- function(metric, label, pred) {
    metric$get(metric$update(mx.nd.array(label), mx.nd.array(pred), metric$init()))$value
  }
  y <- c(0, 1, 1)
  p <- c(0.2, 0.4, 0.9)
  expect_close(measure(mx.metric.accuracy, y, rbind(1 - p, p)), 2 / 3)
  expect_close(measure(mx.metric.top_k_accuracy, 0:1, matrix(1:6, 6, 2)), 0.5)
  expect_close(measure(mx.metric.Perplexity, c(0, 1, -1), rbind(1 - p, p)), 0.32^-0.5)
  expect_close(measure(mx.metric.mse, y, t(p)), mean((y - p)^2))
  expect_close(measure(mx.metric.rmse, y, t(p)), sqrt(mean((y - p)^2)))
  expect_close(measure(mx.metric.mae, y, t(p)), 0.3)
  expect_close(measure(mx.metric.rmsle, y, t(p)), sqrt(mean((log1p(y) - log1p(p))^2)))
  expect_close(measure(mx.metric.logloss, y, t(p)), -mean(log(c(0.8, 0.4, 0.9))))
  expect_close(measure(mx.metric.logistic_acc, y, t(p)), 2 / 3)

  own <- mx.metric.custom("mae", function(label, pred) {
    as.array(mx.nd.mean(mx.nd.abs(label - mx.nd.reshape(pred, shape = 0))))
  })
  history <- function(metric) {
    held_out <- list(data = blobs(20)$x, label = blobs(20)$y)
    mx.model.history(train(
      mx.symbol.LinearRegressionOutput(linear()),
      eval.metric = metric,
      eval.data = held_out
    ))
  }
  expect_close(history(own), history(mx.metric.mae))
})

test_that("the accuracy of a single output is that of its side of one half", {
  model <- train(mx.symbol.LogisticRegressionOutput(linear()), eval.metric = mx.metric.accuracy)
  expect_equal(mx.model.history(model)$train[3], 1)
})

test_that("a loss can be written with MakeLoss", {
  error <- mx.symbol.Reshape(linear(), shape = 0) - mx.symbol.Variable("label")
  own <- train(mx.symbol.MakeLoss(mx.symbol.square(error) / 2))
  builtin <- train(mx.symbol.LinearRegressionOutput(linear()))
  expect_close(values(own$arg.params), values(builtin$arg.params))
  own$symbol <- internals(own$symbol)[["fc_output"]]
  expect_close(scores(own), scores(builtin))
})

test_that("callbacks see the run, save it and stop it", {
  seen <- NULL
  note <- function(iteration, nbatch, env) seen <<- rbind(seen, c(iteration, nbatch))
  prefix <- tempfile()
  stopping <- function(iteration, nbatch, env, verbose) iteration < 4
  model <- train(
    begin.round = 3,
    num.round = 9,
    batch.end.callback = note,
    epoch.end.callback = list(mx.callback.save.checkpoint(prefix, 2), stopping)
  )
  expect_equal(seen, cbind(rep(3:4, each = 3), 1:3))
  expect_identical(scores(mx.model.load(prefix, 4)), scores(model))
  file <- paste0(prefix, ".onnx")
  mx.model.save.onnx(model, file, c(4, NA))
  expect_equal(scores(mx.model.load.onnx(file)), scores(model), tolerance = 1e-5)

  rounds <- function(...) {
    flipped <- list(data = blobs()$x, label = 1 - blobs()$y)
    nrow(mx.model.history(train(
      num.round = 9,
      eval.data = flipped,
      eval.metric = mx.metric.Perplexity,
      epoch.end.callback = mx.callback.early.stop(...)
    )))
  }
  expect_equal(
    c(rounds(bad.steps = 2), rounds(train.metric = 5), rounds(eval.metric = 1)),
    c(3, 1, 9)
  )
  said <- capture_messages(train(
    num.round = 1,
    eval.metric = mx.metric.accuracy,
    batch.end.callback = mx.callback.log.speedometer(20, 2)
  ))
  expect_match(said, "^Batch \\[2\\] Speed: .* samples/sec Train-accuracy=")
})

test_that("fine-tuning keeps the given parameters and draws the rest", {
  base <- train()
  features <- internals(base$symbol)[["fc_output"]]
  net <- mx.symbol.SoftmaxOutput(mx.symbol.FullyConnected(features, num_hidden = 2, name = "new"))
  given <- c(base$arg.params, list(old_weight = mx.nd.ones(1)))
  expect_error(train(net, arg.params = given), "old_weight")
  tuned <- train(net, arg.params = given, fixed.param = names(given), allow.extra.params = TRUE)
  expect_identical(values(tuned$arg.params)[1:2], values(base$arg.params))
  tuned$symbol <- features
  expected <- t(as.array(base$arg.params$fc_weight)) %*%
    blobs()$x +
    as.array(base$arg.params$fc_bias)
  expect_close(scores(tuned, allow.extra.params = TRUE), expected)
  expect_close(
    predict(tuned, mx.io.arrayiter(blobs()$x, blobs()$y), allow.extra.params = TRUE),
    expected
  )
  base$arg.params$fc_bias <- NULL
  expect_error(scores(base), "fc_bias")
})

test_that("bad data is refused by its row", {
  data <- blobs()
  expect_error(train(y = replace(data$y, 7, 2)), "classes from 0 to 1, found 2 in row 7")
  expect_error(train(y = replace(data$y, 8, NA)), "label: .* found NA in row 8")
  expect_error(train(X = replace(data$x, 10, NA)), "data: .* found NA in row 3")
  renamed <- mx.apply(classifier(), data = mx.symbol.Variable("x"))
  expect_error(train(renamed, y = data$y + 1, input.names = "x"), "found 2 in row 2")
  expect_error(train(y = NULL), "the labels")
})

test_that("a model prints, plots, and shows its progress", {
  before <- options(moxie.progress = TRUE)
  on.exit(options(before))
  said <- capture_messages(model <- train(eval.metric = mx.metric.accuracy, verbose = TRUE))
  expect_match(said, "[2] batch 3/3 |======", fixed = TRUE, all = FALSE)
  expect_output(print(model), "10 parameters.*Round 3: training accuracy 1")
  expect_output(print(summary(model)), "FullyConnected")
  grDevices::pdf(NULL)
  expect_identical(plot(model), mx.model.history(model))
  grDevices::dev.off()
})

test_that("a formula takes factors, and predicts in the response's terms", {
  set.seed(1)
  model <- mx.fit(Species ~ ., iris, num.round = 20, verbose = FALSE)
  expect_gt(mean(predict(model, iris) == iris$Species), 0.95)
  expect_identical(colnames(predict(model, iris[1, ], type = "prob")), levels(iris$Species))

  table <- data.frame(size = rnorm(200, 1000, 50), kind = c("a", "b"), is_new = runif(200) > 0.5)
  table$price <- 30 * table$size + 4000 * (table$kind == "b") + 1000 * table$is_new
  model <- mx.fit(
    price ~ log(size) + kind + is_new,
    table,
    eval.data = table[1:9, ],
    verbose = FALSE
  )
  expect_lt(sd(predict(model, table) - table$price), 0.05 * sd(table$price))
  expect_close(predict(model, table[2, 3:1]), predict(model, table)[2])
  expect_error(predict(model, transform(table, kind = "c")), "new level")
  table$kind[5] <- NA
  expect_error(mx.fit(price ~ ., table), "kind: .* found NA in row 5")
})

test_that("a square matrix of labels has its examples where the data has", {
  x <- matrix(c(1, 2, 3, 5, 7, 11), 2)
  y <- matrix(1:4, 2)
  weights <- function(x, y, layout) {
    mx.set.seed(1)
    net <- mx.symbol.LinearRegressionOutput(linear(2))
    model <- mx.model.FeedForward.create(
      net,
      x,
      y,
      num.round = 1,
      array.layout = layout,
      verbose = FALSE
    )
    values(model$arg.params)
  }
  expect_equal(weights(x, y, "rowmajor"), weights(t(x), t(y), "colmajor"))
})

test_that("mx.mlp drops out after its last hidden layer only, and takes a device", {
  data <- blobs()
  model <- mx.mlp(
    data$x,
    data$y,
    c(3, 3),
    2,
    dropout = 0.5,
    device = mx.cpu(),
    optimizer = mx.opt.adam(),
    num.round = 1,
    array.layout = "colmajor",
    verbose = FALSE
  )
  nodes <- grep("^(activation|dropout).*output$", outputs(internals(model$symbol)), value = TRUE)
  expect_equal(sub("\\d.*", "", nodes), c("activation", "activation", "dropout"))
})
