# Optimizers, which only hold settings until they are started, and learning-rate schedulers.

momentum_defaults <- list(learning.rate = 0.01, momentum = 0)

# Where MXNet's R package had the optimizer; others have the library's defaults.
optimizer_defaults <- list(
  sgd = momentum_defaults,
  nag = momentum_defaults,
  adam = list(learning.rate = 0.001, beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8),
  rmsprop = list(
    learning.rate = 0.002,
    centered = TRUE,
    gamma1 = 0.95,
    gamma2 = 0.9,
    epsilon = 1e-4
  ),
  adagrad = list(learning.rate = 0.05, epsilon = 1e-8),
  adadelta = list(rho = 0.9, epsilon = 1e-5)
)

mx.opt.create <- function(name, ...) {
  require_that(is.character(name) && length(name) == 1, "optimizer", "a name", name)
  common <- list(wd = 0, rescale.grad = 1, clip_gradient = -1, lr_scheduler = NULL)
  settings <- c(optimizer_defaults[[tolower(name)]], common)
  given <- list(...)
  # As in a call of a function, the start of a name is enough.
  places <- pmatch(chartr(".", "_", names_of(given)), chartr(".", "_", names(settings)))
  settings[places[!is.na(places)]] <- given[!is.na(places)]
  settings <- c(settings, given[is.na(places)])
  scheduler <- settings[["lr_scheduler"]]
  require_that(
    is.null(scheduler) || is.function(scheduler),
    "lr_scheduler",
    "a function",
    scheduler
  )
  options <- as_options(settings[names(settings) != "lr_scheduler"])
  if (tolower(name) == "adagrad") {
    names(options)[names(options) == "epsilon"] <- "eps"
  }
  scoped(.Call(C_optimizer_create, name, options))
  structure(list(name = name, options = options, scheduler = scheduler), class = "mx.optimizer")
}

# mx.opt.sgd() and its kin.
invisible(lapply(names(optimizer_defaults), function(name) {
  assign(paste0("mx.opt.", name), function(...) mx.opt.create(name, ...), topenv())
}))

# By name, an optimizer divides gradients by the size of the batch, unless it is told otherwise.
as_optimizer <- function(optimizer, ...) {
  if (!inherits(optimizer, "mx.optimizer")) {
    is_scaled <- any(startsWith(names_of(list(...)), "res"))
    return(
      if (is_scaled) {
        mx.opt.create(optimizer, ...)
      } else {
        mx.opt.create(optimizer, ..., rescale.grad = NULL)
      }
    )
  }
  ignored <- names(mx.util.filter.null(list(...)))
  if (length(ignored) > 0) {
    warning("ignoring ", toString(ignored), ": the optimizer has its own settings", call. = FALSE)
  }
  optimizer
}

# Gives the library's optimizer, and prepare(n), which sets the rate of the nth update.
start_optimizer <- function(optimizer) {
  require_that(
    inherits(optimizer, "mx.optimizer"),
    "optimizer",
    "mx.opt.create()'s result",
    optimizer
  )
  handle <- .Call(C_optimizer_create, optimizer$name, optimizer$options)
  state <- list2env(list(lr = .Call(C_optimizer_scheduled_rate, handle, 1L), count = 0))
  prepare <- function(update) {
    if (!is.null(optimizer$scheduler) && !identical(state$num_update, update)) {
      state$num_update <- update
      optimizer$scheduler(state)
      set_rate(handle, state$lr)
    }
  }
  list(handle = handle, prepare = prepare)
}

set_rate <- function(handle, rate) {
  require_that(is.numeric(rate) && length(rate) == 1, "the learning rate", "a number", rate)
  invisible(.Call(C_optimizer_set_rate, handle, rate))
}

mx.opt.get.updater <- function(optimizer, weights, ctx = NULL) {
  running <- start_optimizer(optimizer)
  updater <- .Call(C_updater_create, running$handle)
  updates <- 0
  function(weight, grad) {
    grad <- in_order(unname(grad), names_of(weight), "grad")
    updates <<- updates + 1
    running$prepare(updates)
    update <- function(value, gradient, index) {
      if (!is.null(gradient)) .Call(C_updater_update, updater, index, copy_of(value), gradient)
    }
    Map(update, weight, grad, seq_along(weight))
  }
}

print.mx.optimizer <- function(x, ...) {
  show_lines(x, paste0("<", x$name, ": ", toString(paste(names(x$options), "=", x$options)), ">"))
}

# Asks the library for the rate, starting from the one that the optimizer first had.
new_scheduler <- function(kind, step, factor, lowest, verbose) {
  options <- as_options(list(lr_scheduler = kind, step = step, factor = factor))
  scoped(.Call(C_optimizer_create, "sgd", options))
  function(state) {
    state$schedule <- state$schedule %||%
      .Call(C_optimizer_create, "sgd", c(options, learning_rate = number_text(state$lr)))
    rate <- .Call(C_optimizer_scheduled_rate, state$schedule, state$num_update)
    rate <- max(rate, min(state$lr, lowest))
    if (verbose && rate != state$lr) {
      message("Update[", state$num_update, "]: learning rate is changed to ", rate)
    }
    state$lr <- rate
  }
}

mx.lr_scheduler.FactorScheduler <- function(
  step,
  factor_val,
  stop_factor_lr = 1e-8,
  verbose = TRUE
) {
  new_scheduler("factor", as_shape(step, "step"), factor_val, stop_factor_lr, verbose)
}

mx.lr_scheduler.MultiFactorScheduler <- function(
  step,
  factor_val,
  stop_factor_lr = 1e-8,
  verbose = TRUE
) {
  steps <- tuple_text(as_shape(step, "step"))
  new_scheduler("multifactor", steps, factor_val, stop_factor_lr, verbose)
}
