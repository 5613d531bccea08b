# Feed-forward models: a list of a symbol and its parameters.

new_model <- function(symbol, arg.params, aux.params, history = NULL) {
  model <- list(symbol = symbol, arg.params = arg.params, aux.params = aux.params)
  structure(model, class = "MXFeedForwardModel", history = history)
}

# From arrays named "arg:NAME" and "aux:NAME".
as_model <- function(symbol, arrays, history = NULL) {
  first <- as_list(symbol)[[1]]
  of_kind <- function(kind) {
    chosen <- arrays[startsWith(names_of(arrays), kind)]
    names(chosen) <- substring(names_of(chosen), 5)
    chosen[order(match(names(chosen), c(arguments(first), first$auxiliary.states)))]
  }
  new_model(symbol, of_kind("arg:"), of_kind("aux:"), history)
}

as_table <- function(X) if (is.data.frame(X) && all(vapply(X, is.numeric, NA))) as.matrix(X) else X

# `fits` says whether a matrix may have its examples in the rows, and whether in the columns.
choose_layout <- function(X, layout, fits) {
  if (as_choice(layout, "array.layout", c("auto", "rowmajor", "colmajor")) != "auto") {
    return(layout)
  }
  if (length(dim(X)) != 2) {
    return("colmajor")
  }
  if (sum(fits) != 1) {
    fail(
      "cannot tell whether the examples of a ",
      nrow(X),
      " x ",
      ncol(X),
      " matrix are its rows or its columns, as ",
      if (any(fits)) "both fit" else "neither fits",
      ": check it, or give array.layout"
    )
  }
  layout <- c("rowmajor", "colmajor")[fits]
  warning("Auto detect layout of input matrix, use ", layout, "..", call. = FALSE)
  layout
}

in_layout <- function(X, layout) {
  if (layout == "rowmajor") {
    require_that(length(dim(X)) == 2, "array.layout = \"rowmajor\"", "two dimensions", dim(X))
  }
  transposed <- if (is_sparse_matrix(X)) Matrix::t else t
  if (layout == "rowmajor") transposed(X) else X
}

mx.model.init.iter <- function(X, y, batch.size, is.train) {
  if (is.mx.dataiter(X)) X else mx.io.arrayiter(X, y, min(batch.size, example_count(X)), is.train)
}

labelled_iterator <- function(X, y, layout, batch.size, is.train) {
  require_that(!is.null(y), "the labels", "one for each example", y)
  X <- in_layout(as_table(X), layout)
  y <- as_table(y)
  has_rows <- length(dim(y)) == 2 && nrow(y) == example_count(X)
  if (has_rows && (layout == "rowmajor" || ncol(y) != nrow(y))) {
    y <- t(y)
  }
  mx.model.init.iter(X, y, batch.size, is.train)
}

# In a symbol's JSON, that of the only output comes last.
head_operator <- function(symbol) {
  json <- if (length(outputs(symbol)) == 1) symbol$as.json() else ""
  sub('.*"op": "(\\w+)".*', "\\1", json)
}

# A softmax head would silently learn nothing from a label that is not one of its classes.
check_classes <- function(symbol, input, iterator, what) {
  labels <- if (inherits(iterator, "MXDataIter")) iterator$.labels
  if (is.null(labels) || !head_operator(symbol) %in% c("SoftmaxOutput", "SVMOutput")) {
    return()
  }
  shapes <- infer_shapes(children(symbol)[[1]], setNames(list(iterator$.shape), input))
  if (length(shapes$out.shapes[[1]]) == 2 && length(labels) == example_count(labels)) {
    classes <- shapes$out.shapes[[1]][1]
    notes <- symbol$attributes
    ignored <- if (isTRUE(tolower(notes$use_ignore) %in% c("true", "1"))) notes$ignore_label %||% -1
    values <- as.array(labels)
    is_bad <- !values %in% c(seq_len(classes) - 1, as.numeric(ignored))
    if (any(is_bad)) fail_at_row(values, is_bad, what, paste("classes from 0 to", classes - 1))
  }
}

