# Metrics: lists of init(), update(label, pred, state) and get(state).

mx.metric.custom <- function(name, feval) {
  force(name)
  force(feval)
  metric <- list(
    init = function() c(0, 0),
    update = function(label, pred, state) {
      value <- as.double(feval(label, pred))
      require_that(length(value) == 1, paste("metric", name), "one number", value)
      state + c(1, value)
    },
    get = function(state) list(name = name, value = state[[2]] / state[[1]])
  )
  structure(metric, class = "mx.metric")
}

# Not mx.metric.builtin() itself, since the library is not loaded when the package is built.
library_metric <- function(kind, name = kind, options = character(), is_batch_mean = FALSE) {
  create <- function(...) .Call(C_metric_create, kind, c(options, ...))
  metric <- mx.metric.custom(name, function(label, pred) {
    handle <- scoped(create())
    .Call(C_metric_update, handle, list(as_ndarray(label)), list(as_ndarray(pred)))
    .Call(C_metric_value, handle)
  })
  # Training leaves such a metric to the library, and runs no R code for each batch.
  if (!is_batch_mean) {
    attr(metric$update, "create") <- create
  }
  metric
}

mx.metric.builtin <- function(kind, ...) {
  options <- as_options(list(...))
  scoped(.Call(C_metric_create, kind, options))
  library_metric(kind, options = options)
}

mx.metric.accuracy <- library_metric("accuracy")
mx.metric.top_k_accuracy <- library_metric("top_k_accuracy")
mx.metric.mse <- library_metric("mse")
mx.metric.rmse <- library_metric("rmse")
mx.metric.mae <- library_metric("mae")
mx.metric.rmsle <- library_metric("rmsle")
mx.metric.logloss <- library_metric("logloss")
mx.metric.logistic_acc <- library_metric("logistic_acc", "accuracy")
mx.metric.Perplexity <- library_metric("perplexity", "Perplexity", c(ignore_label = "-1"), TRUE)

print.mx.metric <- function(x, ...) show_lines(x, paste0("<metric ", x$get(x$init())$name, ">"))

# Follows a metric of the last label and the first output. Gives the library's `handles` for it,
# its state() for get(), and restart().
track_metric <- function(metric, label_count) {
  if (is.null(metric)) {
    return(list(handles = list(), state = function() NULL, restart = function() NULL))
  }
  require_that(
    is.list(metric) && is.function(metric$update),
    "the metric",
    "mx.metric.mse or the like",
    metric
  )
  state <- metric$init()
  tracker <- list(state = function() state, restart = function() state <<- metric$init())
  create <- attr(metric$update, "create")
  if (is.null(create)) {
    handle <- .Call(C_metric_of_function, function(about, labels, outputs) {
      label <- if (label_count > 0) labels[[label_count]]
      state <<- metric$update(copy_of(label), copy_of(outputs[[1]]), state)
      TRUE
    })
  } else {
    handle <- create(outputs = "(0)", labels = tuple_text(max(label_count - 1, 0)))
    tracker$state <- function() c(1, .Call(C_metric_value, handle))
  }
  c(tracker, list(handles = list(scoped(handle, parent.frame()))))
}
