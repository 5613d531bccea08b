# Executors: symbols bound to arrays.

# Lists pair with arguments by position, unless they have exactly the arguments' names.
in_order <- function(values, wanted, what) {
  count <- paste(length(wanted), "elements, for", toString(wanted))
  require_that(length(values) == length(wanted), what, count, length(values))
  is_by_name <- !anyDuplicated(wanted) && setequal(names(values), wanted)
  setNames(as.list(if (is_by_name) values[wanted] else values), wanted)
}

mx.symbol.bind <- function(symbol, ctx, arg.arrays, aux.arrays, grad.reqs) {
  ctx <- as_context(ctx)
  own_copies <- function(arrays, ...) lapply(in_order(arrays, ...), mx.nd.copyto, ctx)
  arg <- own_copies(arg.arrays, arguments(symbol), "arg.arrays")
  aux <- own_copies(aux.arrays, symbol$auxiliary.states, "aux.arrays")
  if (is.logical(unlist(grad.reqs))) {
    grad.reqs <- ifelse(unlist(grad.reqs), "write", "null")
  }
  requests <- as_requests(in_order(grad.reqs, names(arg), "grad.reqs"))
  grad <- Map(function(x, request) if (request > 0) invoke("zeros_like", list(x)), arg, requests)
  device <- c(ctx$device_typeid, ctx$device_id)
  handle <- .Call(C_executor_bind, symbol, device, arg, grad, requests, aux)
  results <- setNames(.Call(C_executor_outputs, handle), outputs(symbol))

  exec <- list2env(list(.handle = handle), parent = emptyenv())
  live <- list(arg.arrays = arg, grad.arrays = grad, aux.arrays = aux, outputs = results)
  lapply(names(live), function(name) {
    exec[[paste0("ref.", name)]] <- live[[name]]
    makeActiveBinding(name, function() lapply(live[[name]], copy_of), exec)
  })
  structure(exec, class = "MXExecutor")
}

mx.simple.bind <- function(symbol, ctx = NULL, grad.req = "null", fixed.param = NULL, ...) {
  shapes <- require_shapes(symbol, list(...))
  zeros <- function(group) lapply(group, mx.nd.zeros, ctx)
  is_fixed <- arguments(symbol) %in% fixed.param | grepl("(label|data)$", arguments(symbol))
  if (is.logical(grad.req)) {
    grad.req <- ifelse(grad.req, "write", "null")
  }
  requests <- ifelse(is_fixed, "null", grad.req)
  mx.symbol.bind(symbol, ctx, zeros(shapes$arg.shapes), zeros(shapes$aux.shapes), requests)
}

update_arrays <- function(targets, sources, match.name, skip.null) {
  if (!match.name) {
    sources <- in_order(unname(sources), names(targets), "the arrays")
  }
  for (i in seq_along(sources)) {
    name <- as_choice(names_of(sources)[i], "an array's name", names(targets))
    target <- targets[[if (match.name) name else i]]
    if (!is.null(sources[[i]]) && !is.null(target)) {
      copy_into(target, sources[[i]], name)
    } else if (!skip.null && !identical(sources[[i]], target)) {
      fail(name, ": the new array or the executor's is NULL, which needs skip.null = TRUE")
    }
  }
}

mx.exec.update.arg.arrays <- function(exec, arg.arrays, match.name = FALSE, skip.null = FALSE) {
  update_arrays(exec$ref.arg.arrays, arg.arrays, match.name, skip.null)
}

mx.exec.update.aux.arrays <- function(exec, arg.arrays, match.name = FALSE, skip.null = FALSE) {
  update_arrays(exec$ref.aux.arrays, arg.arrays, match.name, skip.null)
}

mx.exec.update.grad.arrays <- function(exec, arg.arrays, match.name = FALSE, skip.null = FALSE) {
  update_arrays(exec$ref.grad.arrays, arg.arrays, match.name, skip.null)
}

mx.exec.forward <- function(exec, is.train = TRUE) {
  if (as_flag(is.train, "is.train")) {
    follow_r_seed()
  }
  invisible(.Call(C_executor_forward, exec$.handle, is.train))
}

mx.exec.backward <- function(exec, ...) {
  invisible(.Call(C_executor_backward, exec$.handle, as.list(unlist(list(...)))))
}

print.MXExecutor <- function(x, ...) {
  show_lines(x, paste0("<executor of ", toString(names(x$ref.outputs), width = 70), ">"))
}
