test_that("arrays keep R's shapes and values", {
  x <- array(1:24 / 2, 2:4)
  expect_identical(as.array(mx.nd.array(x)), x)
  expect_identical(dim(mx.nd.array(x)), 2:4)
  expect_equal(length(mx.nd.array(x)), 24)
  expect_identical(as.array(mx.nd.array(1:3)), c(1, 2, 3))
  expect_identical(as.matrix(mx.nd.ones(2:3)), matrix(1, 2, 3))
  expect_identical(as.array(mx.nd.array(pi, dtype = "float64")), pi)
  expect_identical(as.array(mx.nd.array(2^24 + 1, dtype = "int32")), 2^24 + 1)
  expect_identical(is.na(as.array(mx.nd.array(c(NA, 1L)))), c(TRUE, FALSE))
  expect_identical(ctx(mx.nd.copyto(mx.nd.zeros(1), mx.cpu(1))), mx.cpu(1))
  expect_output(print(mx.nd.array(1:2)), "[1] 1 2", fixed = TRUE)
})

test_that("operators and group generics agree with R's", {
  a <- matrix(c(1, 2, 3, 4, 5, 7), 2)
  b <- matrix(c(2, 2, 1, 5, 4, 3), 2)
  for (name in c(
    "+",
    "-",
    "*",
    "/",
    "%%",
    "%/%",
    "^",
    "==",
    "!=",
    "<",
    "<=",
    ">",
    ">=",
    "&",
    "|"
  )) {
    f <- match.fun(name)
    expect_close(f(mx.nd.array(a), mx.nd.array(b)), f(a, b) + 0)
    expect_close(f(mx.nd.array(a), 3), f(a, 3) + 0)
    expect_close(f(3, mx.nd.array(a)), f(3, a) + 0)
  }
  for (f in c(`-`, exp, log, log10, sqrt, asin, tanh, ceiling, lgamma, sum, max, mean, t)) {
    expect_close(f(mx.nd.array(a / 8)), f(a / 8))
  }
  expect_error(log(mx.nd.array(a), 2), "not implemented")
  expect_error(mx.nd.array(a) + mx.nd.ones(c(2, 1)), class = "moxie_error")
})

test_that("vectors are reversed, and single axes are the library's", {
  x <- matrix(c(1, 9, 8, 2, 3, 7), 2)
  nd <- mx.nd.array(x)
  expect_close(mx.nd.argmax(nd, axis = 1), c(1, 0, 1))
  expect_close(mx.nd.sum(nd, axis = 0), rowSums(x))
  expect_close(mx.nd.reshape(nd, shape = c(3, 2)), matrix(x, 3))
  expect_close(mx.nd.reshape(nd, shape = -1), c(x))
  expect_close(mx.nd.slice(nd, 1, 3), x[, 2:3])
  expect_close(mx.nd.slice.axis(nd, axis = 1, begin = 0, end = 1), x[1, , drop = FALSE])
  expect_close(mx.nd.concat(list(nd, nd), dim = 1), rbind(x, x))
  expect_close(mx.nd.clip(nd, 2, a_max = 7), pmin(pmax(x, 2), 7))
  expect_close(mx.nd.internal.plus.scalar(nd, 0.7), x + 0.7)
  expect_equal(values(mx.nd.split(nd, 3, axis = 0, squeeze_axis = TRUE)), lapply(1:3, \(i) x[, i]))
  boxes <- mx.nd.internal.contrib.MultiBoxPrior(mx.nd.ones(c(1, 1, 1, 1)), sizes = c(0.5, 0.25))
  expect_close(as.double(boxes), c(0.375, 0.375, 0.625, 0.625, 0.25, 0.25, 0.75, 0.75))
  out <- mx.nd.zeros(2:3)
  expect_close(mx.nd.square(nd, out = out), x^2)
  expect_close(out, x^2)
})

test_that("dot keeps MXNet's reversed operands, and matmul has R's", {
  row <- matrix(1:3, 1)
  column <- matrix(4:6, 3)
  expect_close(mx.nd.dot(mx.nd.array(row), mx.nd.array(column)), column %*% row)
  expect_close(mx.nd.matmul(mx.nd.array(row), mx.nd.array(column)), row %*% column)
})

test_that("bad arguments are errors that say what was expected", {
  expect_error(mx.nd.array("1"), "src.array: expected .* numbers")
  expect_error(mx.nd.array(factor(1)), "found factor")
  expect_error(mx.nd.zeros(c(2, NA)), "shape: expected")
  expect_error(mx.nd.zeros(2^40), "shape: expected")
  expect_error(mx.nd.exp(1), "exp: expected an MXNDArray")
  expect_error(mx.nd.sum(mx.nd.ones(2), axis = NA), "axis: expected")
  expect_error(mx.nd.sum(mx.nd.ones(2), axis = 5), class = "moxie_error")
  expect_error(mx.nd.zeros(1, mx.gpu()), "GPU|gpu")
  expect_error(mx.nd.load("no such file"), "no such file")
  expect_error(mx.nd.save(list(1), tempfile()), "expected an MXNDArray, found double")
  expect_error(dim(structure(1, class = "MXNDArray")), "expected an MXNDArray")
})

test_that("files hold lists, with or without names", {
  path <- tempfile()
  mx.nd.save(list(a = mx.nd.ones(2), b = mx.nd.zeros(1)), path)
  expect_identical(values(mx.nd.load(path)), list(a = c(1, 1), b = 0))
  mx.nd.save(mx.nd.ones(1), path)
  expect_identical(values(mx.nd.load(path)), list(1))
})

test_that("a store sums over devices, and applies an optimizer", {
  store <- mx.kv.create()
  store$init(c(0, 1), list(mx.nd.ones(2), mx.nd.ones(1)))
  one_device <- list(mx.nd.array(1:2), mx.nd.array(5))
  store$push(c(0, 1), list(one_device, one_device), 0)
  pulled <- store$pull(c(0, 1), list(list(mx.nd.zeros(2), mx.nd.zeros(1))), 0)
  expect_identical(values(pulled[[1]]), list(c(2, 4), 10))
  store$set.optimizer(mx.opt.create("sgd", learning.rate = 0.5))
  store$push(1, mx.nd.array(4))
  expect_close(store$pull(1, mx.nd.zeros(1)), 8)
  expect_error(mx.kv.create("nccl"), "no GPU can be used")
})

test_that("an integer dtype refuses what it cannot hold", {
  expect_equal(as.array(mx.nd.array(c(0, 2.5, 255), dtype = "uint8")), c(0, 2, 255))
  expect_error(mx.nd.array(c(1, 300), dtype = "uint8"), "uint8 holds, found 300")
  expect_error(mx.nd.array(c(1, NA), dtype = "int32"), "int32 holds, found NA")
})