mx.model.FeedForward.create <- function(
  symbol,
  X,
  y = NULL,
  ctx = NULL,
  begin.round = 1,
  num.round = 10,
  optimizer = "sgd",
  initializer = mx.init.uniform(0.01),
  eval.data = NULL,
  eval.metric = NULL,
  epoch.end.callback = NULL,
  batch.end.callback = NULL,
  array.batch.size = 128,
  array.layout = "auto",
  kvstore = "local",
  verbose = TRUE,
  arg.params = NULL,
  aux.params = NULL,
  input.names = NULL,
  output.names = NULL,
  fixed.param = NULL,
  allow.extra.params = FALSE,
  metric_cpu = TRUE,
  ...,
  precision = "float32"
) {
  require_that(is.mx.symbol(symbol), "symbol", "a symbol", symbol)
  optimizer <- as_optimizer(optimizer, ...)
  layout_of <- function(X, y) {
    require_that(!is.null(y), "the labels", "one for each example", y)
    choose_layout(X, array.layout, dim(X) == c(NROW(y), example_count(y)))
  }
  if (!is.mx.dataiter(X)) {
    array.layout <- layout_of(X, y)
    X <- labelled_iterator(X, y, array.layout, array.batch.size, TRUE)
  }
  if (!is.null(eval.data) && !is.mx.dataiter(eval.data)) {
    fits <- is.list(eval.data) && all(c("data", "label") %in% names(eval.data))
    require_that(fits, "eval.data", "an iterator or list(data =, label =)", eval.data)
    layout <- layout_of(eval.data$data, eval.data$label)
    eval.data <- labelled_iterator(eval.data$data, eval.data$label, layout, array.batch.size, FALSE)
  }
  inputs <- input.names %||% data_argument(symbol)
  check_classes(symbol, inputs[1], X, "label")
  check_classes(symbol, inputs[1], eval.data, "label of eval.data")
  # Scripts ask for the accuracy of a single output, where there is no highest score to pick.
  if (
    identical(eval.metric, mx.metric.accuracy) && grepl("RegressionOutput", head_operator(symbol))
  ) {
    eval.metric <- mx.metric.logistic_acc
  }
  job <- mget(setdiff(names(formals()), "..."))
  invisible(fit_network(symbol, job, inputs, output.names %||% label_arguments(symbol)))
}

parameter_file <- function(prefix, iteration) {
  sprintf("%s-%04d.params", prefix, as_whole(iteration, "iteration"))
}

# The opposite of as_model.
tagged_arrays <- function(model) {
  of_kind <- function(arrays, kind) setNames(as.list(arrays), sprintf("%s:%s", kind, names(arrays)))
  c(of_kind(model$arg.params, "arg"), of_kind(model$aux.params, "aux"))
}

mx.model.save <- function(model, prefix, iteration) {
  mx.nd.save(tagged_arrays(model), parameter_file(prefix, iteration))
  mx.symbol.save(as_list(model$symbol)[[1]], paste0(prefix, "-symbol.json"))
}

mx.model.load <- function(prefix, iteration) {
  symbol <- mx.symbol.load(paste0(prefix, "-symbol.json"))
  as_model(symbol, mx.nd.load(parameter_file(prefix, iteration)))
}

mx.model.load.onnx <- function(file) {
  do.call(as_model, .Call(C_onnx_import, path.expand(file)))
}

mx.model.save.onnx <- function(model, file, shape = NULL) {
  shapes <- if (is.numeric(shape)) list(data = shape) else as.list(shape)
  are_open <- lapply(shapes, function(extents) rev(is.na(extents)))
  known <- library_shapes(lapply(shapes, function(extents) replace(extents, is.na(extents), 1)))
  arrays <- lapply(tagged_arrays(model), as_ndarray)
  symbol <- as_list(model$symbol)[[1]]
  invisible(.Call(
    C_onnx_export,
    path.expand(file),
    symbol,
    arrays,
    Map(replace, known, are_open, -1L)
  ))
}

mx.serialize <- function(model) {
  plain <- lapply(model[c("arg.params", "aux.params")], lapply, as.array)
  structure(c(list(symbol_json = model$symbol$as.json()), plain), class = "MXFeedForwardModel")
}

mx.unserialize <- function(model) {
  if (is.null(model[["symbol_json"]])) {
    return(model)
  }
  arrays <- lapply(model[c("arg.params", "aux.params")], lapply, mx.nd.array)
  new_model(mx.symbol.load.json(model$symbol_json), arrays[[1]], arrays[[2]])
}

mx.model.extract.model <- function(symbol, train.execs) {
  exec <- as_list(train.execs)[[1]]
  is_trained <- !vapply(exec$ref.grad.arrays, is.null, NA)
  new_model(symbol, exec$arg.arrays[is_trained], exec$aux.arrays)
}
