# Arrays. Memory is laid out as in R, so the library sees the axes in reverse.

dtypes <- c(
  float32 = 0,
  float64 = 1,
  float16 = 2,
  uint8 = 3,
  int32 = 4,
  int8 = 5,
  int64 = 6,
  bool = 7,
  bfloat16 = 12
)

is.mx.ndarray <- function(src.array) inherits(src.array, "MXNDArray")

# Calls an operator on arrays, or on symbols, so that one function can serve a layer in both modes.
invoke <- function(operator, inputs = list(), options = list(), out = NULL) {
  inputs <- unlist(lapply(inputs, as_list), recursive = FALSE, use.names = FALSE)
  if (length(inputs) > 0 && is.mx.symbol(inputs[[1]])) {
    return(compose(operator, c(inputs, options)))
  }
  for (input in inputs) {
    require_that(is.mx.ndarray(input), operator, "an MXNDArray, as from mx.nd.array()", input)
  }
  if (operator %in% random_operators) {
    follow_r_seed()
  }
  options <- as_options(with_input_count(operator, options, length(inputs)))
  only_or_all(.Call(C_operator_invoke, operator, inputs, options, as_list(out)))
}

with_input_count <- function(operator, options, count) {
  key <- count_attributes[operator]
  if (!is.na(key)) {
    options[[key]] <- options[[key]] %||% count
  }
  options
}

generate <- function(operator, shape, ctx, ...) {
  invoke(operator, options = list(shape = as_shape(shape), ctx = as_context(ctx), ...))
}

mx.nd.zeros <- function(shape, ctx = NULL, dtype = "float32") {
  generate("_zeros", shape, ctx, dtype = dtype)
}

mx.nd.ones <- function(shape, ctx = NULL, dtype = "float32") {
  generate("_ones", shape, ctx, dtype = dtype)
}

mx.nd.array <- function(src.array, ctx = NULL, dtype = "float32") {
  if (is_sparse_matrix(src.array)) {
    return(from_sparse_matrix(src.array, ctx, dtype))
  }
  values <- if (is.mx.ndarray(src.array)) as.array(src.array) else src.array
  fits <- (is.numeric(values) || is.logical(values)) && length(values) > 0
  require_that(fits, "src.array", "a vector, matrix or array of numbers", values)
  carrier <- if (identical(dtype, "float32")) dtype else "float64"
  array <- mx.nd.zeros(dim(values) %||% length(values), ctx, carrier)
  array <- as_dtype(.Call(C_array_write, array, values), dtype)
  if (grepl("int", dtype)) {
    lost <- values[is.na(values) | trunc(values) != as.double(array)]
    require_that(length(lost) == 0, "src.array", paste("numbers that", dtype, "holds"), lost[1])
  }
  array
}

as_ndarray <- function(x) if (is.mx.ndarray(x)) x else mx.nd.array(x)

as_dtype <- function(x, dtype) {
  if (identical(mx.nd.dtype(x), dtype)) x else invoke("Cast", list(x), list(dtype = dtype))
}

mx.nd.dtype <- function(nd) names(dtypes)[dtypes == .Call(C_array_traits, nd)[1]]

ctx <- function(nd) {
  traits <- .Call(C_array_traits, nd)
  new_context(traits[2], traits[3])
}

copy_into <- function(target, source, what) {
  source <- as_ndarray(source)
  fits <- identical(dim(source), dim(target))
  require_that(fits, what, paste("the dimensions", toString(dim(target))), dim(source))
  invoke("_copyto", list(source), out = target)
}

mx.nd.copyto <- function(src, ctx) {
  if (mx.nd.stype(src) != "default" && as_context(ctx)$device != "gpu") {
    return(invoke("_copy", list(src)))
  }
  copy_into(mx.nd.zeros(dim(src), ctx, mx.nd.dtype(src)), src, "src")
}

copy_of <- function(x) if (!is.null(x)) mx.nd.copyto(x, ctx(x))

mx.nd.slice <- function(x, begin, end) {
  invoke("slice_axis", list(x), list(axis = 0, begin = begin, end = end))
}

mx.nd.matmul <- function(x, y) invoke("dot", list(y, x))

mx.nd.save <- function(ndarray, filename) {
  invisible(.Call(C_arrays_save, path.expand(filename), as_list(ndarray)))
}

mx.nd.load <- function(filename) .Call(C_arrays_load, path.expand(filename))

dim.MXNDArray <- function(x) .Call(C_array_dim, x)

length.MXNDArray <- function(x) prod(dim(x))

as.double.MXNDArray <- function(x, ...) {
  readable <- if (mx.nd.dtype(x) == "float32") x else as_dtype(x, "float64")
  .Call(C_array_read, readable, length(x))
}

as.array.MXNDArray <- function(x, ...) {
  values <- as.double(x)
  if (length(dim(x)) > 1) {
    dim(values) <- dim(x)
  }
  values
}

as.matrix.MXNDArray <- function(x, ...) {
  require_that(length(dim(x)) <= 2, "as.matrix", "at most two dimensions", dim(x))
  as.matrix(as.array(x))
}

print.MXNDArray <- function(x, ...) {
  if (mx.nd.stype(x) == "default") {
    print(as.array(x), ...)
  } else {
    cat(mx.nd.stype(x), format(x), "\n")
  }
  invisible(x)
}

format.MXNDArray <- function(x, ...) {
  paste0("<", mx.nd.dtype(x), " ", paste(dim(x), collapse = " x "), " on ", format(ctx(x)), ">")
}

str.MXNDArray <- function(object, ...) cat(" MXNDArray ", format(object), "\n", sep = "")
