# Multi-layer perceptrons, from a matrix or from a formula and a data frame.

perceptron <- function(input, hidden_node, out_node, dropout, activation) {
  count <- length(hidden_node)
  for (option in list(activation, dropout %||% 0)) {
    require_that(
      length(option) %in% c(1, count),
      "activation and dropout",
      "one value, or one for each hidden layer",
      option
    )
  }
  for (i in seq_len(count)) {
    input <- compose("FullyConnected", list(input, num_hidden = hidden_node[i]))
    input <- compose("Activation", list(input, act_type = rep_len(activation, count)[i]))
    rate <- rep_len(dropout %||% 0, count)[i]
    if (!isTRUE(rate == 0)) input <- compose("Dropout", list(input, p = rate))
  }
  compose("FullyConnected", list(input, num_hidden = out_node))
}

mx.mlp <- function(
  data,
  label,
  hidden_node = 1,
  out_node,
  dropout = NULL,
  activation = "tanh",
  out_activation = "softmax",
  ctx = mx.ctx.default(),
  ...,
  device = ctx
) {
  if (length(dropout) == 1) {
    dropout <- c(numeric(length(hidden_node[-1])), dropout)
  }
  heads <- c(
    softmax = "SoftmaxOutput",
    rmse = "LinearRegressionOutput",
    logistic = "LogisticRegressionOutput"
  )
  head <- heads[[as_choice(out_activation, "out_activation", names(heads))]]
  scores <- perceptron(mx.symbol.Variable("data"), hidden_node, out_node, dropout, activation)
  mx.model.FeedForward.create(
    compose(head, list(scores)),
    X = data,
    y = if (!missing(label)) label,
    ctx = device,
    ...
  )
}

# The variables of a formula, with the factors' levels if those are known.
model_frame <- function(terms, data, levels = NULL) {
  frame <- stats::model.frame(terms, data, na.action = stats::na.pass, xlev = levels)
  for (name in names(frame)) {
    column <- t(as.matrix(frame[[name]]))
    is_bad <- is.na(column) | is.infinite(column)
    if (any(is_bad)) fail_at_row(column, is_bad, name, "a value")
  }
  frame
}

# One column for each example, and one row for each number or level.
design_matrix <- function(frame) {
  terms <- stats::delete.response(stats::terms(frame))
  factors <- Filter(Negate(is.numeric), frame[vapply(attr(terms, "variables"), deparse1, "")[-1]])
  indicators <- lapply(factors, function(x) {
    stats::contrasts(if (is.character(x)) factor(x) else x, FALSE)
  })
  columns <- stats::model.matrix(terms, frame, if (length(indicators) > 0) indicators)
  t(columns[, attr(columns, "assign") > 0, drop = FALSE])
}

spread <- function(x) if (isTRUE(stats::sd(x) > 0)) stats::sd(x) else 1

# The scaling of inputs and response is part of the graph, so a checkpoint takes raw values.
table_network <- function(response, classes, ...) {
  centered <- invoke("broadcast_sub", lapply(c("data", "input_center"), mx.symbol.Variable))
  scaled <- invoke("broadcast_div", list(centered, mx.symbol.Variable("input_scale")))
  scores <- perceptron(scaled, out_node = max(length(classes), 1), ...)
  if (is.null(classes)) {
    unit <- spread(response)
    compose("LinearRegressionOutput", list(scores * unit + mean(response), grad_scale = unit^-2))
  } else {
    compose("SoftmaxOutput", list(scores))
  }
}

mx.fit <- function(
  formula,
  data,
  hidden_node = 32,
  activation = "relu",
  dropout = NULL,
  eval.data = NULL,
  eval.metric = NULL,
  num.round = 50,
  array.batch.size = 32,
  optimizer = "adam",
  learning.rate = if (is.character(optimizer)) 0.01,
  initializer = mx.init.Xavier(),
  ...
) {
  require_that(
    inherits(formula, "formula") && length(formula) == 3,
    "formula",
    "one like y ~ x",
    formula
  )
  frame <- model_frame(formula, data)
  terms <- stats::terms(frame)
  levels <- stats::.getXlevels(terms, frame)
  response <- stats::model.response(frame)
  require_that(NCOL(response) == 1, "the response", "one column", NCOL(response))
  classes <- if (!is.numeric(response)) levels(as.factor(response))
  examples <- function(frame) {
    y <- stats::model.response(frame)
    if (!is.null(classes) && !all(y %in% classes)) {
      fail_at_row(y, !y %in% classes, names(frame)[1], paste("one of", toString(classes)))
    }
    list(
      data = design_matrix(frame),
      label = if (is.null(classes)) as.vector(y) else match(y, classes) - 1
    )
  }
  training <- examples(frame)
  scaling <- list(
    input_center = rowMeans(training$data),
    input_scale = apply(training$data, 1, spread)
  )
  network <- table_network(
    response,
    classes,
    hidden_node = hidden_node,
    dropout = dropout,
    activation = activation
  )
  model <- mx.model.FeedForward.create(
    network,
    training$data,
    training$label,
    eval.data = if (!is.null(eval.data)) examples(model_frame(terms, eval.data, levels)),
    eval.metric = eval.metric %||% if (is.null(classes)) mx.metric.rmse else mx.metric.accuracy,
    num.round = num.round,
    array.batch.size = array.batch.size,
    array.layout = "colmajor",
    optimizer = optimizer,
    learning.rate = learning.rate,
    initializer = initializer,
    arg.params = lapply(scaling, as.matrix),
    fixed.param = names(scaling),
    ...
  )
  design <- list(terms = stats::delete.response(terms), levels = levels, classes = classes)
  invisible(structure(model, design = design, class = c("MXTableModel", class(model))))
}

predict.MXTableModel <- function(object, newdata, type = c("response", "prob"), ...) {
  design <- attr(object, "design")
  frame <- model_frame(design$terms, newdata, design$levels)
  stats::.checkMFClasses(attr(design$terms, "dataClasses"), frame)
  scores <- t(predict.MXFeedForwardModel(
    object,
    design_matrix(frame),
    array.layout = "colmajor",
    ...
  ))
  if (match.arg(type) == "prob") {
    colnames(scores) <- design$classes %||% fail("a regression has no probabilities")
    scores
  } else if (is.null(design$classes)) {
    drop(scores)
  } else {
    factor(design$classes[max.col(scores, "first")], design$classes)
  }
}
