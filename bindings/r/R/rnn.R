# Recurrent networks. Data is (features, steps, batch), or (steps, batch) with an embedding.

# Gives the data as the library's (steps, batch, features).
rnn_input <- function(data, input_size, num_embed, prefix) {
  if (!is.null(num_embed)) {
    weight <- mx.symbol.Variable(paste0(prefix, "embed.weight"))
    data <- compose(
      "Embedding",
      list(
        data,
        weight,
        input_dim = input_size,
        output_dim = num_embed,
        name = paste0(prefix, "embed")
      )
    )
  }
  compose("swapaxes", list(data, dim1 = 0, dim2 = 1))
}

# `given` has the arguments that the two kinds of graph share.
rnn_head <- function(steps, label, given) {
  is_to_one <- as_choice(given$config, "config", c("seq-to-one", "one-to-one")) == "seq-to-one"
  lengths <- if (given$masking) mx.symbol.Variable("seq.mask")
  masked <- list(
    steps,
    lengths,
    use_sequence_length = given$masking,
    name = paste0(given$prefix, "mask")
  )
  hidden <- compose(if (is_to_one) "SequenceLast" else "SequenceMask", masked)
  if (!is_to_one) {
    hidden <- compose("swapaxes", list(hidden, dim1 = 0, dim2 = 1))
  }
  if (is.null(given$loss_output)) {
    return(hidden)
  }
  if (!is_to_one) {
    hidden <- compose("Reshape", list(hidden, shape = c(0, -3)))
    label <- compose(
      "Reshape",
      list(label, shape = if (given$loss_output == "softmax") -1 else c(given$num_decode, -1))
    )
  }
  names <- paste0(given$prefix, c("cls.weight", "cls.bias", "decode"))
  parameters <- lapply(names[1:2], mx.symbol.Variable)
  scores <- compose(
    "FullyConnected",
    list(hidden, parameters, num_hidden = given$num_decode, name = names[3])
  )
  heads <- c(
    softmax = "SoftmaxOutput",
    linear = "LinearRegressionOutput",
    logistic = "LogisticRegressionOutput",
    MAE = "MAERegressionOutput"
  )
  head <- heads[[as_choice(given$loss_output, "loss_output", names(heads))]]
  ignoring <- if (head == "SoftmaxOutput") {
    list(use_ignore = given$ignore_label != -1, ignore_label = given$ignore_label)
  }
  compose(head, c(list(scores, label, name = paste0(given$prefix, "loss")), ignoring))
}

rnn.graph <- function(
  num_rnn_layer,
  input_size = NULL,
  num_embed = NULL,
  num_hidden,
  num_decode,
  dropout = 0,
  ignore_label = -1,
  bidirectional = FALSE,
  loss_output = NULL,
  config,
  cell_type,
  masking = FALSE,
  output_last_state = FALSE,
  rnn.state = NULL,
  rnn.state.cell = NULL,
  prefix = ""
) {
  variable <- function(name) mx.symbol.Variable(paste0(prefix, name))
  steps <- compose(
    "RNN",
    list(
      rnn_input(mx.symbol.Variable("data"), input_size, num_embed, prefix),
      variable("rnn.params.weight"),
      rnn.state %||% variable("rnn.state"),
      if (cell_type == "lstm") rnn.state.cell %||% variable("rnn.state.cell"),
      state_size = num_hidden,
      num_layers = num_rnn_layer,
      bidirectional = bidirectional,
      mode = cell_type,
      state_outputs = output_last_state,
      p = dropout,
      name = paste0(prefix, "RNN")
    )
  )
  rnn_head(steps[[1]], mx.symbol.Variable("label"), environment())
}

