# Layers, which run as they are called. A layer is a function whose environment has its handle.

new_layer <- function(handle, kind, children = list()) {
  for (i in seq_along(children)) {
    .Call(C_layer_add_child, handle, names_of(children)[i], layer_handle(children[[i]]))
  }
  layer <- function(...) {
    inputs <- lapply(list(...), function(x) if (is.mx.symbol(x)) x else as_ndarray(x))
    only_or_all(.Call(C_layer_forward, handle, inputs, any(vapply(inputs, is.mx.symbol, NA))))
  }
  structure(layer, class = "MXLayer")
}

layer_handle <- function(layer) {
  require_that(inherits(layer, "MXLayer"), "layer", "one like mx.nn.Dense(10)", layer)
  environment(layer)$handle
}

# Makes the constructor of a library's layer. The given options may come by position.
layer_constructor <- function(kind, ...) {
  leading <- as.character(c(...))
  force(kind)
  function(...) {
    options <- list(...)
    names(options) <- chartr(".", "_", names_of(options))
    is_unnamed <- !nzchar(names(options))
    free <- c(setdiff(leading, names(options)), character(sum(is_unnamed)))
    names(options)[is_unnamed] <- free[seq_len(sum(is_unnamed))]
    new_layer(.Call(C_layer_create, kind, as_options(options)), kind)
  }
}

local({
  define <- function(prefix, kinds, ...) {
    for (kind in kinds) {
      assign(paste0(prefix, kind), layer_constructor(kind, ...), topenv())
    }
  }
  ranks <- paste0(1:3, "D")
  define("mx.nn.", "Dense", "units", "activation")
  define(
    "mx.nn.",
    outer(paste0("Conv", ranks), c("", "Transpose"), paste0),
    "channels",
    "kernel_size",
    "strides",
    "padding"
  )
  define("mx.nn.", outer(c("MaxPool", "AvgPool"), ranks, paste0), "pool_size", "strides", "padding")
  define("mx.nn.", outer(c("GlobalMaxPool", "GlobalAvgPool"), ranks, paste0))
  define("mx.nn.", c("BatchNorm", "LayerNorm", "InstanceNorm", "GroupNorm"))
  define("mx.nn.", c("Flatten", "Identity", "PReLU", "SELU", "GELU", "Swish"))
  define("mx.nn.", "Embedding", "input_dim", "output_dim")
  define("mx.nn.", "Dropout", "rate")
  define("mx.nn.", "Activation", "activation")
  define("mx.nn.", c("LeakyReLU", "ELU"), "alpha")
  define("mx.nn.", c("RNN", "LSTM", "GRU"), "hidden_size", "num_layers")
  define("mx.nn.", c("RNNCell", "LSTMCell", "GRUCell"), "hidden_size")
  define("mx.nn.", "ReflectionPad2D", "padding")
  losses <- c("L1", "L2", "Huber", "SoftmaxCrossEntropy", "SigmoidBinaryCrossEntropy", "Logistic")
  losses <- c(losses, "KLDiv", "Hinge", "SquaredHinge", "PoissonNLL", "Triplet", "CosineEmbedding")
  define("mx.loss.", paste0(c(losses, "CTC"), "Loss"))
})

mx.nn.Sequential <- function(...) {
  new_layer(.Call(C_layer_create, "Sequential", NULL), "Sequential", list(...))
}

mx.nn.custom <- function(forward, parameters = list(), children = list()) {
  require_that(is.function(forward), "forward", "a function", forward)
  handle <- .Call(C_layer_of_function, function(about, inputs, values) {
    as_list(do.call(forward, c(inputs, setNames(values, names(parameters)))))
  })
  for (i in seq_along(parameters)) {
    .Call(C_layer_set_parameter, handle, names_of(parameters)[i], parameters[[i]])
  }
  new_layer(handle, "custom", children)
}

mx.nn.from.symbol <- function(symbol, input.names = "data") {
  new_layer(.Call(C_layer_of_symbol, symbol, input.names), "symbol")
}

