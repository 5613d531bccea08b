test_that("an array iterator pads its last batch", {
  x <- matrix(1:10, 2)
  iter <- mx.io.arrayiter(x, 1:5, batch.size = 3)
  expect_error(iter$value(), "iter.next")
  iter$reset()
  expect_true(iter$iter.next())
  first <- iter$value()
  expect_true(iter$iter.next())
  expect_equal(iter$num.pad(), 1)
  expect_false(iter$iter.next())
  expect_equal(values(first), list(data = x[, 1:3], label = 1:3))
  expect_equal(mx.io.extract(iter, "data"), x)
  expect_error(mx.io.arrayiter(x, 1:4), "label: expected 5 examples")
})

test_that("shuffling is uniform, follows the seed, and keeps labels with their data", {
  orders <- sapply(1:200, function(seed) {
    mx.set.seed(seed)
    iter <- mx.io.arrayiter(1:10, 1:10, batch.size = 10, shuffle = TRUE)
    iter$iter.next()
    unlist(values(iter$value()), use.names = FALSE)
  })
  expect_identical(orders[1:10, ], orders[11:20, ])
  expect_true(all(apply(orders[1:10, ], 2, sort) == 1:10))
  expect_gt(chisq.test(table(orders[1:10, ], row(orders[1:10, ])))$p.value, 0.001)
})

test_that("CSVIter takes dotted keys and R's shapes", {
  path <- tempfile()
  writeLines(c("1,2,3,4,5,6", "7,8,9,10,11,12"), path)
  iter <- mx.io.CSVIter(data.csv = path, data.shape = c(3, 2), batch.size = 2)
  expect_equal(mx.io.extract(iter, "data"), array(1:12, c(3, 2, 2)))
})

test_that("a reference class feeds several inputs", {
  pairs <- setRefClass(
    "Pairs",
    fields = c("iter1", "iter2"),
    contains = "Rcpp_MXArrayDataIter",
    where = globalenv(),
    methods = list(
      initialize = function(iter1, iter2) {
        .self$iter1 <- iter1
        .self$iter2 <- iter2
        .self
      },
      value = function() {
        list(a = iter1$value()$data, b = iter2$value()$data, score = iter1$value()$label)
      },
      iter.next = function() iter1$iter.next() & iter2$iter.next(),
      reset = function() c(iter1$reset(), iter2$reset()),
      num.pad = function() iter1$num.pad(),
      finalize = function() iter1$finalize()
    )
  )
  x <- blobs(50)$x
  y <- x[1, ] - 2 * x[4, ]
  iter <- pairs$new(mx.io.arrayiter(x[1:2, ], y, 20), mx.io.arrayiter(x[3:4, ], y, 20))
  both <- mx.symbol.Concat(lapply(c("a", "b"), mx.symbol.Variable), 2)
  net <- mx.symbol.LinearRegressionOutput(
    mx.symbol.FullyConnected(both, num_hidden = 1),
    mx.symbol.Variable("score")
  )
  model <- train(
    net,
    iter,
    num.round = 60,
    learning.rate = 0.05,
    momentum = 0.8,
    input.names = c("a", "b"),
    output.names = "score",
    eval.metric = mx.metric.rmse
  )
  expect_equal(predict(model, iter), t(y), tolerance = 1e-3)
})
