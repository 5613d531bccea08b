# Callbacks: functions of the round, the number of the batch (0 after a round), and an environment.

mx.metric.logger <- setRefClass(
  "mx.metric.logger",
  fields = list(train = "numeric", eval = "numeric")
)

# `state` is env$train.metric or env$eval.metric.
metric_value <- function(env, state) if (!is.null(state)) as.double(env$metric$get(state)$value)

metric_text <- function(env, state, kind) {
  paste0(kind, "-", env$metric$get(state)$name, "=", metric_value(env, state))
}

mx.callback.log.train.metric <- function(period, logger = NULL) {
  period <- as_whole(period, "period", 1)
  function(iteration, nbatch, env, verbose = TRUE) {
    if (nbatch %% period == 0 && !is.null(env$metric)) {
      if (nbatch > 0 && verbose) {
        message("Batch [", nbatch, "] ", metric_text(env, env$train.metric, "Train"))
      }
      if (!is.null(logger)) {
        logger$train <- c(logger$train, metric_value(env, env$train.metric))
        logger$eval <- c(logger$eval, metric_value(env, env$eval.metric))
      }
    }
    TRUE
  }
}

mx.callback.log.speedometer <- function(batch.size, frequency = 50) {
  since <- NULL
  function(iteration, nbatch, env, verbose = TRUE) {
    now <- c(batches = nbatch, seconds = as.numeric(Sys.time()))
    if (nbatch <= 1 || is.null(since)) {
      since <<- now
    } else if (nbatch %% frequency == 0 && verbose) {
      passed <- now - since
      speed <- round(batch.size * passed[["batches"]] / passed[["seconds"]], 1)
      score <- if (!is.null(env$metric)) metric_text(env, env$train.metric, " Train")
      message("Batch [", nbatch, "] Speed: ", speed, " samples/sec", score)
      since <<- now
    }
    TRUE
  }
}

mx.callback.save.checkpoint <- function(prefix, period = 1) {
  period <- as_whole(period, "period", 1)
  function(iteration, nbatch, env, verbose = TRUE) {
    if (iteration %% period == 0) {
      mx.model.save(env$model, prefix, iteration)
      if (verbose) message("Model checkpoint saved to ", parameter_file(prefix, iteration))
    }
    TRUE
  }
}

mx.callback.early.stop <- function(
  train.metric = NULL,
  eval.metric = NULL,
  bad.steps = NULL,
  maximize = FALSE,
  verbose = FALSE
) {
  beats <- function(value, other) isTRUE(if (maximize) value > other else value < other)
  reports <- verbose
  function(iteration, nbatch, env, verbose = FALSE) {
    latest <- metric_value(env, env$eval.metric)
    # The record lives with the run, so that one callback can serve several.
    if (!is.null(latest)) {
      is_worse <- beats(env$best.score, latest)
      env$bad.rounds <- if (is_worse) env$bad.rounds + 1 else 0
      if (!is_worse) env$best.score <- latest
    }
    stops <- beats(metric_value(env, env$train.metric), train.metric) ||
      beats(latest, eval.metric) ||
      isTRUE(env$bad.rounds >= bad.steps)
    if (stops && reports) {
      message("Stopping early, after round ", iteration)
    }
    !stops
  }
}

# Redraws one line of the console. `total` is NA if the number of batches is not known.
show_progress <- function(iteration, nbatch, total) {
  filled <- if (is.na(total)) 0 else min(30, (30 * nbatch) %/% total)
  bar <- if (is.na(total)) {
    ""
  } else {
    paste0("/", total, " |", strrep("=", filled), strrep(" ", 30 - filled), "|")
  }
  if (is.na(total) || nbatch == 1 || filled > (30 * (nbatch - 1)) %/% total) {
    message("\r[", iteration, "] batch ", nbatch, bar, appendLF = FALSE)
  }
}
