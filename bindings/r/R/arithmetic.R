# R's operators and group generics, for arrays and symbols alike.

# The operator for two arrays, and the one with the scalar on the left.
binary_operators <- list(
  "+" = c("_plus", "_plus_scalar"),
  "-" = c("_minus", "_rminus_scalar"),
  "*" = c("_mul", "_mul_scalar"),
  "/" = c("_div", "_rdiv_scalar"),
  "%%" = c("_mod", "_rmod_scalar"),
  "^" = c("_power", "_rpower_scalar"),
  "==" = c("_equal", "_equal_scalar"),
  "!=" = c("_not_equal", "_not_equal_scalar"),
  ">" = c("_greater", "_lesser_scalar"),
  ">=" = c("_greater_equal", "_lesser_equal_scalar"),
  "<" = c("_lesser", "_greater_scalar"),
  "<=" = c("_lesser_equal", "_greater_equal_scalar"),
  "&" = c("_logical_and", "_logical_and_scalar"),
  "|" = c("_logical_or", "_logical_or_scalar")
)

Ops.MXNDArray <- function(e1, e2) {
  if (missing(e2)) {
    return(switch(.Generic, "+" = e1, "-" = invoke("negative", list(e1)), "!" = e1 == 0))
  }
  if (.Generic == "%/%") {
    return(floor(e1 / e2))
  }
  operators <- binary_operators[[.Generic]]
  is_scalar <- function(x) is.atomic(x) && length(x) == 1
  if (is_scalar(e1)) {
    invoke(operators[2], list(e2), list(scalar = e1 + 0))
  } else if (is_scalar(e2)) {
    invoke(paste0(operators[1], "_scalar"), list(e1), list(scalar = e2 + 0))
  } else {
    invoke(operators[1], lapply(list(e1, e2), function(x) if (is.atomic(x)) mx.nd.array(x) else x))
  }
}

Math.MXNDArray <- function(x, ...) {
  renamed <- c(ceiling = "ceil", lgamma = "gammaln")
  if (...length() > 0 || grepl("^cum|pi$|^(di|tri)gamma|^signif|^round", .Generic)) {
    fail(.Generic, "() is not implemented in this form: use as.array() first, or an mx.nd function")
  }
  name <- sub("^a(sin|cos|tan)", "arc\\1", .Generic)
  invoke(if (name %in% names(renamed)) renamed[[name]] else name, list(x))
}

Summary.MXNDArray <- function(..., na.rm = FALSE) {
  if (...length() > 1 || na.rm || .Generic %in% c("all", "any", "range")) {
    fail(.Generic, "() is not implemented in this form: use as.array() first, or an mx.nd function")
  }
  invoke(.Generic, list(...))
}

mean.MXNDArray <- function(x, ...) invoke("mean", list(x), list(...))

t.MXNDArray <- function(x) invoke("transpose", list(x))
