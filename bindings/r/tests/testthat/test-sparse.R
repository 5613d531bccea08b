test_that("sparse matrices stay sparse", {
  skip_if_not_installed("Matrix")
  m <- Matrix::sparseMatrix(c(1, 3), c(2, 2), x = c(5, 7), dims = c(4, 2))
  x <- mx.nd.array(m)
  expect_identical(mx.nd.stype(mx.nd.copyto(x, mx.cpu())), "csr")
  expect_close(x, as.matrix(m))
  expect_equal(mx.nd.as.sparse(x * 2), m * 2)
  expect_output(print(x), "csr <float32 4 x 2")
  expect_close(mx.nd.array(Matrix::Diagonal(2)), diag(2))
  expect_close(mx.nd.array(Matrix::Matrix(0, 2, 3, sparse = TRUE)), matrix(0, 2, 3))
  m[2, 2] <- NA
  expect_error(mx.io.arrayiter(m, 1:2), "expected finite numbers, found NA in row 2")
})

test_that("a model learns from a wide sparse matrix", {
  skip_if_not_installed("Matrix")
  width <- 1e6
  y <- rep(0:1, 11)
  examples <- Matrix::sparseMatrix(seq_along(y), 1 + (width - 1) * y, x = 1)
  weight <- mx.symbol.Variable("weight")
  weight$attributes <- list("__shape__" = "(1000000, 2)")
  net <- mx.symbol.SoftmaxOutput(
    mx.symbol.dot(mx.symbol.Variable("data"), weight),
    name = "softmax"
  )
  model <- mx.model.FeedForward.create(
    net,
    examples,
    y,
    num.round = 3,
    array.batch.size = 4,
    array.layout = "rowmajor",
    learning.rate = 1,
    verbose = FALSE
  )
  expect_equal(round(predict(model, examples, array.layout = "rowmajor")[2, ]), y)
})

test_that("the profiler names operators", {
  path <- tempfile()
  expect_match(mx.profile(tanh(mx.nd.ones(2)), path), "tanh")
  mx.profiler.config(list(filename = path))
  mx.profiler.state(MX.PROF.STATE$RUN)
  exp(mx.nd.ones(2))
  mx.profiler.state(MX.PROF.STATE$STOP)
  expect_match(readChar(path, 1e5), "exp")
})