mx.nn.initialize <- function(
  layer,
  initializer = mx.init.uniform(0.07),
  force.reinit = FALSE,
  ctx = mx.ctx.default()
) {
  follow_r_seed()
  create <- attr(initializer, "create") %||% function() initializer_handle(initializer)
  options <- as_options(list(force_reinit = force.reinit, device = format(as_context(ctx))))
  .Call(C_layer_initialize, layer_handle(layer), scoped(create()), options)
  invisible(layer)
}

mx.nn.hybridize <- function(layer, active = TRUE) {
  .Call(C_layer_compile, layer_handle(layer), as_flag(active, "active"))
  invisible(layer)
}

mx.nn.parameters <- function(layer) .Call(C_layer_parameters, layer_handle(layer))

mx.nn.save <- function(layer, filename) {
  invisible(.Call(C_layer_save, layer_handle(layer), path.expand(filename)))
}

mx.nn.load <- function(layer, filename, allow.missing = FALSE, allow.extra.params = FALSE) {
  flags <- load_flags(allow.missing, allow.extra.params)
  .Call(C_layer_load, layer_handle(layer), path.expand(filename), flags)
  invisible(layer)
}

mx.nn.export <- function(layer, prefix, iteration = 0, input.count = 1) {
  numbers <- c(as_whole(input.count, "input.count", 1), as_whole(iteration, "iteration"))
  invisible(.Call(C_layer_export, layer_handle(layer), numbers[1], path.expand(prefix), numbers[2]))
}

print.MXLayer <- function(x, ...) {
  shapes <- vapply(mx.nn.parameters(x), format, "")
  show_lines(
    x,
    paste0("<", environment(x)$kind, " layer>"),
    sprintf("  %s %s", format(names(shapes)), shapes)
  )
}

mx.nn.parameter <- function(shape, ...) {
  .Call(C_parameter_create, as_options(list(shape = shape, ...)))
}

`$.MXParameter` <- function(x, name) {
  if (name %in% c("value", "grad")) {
    return(copy_of(.Call(C_parameter_array, x, name == "grad")))
  }
  text <- .Call(C_parameter_option, x, chartr(".", "_", name))
  if (name == "shape") {
    rev(as.integer(regmatches(text, gregexpr("-?\\d+", text))[[1]]))
  } else {
    utils::type.convert(text, as.is = TRUE)
  }
}

`$<-.MXParameter` <- function(x, name, value) {
  switch(
    name,
    value = .Call(C_parameter_set_value, x, as_ndarray(value)),
    grad = copy_into(.Call(C_parameter_array, x, TRUE), value, "grad"),
    .Call(C_parameter_set_options, x, as_options(setNames(list(value), name)))
  )
  x
}

format.MXParameter <- function(x, ...) {
  paste0("<parameter ", paste(ifelse(x$shape < 0, "?", x$shape), collapse = " x "), ">")
}

print.MXParameter <- function(x, ...) show_lines(x, format(x))

mx.nn.trainer <- function(parameters, optimizer = "sgd", ..., kvstore = "local") {
  if (inherits(parameters, "MXLayer")) {
    parameters <- mx.nn.parameters(parameters)
  }
  running <- start_optimizer(as_optimizer(optimizer, ...))
  names(parameters) <- names_of(parameters)
  handle <- .Call(C_trainer_create, running$handle, parameters)
  store <- store_handle(kvstore)
  .Call(C_trainer_set_store, handle, store)
  updates <- 0
  list(
    step = function(batch.size, ignore.stale.grad = FALSE) {
      updates <<- updates + 1
      running$prepare(updates)
      batch.size <- as_whole(batch.size, "batch.size", 1)
      invisible(.Call(
        C_trainer_step,
        handle,
        batch.size,
        as_flag(ignore.stale.grad, "ignore.stale.grad")
      ))
    },
    set.learning.rate = function(rate) set_rate(running$handle, rate),
    save.states = function(filename) {
      invisible(.Call(C_trainer_move_state, handle, path.expand(filename), TRUE))
    },
    load.states = function(filename) {
      invisible(.Call(C_trainer_move_state, handle, path.expand(filename), FALSE))
    }
  )
}