rnn.graph.unroll <- function(
  num_rnn_layer,
  seq_len,
  input_size = NULL,
  num_embed = NULL,
  num_hidden,
  num_decode,
  dropout = 0,
  ignore_label = -1,
  loss_output = NULL,
  init.state = NULL,
  config,
  cell_type = "lstm",
  masking = FALSE,
  output_last_state = FALSE,
  prefix = "",
  data_name = "data",
  label_name = "label"
) {
  is_lstm <- as_choice(cell_type, "cell_type", c("lstm", "gru")) == "lstm"
  sequence <- rnn_input(mx.symbol.Variable(data_name), input_size, num_embed, prefix)
  sequence <- compose(
    "SliceChannel",
    list(sequence, num_outputs = seq_len, axis = 0, squeeze_axis = TRUE)
  )
  steps <- lapply(1:seq_len, function(step) sequence[[step]])
  last_states <- list()
  for (layer in 1:num_rnn_layer) {
    cell <- (if (is_lstm) mx.nn.LSTMCell else mx.nn.GRUCell)(num_hidden)
    names <- paste0(prefix, "l", layer, ".", chartr("_", ".", names(mx.nn.parameters(cell))))
    parameters <- lapply(names, mx.symbol.Variable)
    names <- paste0("init_", prefix, layer, c("_h", if (is_lstm) "_c"))
    state <- init.state[[layer]] %||% lapply(names, mx.symbol.Variable, shape = c(num_hidden, 0))
    for (step in seq_along(steps)) {
      input <- if (layer > 1 && dropout > 0) {
        compose("Dropout", list(steps[[step]], p = dropout))
      } else {
        steps[[step]]
      }
      results <- .Call(C_layer_compose, layer_handle(cell), c(input, state), parameters)
      steps[[step]] <- results[[1]]
      state <- results[-1]
    }
    last_states <- c(last_states, lapply(state, function(x) compose("BlockGrad", list(x))))
  }
  head <- rnn_head(compose("stack", list(steps)), mx.symbol.Variable(label_name), environment())
  if (output_last_state) mx.symbol.Group(head, last_states) else head
}

# What is neither a parameter nor a label comes from the batch or, as a state, is zero.
sequence_inputs <- function(network, known = NULL) {
  symbol <- as_list(network)[[1]]
  names <- setdiff(arguments(symbol), c(known, label_arguments(symbol)))
  inputs <- grep(parameter_names, names, value = TRUE, invert = TRUE)
  list(all = inputs, states = setdiff(inputs, c(data_argument(symbol), "seq.mask")))
}

mx.model.buckets <- function(
  symbol,
  train.data,
  eval.data = NULL,
  metric = NULL,
  arg.params = NULL,
  aux.params = NULL,
  fixed.params = NULL,
  num.round = 1,
  begin.round = 1,
  initializer = mx.init.uniform(0.01),
  optimizer = "sgd",
  ctx = NULL,
  batch.end.callback = NULL,
  epoch.end.callback = NULL,
  kvstore = "local",
  verbose = TRUE,
  metric_cpu = TRUE,
  ...,
  precision = "float32"
) {
  job <- mget(setdiff(names(formals()), "..."))
  job$optimizer <- as_optimizer(optimizer, ...)
  job <- c(
    job,
    list(
      X = train.data,
      eval.metric = metric,
      fixed.param = fixed.params,
      allow.extra.params = FALSE
    )
  )
  inputs <- sequence_inputs(symbol, names(arg.params))
  labels <- label_arguments(as_list(symbol)[[1]])
  invisible(fit_network(symbol, job, inputs$all, labels, inputs$states))
}

mx.infer.rnn <- function(infer.data, model, ctx = mx.cpu()) {
  inputs <- sequence_inputs(model$symbol, names(model$arg.params))
  predict_network(model, infer.data, inputs$all, ctx, FALSE, inputs$states)
}

mx.infer.rnn.one <- function(
  infer.data,
  symbol,
  arg.params,
  aux.params,
  input.params = NULL,
  ctx = mx.cpu()
) {
  inputs <- sequence_inputs(symbol, names(arg.params))
  infer.data$reset()
  while (infer.data$iter.next()) {
    batch <- c(input.params, infer.data$value())
  }
  infer.data$reset()
  symbol <- without_label_paths(symbol)
  labels <- labels_among(names(batch), symbol)
  arrays <- c(batch_arrays(batch, symbol, inputs$all, labels, inputs$states), arg.params)
  arrays <- arrays[names(arrays) %in% arguments(symbol)]
  exec <- do.call(mx.simple.bind, c(list(symbol, ctx), lapply(arrays, dim)))
  mx.exec.update.arg.arrays(exec, arrays, match.name = TRUE)
  mx.exec.update.aux.arrays(exec, aux.params, match.name = TRUE)
  mx.exec.forward(exec, is.train = FALSE)
  exec$ref.outputs
}

mx.infer.rnn.one.unroll <- function(
  infer.data,
  symbol,
  num_hidden,
  arg.params,
  aux.params,
  init_states = NULL,
  ctx = mx.cpu()
) {
  if (!is.null(init_states)) {
    # In the order of the last states: each layer's h, and then its c.
    names <- grep("^init_", arguments(symbol), value = TRUE)
    names <- names[order(as.integer(sub(".*?(\\d+)_.$", "\\1", names)), endsWith(names, "c"))]
    init_states <- in_order(init_states, names, "init_states")
  }
  mx.infer.rnn.one(infer.data, symbol, arg.params, aux.params, init_states, ctx)
}
