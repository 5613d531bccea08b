# Prediction, for which there may be no labels.

# A loss head's output does not depend on its label, but a label that is reshaped on its way there
# has no shape to infer. So each such head gets a variable of its own, which is never fed.
without_label_paths <- function(symbol) {
  mx.symbol.Group(lapply(seq_along(outputs(symbol)), function(i) {
    head <- symbol[[i]]
    operator <- head_operator(head)
    if (!grepl("Output$|^Softmax$", operator) || head_operator(children(head)[[2]]) == "null") {
      return(head)
    }
    inputs <- list(children(head)[[1]], mx.symbol.Variable(paste0(".unused", i)))
    compose(operator, c(inputs, head$attributes, name = sub("_output$", "", outputs(head))))
  }))
}

# Those of the symbol's labels that a batch with these fields has.
labels_among <- function(fields, symbol) {
  labels <- label_arguments(symbol)
  if (all(labels %in% fields) || length(labels) == 1 && "label" %in% fields) labels
}

# Gives the first output. Arguments that are neither inputs nor parameters count as labels.
predict_network <- function(
  model,
  iterator,
  inputs,
  ctx,
  allow.extra.params,
  states = NULL,
  precision = "float32"
) {
  network <- lapply(as_list(model$symbol), without_label_paths)
  symbol <- network[[1]]
  if (!is.list(model$symbol)) {
    network <- symbol
  }
  others <- setdiff(arguments(symbol), c(inputs, names(model$arg.params)))
  labels <- union(label_arguments(symbol), others[!grepl(parameter_names, others)])
  dropped <- setdiff(arguments(as_list(model$symbol)[[1]]), arguments(symbol))
  module <- open_module(network, inputs, labels, ctx, precision)
  set_parameters(module, model, c(inputs, labels, dropped), FALSE, allow.extra.params)
  is_fed_by_r <- is.null(handle_of(iterator)) || length(inputs) > 1
  fed <- if (is_fed_by_r) labels_among(field_names(iterator), symbol)
  results <- .Call(C_module_predict, module, open_feed(iterator, network, inputs, fed, states))
  iterator$reset()
  if (length(dim(results[[1]])) == 1) t(as.array(results[[1]])) else as.array(results[[1]])
}

predict.MXFeedForwardModel <- function(
  object,
  X,
  ctx = NULL,
  array.batch.size = 128,
  array.layout = "auto",
  allow.extra.params = FALSE,
  ...,
  precision = "float32"
) {
  given <- list(...)
  object <- mx.unserialize(if (missing(object)) given$model else object)
  X <- as_table(if (missing(X)) given$newdata else X)
  symbol <- without_label_paths(as_list(object$symbol)[[1]])
  free <- setdiff(arguments(symbol), c(names(object$arg.params), label_arguments(symbol)))
  inputs <- c(intersect(data_argument(symbol), arguments(symbol)), free)[1]
  # NULL if some shapes stay unknown, and FALSE if the data does not fit.
  shapes_for <- function(shape) {
    shapes <- c(setNames(list(shape), inputs), lapply(object$arg.params, dim))
    shapes <- shapes[names(shapes) %in% arguments(symbol)]
    tryCatch(infer_shapes(symbol, shapes), moxie_error = function(error) FALSE)
  }
  if (is.mx.dataiter(X)) {
    fields <- if (is.null(handle_of(X))) intersect(field_names(X), free)
    inputs <- if (length(fields) > 0) fields else inputs
  } else {
    takes <- function(width) !isFALSE(shapes_for(c(width, 1)))
    X <- in_layout(X, choose_layout(X, array.layout, c(takes(ncol(X)), takes(nrow(X)))))
    # Where nothing else settles a label's shape, each example gets one zero.
    zeros <- if (is.null(shapes_for(dim(X) %||% length(X)))) numeric(example_count(X))
    X <- mx.model.init.iter(X, zeros, array.batch.size, FALSE)
  }
  predict_network(object, X, inputs, ctx, allow.extra.params, precision = precision)
}
