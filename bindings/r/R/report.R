# Printing and plotting models.

mx.model.history <- function(model) attr(model, "history")

format.MXFeedForwardModel <- function(x, ...) {
  x <- mx.unserialize(x)
  count <- format(sum(lengths(x$arg.params)), big.mark = ",", scientific = FALSE)
  last <- utils::tail(mx.model.history(x), 1)
  scores <- stats::na.omit(c(training = last$train, validation = last$validation))
  c(
    paste0(
      "A model of ",
      count,
      " parameters, with the output ",
      toString(outputs(as_list(x$symbol)[[1]]))
    ),
    sprintf("Round %d: %s %s %.4g", last$round, names(scores), last$metric, scores)
  )
}

print.MXFeedForwardModel <- function(x, ...) show_lines(x, format(x))

summary.MXFeedForwardModel <- function(object, ...) {
  model <- mx.unserialize(object)
  symbol <- as_list(model$symbol)[[1]]
  shapes <- lapply(model$arg.params[names(model$arg.params) %in% arguments(symbol)], dim)
  as_page(c(drawing(symbol, shapes), format(object)))
}

plot.MXFeedForwardModel <- function(x, xlab = "round", ylab = NULL, ...) {
  history <- mx.model.history(x) %||% fail("there is nothing to plot: train with an eval.metric")
  curves <- Filter(function(curve) !all(is.na(curve)), history[c("train", "validation")])
  styles <- seq_along(curves)
  ylab <- ylab %||% history$metric[1]
  graphics::matplot(
    history$round,
    curves,
    type = "o",
    pch = 20,
    lty = styles,
    col = styles,
    xlab = xlab,
    ylab = ylab,
    ...
  )
  graphics::legend("right", names(curves), lty = styles, col = styles, bty = "n")
  invisible(history)
}
