test_that("both kinds of seed repeat a run", {
  draw <- function(seeding) {
    seeding
    as.array(mx.runif(3))
  }
  expect_identical(draw(set.seed(1)), draw(set.seed(1)))
  expect_false(identical(draw(set.seed(1)), draw(set.seed(2))))
  expect_false(identical(draw(NULL), draw(NULL)))
  expect_identical(draw(mx.set.seed(1)), draw(c(mx.set.seed(1), runif(1))))
  expect_identical(draw(c(mx.set.seed(1), set.seed(3))), draw(set.seed(3)))
  expect_false(identical(
    draw(c(set.seed(3), mx.set.seed(1))),
    draw(c(set.seed(3), mx.set.seed(2)))
  ))

  data <- blobs()
  weights <- function(seed) {
    set.seed(seed)
    values(train(X = data$x, y = data$y)$arg.params)
  }
  expect_identical(weights(1), weights(1))
  expect_false(identical(weights(1), weights(2)))
})

test_that("mx.set.seed lasts in a session that has no seed of R's", {
  draws <- function() {
    suppressWarnings(rm(".Random.seed", envir = globalenv()))
    mx.set.seed(1)
    replicate(3, as.array(mx.runif(1)))
  }
  expect_identical(draws(), draws())
})

test_that("arithmetic and mx.set.seed leave R's generator alone", {
  set.seed(1)
  before <- .Random.seed
  mx.nd.ones(2) + 1
  mx.set.seed(1)
  draws <- as.array(mx.rnorm(10000, 3, 2))
  expect_identical(.Random.seed, before)
  expect_equal(c(mean(draws), sd(draws)), c(3, 2), tolerance = 0.03)
})

test_that("arrays, symbols and models survive serialization", {
  again <- function(x, ...) unserialize(serialize(x, NULL, ...))
  x <- mx.nd.array(1:3, dtype = "int32")
  copy <- again(again(x))
  expect_identical(list(as.array(copy), mx.nd.dtype(copy)), list(c(1, 2, 3), "int32"))
  mx.nd.negative(copy, out = copy)
  expect_identical(as.array(again(copy)), -as.array(x))
  model <- train()
  expect_identical(scores(again(model)), scores(model))
  expect_identical(scores(mx.unserialize(again(mx.serialize(model)))), scores(model))
  expect_error(as.array(again(x, version = 2)), "did not survive saving")
  expect_error(again(mx.io.arrayiter(1:4))$reset(), "did not survive saving")
})

test_that("forked workers train and return models", {
  job <- function(seed) {
    data <- blobs()
    set.seed(seed)
    train(X = data$x, y = data$y)
  }
  here <- lapply(1:2, job)
  expect_identical(lapply(parallel::mclapply(1:2, job, mc.cores = 2), scores), lapply(here, scores))
})

test_that("memory is bounded without a manual collection", {
  peak <- 0
  for (i in 1:1000) {
    x <- mx.nd.zeros(2^18)
    peak <- max(peak, mx.memory()[["bytes"]])
  }
  expect_lt(peak, 2^29)
})

test_that("memory does not grow over the rounds of a convolutional network", {
  net <- mx.symbol.Convolution(mx.symbol.Variable("data"), kernel = c(3, 3), num_filter = 4)
  net <- mx.symbol.SoftmaxOutput(mx.symbol.FullyConnected(net, num_hidden = 2))
  bytes <- NULL
  note <- function(...) bytes <<- c(bytes, mx.memory()[["bytes"]])
  train(net, array(0.5, c(16, 16, 3, 40)), rep(0:1, 20), 150, epoch.end.callback = note)
  expect_lte(bytes[150], bytes[2])
})

test_that("a condition in any callback comes back as it is, and leaks nothing", {
  raise <- function(...) stop(errorCondition("mine", class = "my_error", detail = 7))
  broken <- setRefClass(
    "Broken",
    fields = list(raise = "function"),
    contains = "Rcpp_MXArrayDataIter",
    where = globalenv(),
    methods = list(reset = function() NULL, iter.next = function() raise())
  )
  jobs <- list(
    \() train(eval.metric = mx.metric.custom("m", raise)),
    \() train(initializer = raise),
    \() train(batch.end.callback = raise),
    \() train(epoch.end.callback = raise),
    \() train(epoch.end.callback = \(...) train(batch.end.callback = raise)),
    \() train(lr_scheduler = \(state) if (state$num_update > 1) raise()),
    \() train(X = broken$new(raise = raise)),
    \() mx.nn.Sequential(mx.nn.custom(raise))(1)
  )
  before <- live_handles()
  for (job in jobs) {
    expect_identical(tryCatch(job(), my_error = \(error) error$detail), 7)
  }
  expect_identical(
    tryCatch(train(epoch.end.callback = \(...) warning("w")), warning = conditionMessage),
    "w"
  )
  expect_identical(live_handles(), before)
})

test_that("an interrupt stops training", {
  interrupt <- function(...) {
    tools::pskill(Sys.getpid(), tools::SIGINT)
    TRUE
  }
  expect_identical(
    tryCatch(train(num.round = 1e6, epoch.end.callback = interrupt), interrupt = \(e) "stopped"),
    "stopped"
  )
})
