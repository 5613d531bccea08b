# The time and memory of each operator and kernel.

MX.PROF.STATE <- list(STOP = 0L, RUN = 1L)

mx.profiler.config <- function(params = list(filename = "profile.json")) {
  params$filename <- path.expand(params$filename %||% "profile.json")
  invisible(.Call(C_profiler_configure, as_options(params)))
}

mx.profiler.state <- function(state = MX.PROF.STATE$STOP) {
  invisible(.Call(C_profiler_run, as_whole(state, "state", 0, 1)))
}

mx.profile <- function(expr, trace.path) {
  mx.profiler.config(list(filename = trace.path))
  .Call(C_profiler_tables)
  mx.profiler.state(MX.PROF.STATE$RUN)
  tryCatch(expr, finally = .Call(C_profiler_finish))
  as_page(.Call(C_profiler_tables))
}
