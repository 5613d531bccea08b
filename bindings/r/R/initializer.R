# Initializers: functions of a parameter's name, its shape, a context and allow.unknown.

parameter_names <- "(weight|bias|beta|gamma|(moving|running)_(mean|var)|moving_(avg|inv_var))$"

mx.init.builtin <- function(kind, ...) {
  options <- as_options(list(...))
  create <- function() .Call(C_initializer_create, kind, options)
  scoped(create())
  initializer <- function(name, shape, ctx = NULL, allow.unknown = FALSE) {
    if (allow.unknown && !grepl(parameter_names, name)) {
      return(NULL)
    }
    follow_r_seed()
    # The packed weights of RNN are a vector, which counts as a matrix with one input.
    array <- mx.nd.zeros(if (kind == "xavier" && length(shape) == 1) c(1, shape) else shape, ctx)
    .Call(C_initializer_apply, scoped(create()), name, array)
    invoke("Reshape", list(array), list(shape = shape))
  }
  structure(initializer, create = create)
}

mx.init.uniform <- function(scale) mx.init.builtin("uniform", scale = scale)

mx.init.normal <- function(sd) mx.init.builtin("normal", sigma = sd)

mx.init.Xavier <- function(rnd_type = "uniform", factor_type = "avg", magnitude = 3) {
  mx.init.builtin("xavier", rnd_type = rnd_type, factor_type = factor_type, magnitude = magnitude)
}

mx.init.internal.default <- function(name, shape, ctx = NULL, allow.unknown = FALSE) {
  if (!endsWith(name, "weight")) {
    mx.init.builtin("zeros")(name, shape, ctx, allow.unknown)
  } else if (!allow.unknown) {
    fail(name, " is a weight, which has no default value")
  }
}

mx.init.create <- function(initializer, shape.array, ctx = NULL, skip.unknown = TRUE) {
  make <- function(name, shape) initializer(name, shape, as_context(ctx), skip.unknown)
  mx.util.filter.null(Map(make, names_of(shape.array), shape.array))
}

# What the initializer does not know stays at zero.
initializer_handle <- function(initializer) {
  require_that(is.function(initializer), "initializer", "a function", initializer)
  .Call(C_initializer_of_function, function(name, arrays, ...) {
    value <- initializer(name, dim(arrays[[1]]), ctx(arrays[[1]]), TRUE)
    if (!is.null(value)) copy_into(arrays[[1]], value, name)
  })
}

mx.model.init.params <- function(
  symbol,
  input.shape,
  output.shape = NULL,
  initializer,
  ctx = NULL
) {
  inputs <- c(if (is.list(input.shape)) input.shape else list(data = input.shape), output.shape)
  shapes <- require_shapes(symbol, inputs)
  weights <- shapes$arg.shapes[setdiff(names(shapes$arg.shapes), names(inputs))]
  list(
    arg.params = mx.init.create(initializer, weights, ctx),
    aux.params = mx.init.create(initializer, shapes$aux.shapes, ctx, skip.unknown = FALSE)
  )
}
