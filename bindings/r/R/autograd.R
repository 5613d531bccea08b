# Gradients of what is computed on arrays.

gradient_requests <- c(null = 0L, write = 1L, add = 3L)

as_requests <- function(requests) {
  known <- names(gradient_requests)
  gradient_requests[vapply(requests, as_choice, "", "grad.req", known)]
}

with_modes <- function(expr, records, train.mode) {
  before <- .Call(C_autograd_swap_modes, c(records, as_flag(train.mode, "train.mode")))
  on.exit(.Call(C_autograd_swap_modes, before))
  if (train.mode) {
    follow_r_seed()
  }
  expr
}

mx.autograd.record <- function(expr, train.mode = TRUE) with_modes(expr, TRUE, train.mode)

mx.autograd.pause <- function(expr, train.mode = FALSE) with_modes(expr, FALSE, train.mode)

mx.autograd.attach.grad <- function(x, grad.req = "write") {
  gradient <- mx.nd.zeros(dim(x), ctx(x), mx.nd.dtype(x))
  .Call(C_autograd_attach, x, gradient, as_requests(list(grad.req)))
  invisible(x)
}

mx.autograd.backward <- function(heads, head.grads = NULL, retain.graph = FALSE) {
  heads <- as_list(heads)
  gradients <- as_list(head.grads %||% vector("list", length(heads)))
  wanted <- paste(length(heads), "arrays")
  require_that(length(gradients) == length(heads), "head.grads", wanted, length(gradients))
  invisible(.Call(C_autograd_backward, heads, gradients, as_flag(retain.graph, "retain.graph")))
}

mx.autograd.grad <- function(x) copy_of(.Call(C_autograd_gradient, x))
