# Devices, random seeds and memory.

session <- list2env(list(random_state = NA, has_own_seed = FALSE))

device_kinds <- c("cpu", "gpu", "cpu_pinned")

new_context <- function(kind, dev.id) {
  id <- as_whole(dev.id, "dev.id")
  context <- list(device = device_kinds[kind], device_id = id, device_typeid = kind)
  structure(context, class = "MXContext")
}

mx.cpu <- function(dev.id = 0) new_context(1L, dev.id)

mx.gpu <- function(dev.id = 0) new_context(2L, dev.id)

is.mx.context <- function(x) inherits(x, "MXContext")

as_context <- function(ctx) {
  ctx <- ctx %||% mx.ctx.default()
  require_that(is.mx.context(ctx), "ctx", "a context such as mx.cpu()", ctx)
  ctx
}

mx.ctx.default <- function(new = NULL) {
  if (!is.null(new)) {
    session$context <- as_context(new)
  }
  session$context %||% mx.cpu()
}

format.MXContext <- function(x, ...) paste0(x$device, "(", x$device_id, ")")

print.MXContext <- function(x, ...) show_lines(x, format(x))

show_lines <- function(x, ...) {
  writeLines(c(...))
  invisible(x)
}

random_state <- function() globalenv()[[".Random.seed"]]

mx.set.seed <- function(seed) {
  .Call(C_set_seed, as_whole(seed, "seed", -.Machine$integer.max))
  session$random_state <- random_state()
  session$has_own_seed <- TRUE
  invisible()
}

# Comes before whatever may draw random numbers. If R's generator has moved since the last time, it
# seeds the library's; but only set.seed() overrides an mx.set.seed() that has not been used yet.
follow_r_seed <- function() {
  state <- random_state()
  has_moved <- !identical(state, session$random_state)
  # set.seed() leaves the Mersenne Twister at the end of its block.
  is_fresh <- identical(state[2], 624L)
  if (has_moved && (is_fresh || !session$has_own_seed)) {
    .Call(C_set_seed, sample.int(.Machine$integer.max, 1))
  }
  session$random_state <- random_state()
  session$has_own_seed <- FALSE
}

mx.runif <- function(shape, min = 0, max = 1, ctx = NULL) {
  generate("_random_uniform", shape, ctx, low = min, high = max)
}

mx.rnorm <- function(shape, mean = 0, sd = 1, ctx = NULL) {
  generate("_random_normal", shape, ctx, loc = mean, scale = sd)
}

mx.memory <- function() setNames(.Call(C_memory_in_use), c("bytes", "handles"))

# Frees a handle when the calling function ends, however it does.
scoped <- function(handle, frame = parent.frame()) {
  force(handle)
  freeing <- as.call(list(function() .Call(C_free_now, handle)))
  do.call(on.exit, list(freeing, add = TRUE), envir = frame)
  handle
}
