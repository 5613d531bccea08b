# Sparse arrays. The library sees the axes in reverse, so it takes compressed columns for rows.

is_sparse_matrix <- function(x) isS4(x) && methods::is(x, "sparseMatrix")

mx.nd.stype <- function(nd) c("default", "row_sparse", "csr")[.Call(C_array_traits, nd)[4] + 1]

as_compressed <- function(x) {
  Reduce(methods::as, c("dMatrix", "generalMatrix", "CsparseMatrix"), x)
}

# In a shape that is given, 0 would mean unknown.
no_entries <- function(ctx, dtype) invoke("_csr_parts", list(mx.nd.zeros(c(1, 1), ctx, dtype)))[[1]]

from_sparse_matrix <- function(x, ctx, dtype) {
  require_that(as_context(ctx)$device != "gpu", "ctx", "a CPU for a sparse matrix", "gpu")
  x <- as_compressed(x)
  part <- function(values, dtype) {
    if (length(values) > 0) mx.nd.array(values, ctx, dtype) else no_entries(ctx, dtype)
  }
  parts <- list(part(x@x, dtype), part(x@i, "float64"), part(x@p, "float64"))
  invoke("_csr_from_parts", parts, list(shape = dim(x)))
}

mx.nd.as.sparse <- function(nd) {
  parts <- lapply(invoke("_csr_parts", list(nd)), as.double)
  Matrix::sparseMatrix(
    i = parts[[2]],
    p = parts[[3]],
    x = parts[[1]],
    dims = dim(nd),
    index1 = FALSE
  )
}

# Examples lie along the last axis, and are what the user's table has as rows.
check_sparse_examples <- function(x, what) {
  x <- as_compressed(x)
  first <- match(FALSE, is.finite(x@x))
  if (!is.na(first)) {
    fail(what, ": expected finite numbers, found ", x@x[first], " in row ", sum(x@p < first))
  }
}
