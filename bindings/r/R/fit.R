# Running the library's training and prediction loops. A "network" is a symbol or, for bucketing,
# a list of them that is named like the buckets.

label_arguments <- function(symbol) grep("label$", arguments(symbol), value = TRUE)

data_argument <- function(symbol) {
  found <- grep("data$", arguments(symbol), value = TRUE)
  if (length(found) == 1) found else "data"
}

# The module lasts until the caller returns.
open_module <- function(
  network,
  inputs,
  labels,
  ctx,
  precision,
  fixed = NULL,
  frame = parent.frame()
) {
  devices <- vapply(as_list(ctx %||% mx.ctx.default()), function(x) format(as_context(x)), "")
  first <- as_list(network)[[1]]
  options <- c(device = toString(devices), precision = toString(precision))
  module <- scoped(.Call(C_module_create, first, inputs, labels, fixed, options), frame)
  if (is.list(network)) scoped(.Call(C_module_with_buckets, module, network), frame) else module
}

set_parameters <- function(module, model, not_wanted, allow_missing, allow_extra) {
  arrays <- mx.util.filter.null(c(list(), model$arg.params, model$aux.params))
  arrays <- lapply(arrays[!names_of(arrays) %in% not_wanted], as_ndarray)
  .Call(C_module_set_parameters, module, arrays, load_flags(allow_missing, allow_extra))
}

load_flags <- function(allow_missing, allow_extra) {
  as_flag(allow_missing, "allow.missing") + 2L * as_flag(allow_extra, "allow.extra.params")
}

# The arrays of a batch for the named inputs. Those in `states` that it lacks start as zeros.
batch_arrays <- function(batch, symbol, inputs, labels, states = NULL) {
  pick <- function(name, fallback) {
    array <- batch[[name]] %||% (if (!is.null(fallback)) batch[[fallback]])
    as_examples(
      array %||% fail("expected ", name, " in the batch, found ", toString(names(batch))),
      name
    )
  }
  fields <- setdiff(inputs, setdiff(states, names(batch)))
  arrays <- c(
    sapply(fields, pick, if (length(fields) == 1) "data", simplify = FALSE),
    sapply(labels, pick, if (length(labels) == 1) "label", simplify = FALSE)
  )
  if (length(fields) < length(inputs)) {
    absent <- setdiff(inputs, fields)
    arrays[absent] <- lapply(
      infer_shapes(symbol, lapply(arrays, dim), TRUE)$arg.shapes[absent],
      mx.nd.zeros
    )
  }
  arrays
}

# The library's iterator for an R object, which lasts at least until the caller returns.
open_feed <- function(iterator, network, inputs, labels, states = NULL, frame = parent.frame()) {
  require_that(is.mx.dataiter(iterator), "the data", "an iterator", iterator)
  if (
    !is.null(handle_of(iterator)) && length(inputs) == 1 && length(labels) <= 1 && !is.list(network)
  ) {
    return(handle_of(iterator))
  }
  start <- function(...) {
    iterator$reset()
    TRUE
  }
  next_batch <- function(...) {
    if (!as_flag(iterator$iter.next(), "iter.next()")) {
      return(FALSE)
    }
    bucket <- if (is.list(network)) {
      match(as_choice(names(iterator$bucketID), "the bucket", names(network)), names(network))
    } else {
      0
    }
    arrays <- batch_arrays(
      iterator$value(),
      as_list(network)[[max(bucket, 1)]],
      inputs,
      labels,
      states
    )
    list(arrays[inputs], arrays[labels], as_whole(iterator$num.pad(), "num.pad()"), bucket - 1)
  }
  scoped(
    .Call(C_iterator_of_functions, length(inputs), length(labels), list(start, next_batch)),
    frame
  )
}

# MXNet's R optimizers decay every parameter, where the library's spare biases.
decaying_names <- function(symbol, inputs) {
  notes <- names(as_pairs(.Call(C_symbol_all_attributes, symbol)))
  parameters <- setdiff(arguments(symbol), inputs)
  parameters[!paste0(parameters, "$__wd_mult__") %in% notes]
}

# Says whether all of them want to go on.
run_callbacks <- function(callbacks, ...) {
  !any(vapply(as_list(callbacks), function(callback) isFALSE(callback(...)), NA))
}

# `job` has the arguments of mx.model.FeedForward.create(), with iterators as the data.
fit_network <- function(network, job, inputs, labels, states = NULL) {
  symbol <- as_list(network)[[1]]
  first <- as_whole(job$begin.round, "begin.round")
  last <- as_whole(job$num.round, "num.round", first - 1)
  store <- store_handle(job$kvstore)
  module <- open_module(
    network,
    inputs,
    labels,
    job$ctx,
    job$precision,
    intersect(job$fixed.param, setdiff(arguments(symbol), c(inputs, labels)))
  )
  .Call(C_module_set_store, module, store)
  set_parameters(module, job, c(inputs, labels), TRUE, job$allow.extra.params)
  optimizer <- start_optimizer(job$optimizer)
  initializer <- scoped(initializer_handle(job$initializer))
  .Call(
    C_module_prepare,
    module,
    initializer,
    scoped(optimizer$handle),
    decaying_names(symbol, c(inputs, labels))
  )
  feed <- open_feed(job$X, network, inputs, labels, states)
  eval_feed <- if (!is.null(job$eval.data)) {
    open_feed(job$eval.data, network, inputs, labels, states)
  }
  training <- track_metric(job$eval.metric, length(labels))
  validation <- track_metric(job$eval.metric, length(labels))

  env <- list2env(list(
    metric = job$eval.metric,
    symbol = network,
    begin.round = first,
    end.round = last
  ))
  history <- NULL
  current_model <- function() as_model(network, .Call(C_module_parameters, module), history)
  makeActiveBinding("model", function() current_model(), env)
  shows_progress <- job$verbose && isTRUE(getOption("moxie.progress", interactive()))
  total <- .Call(C_iterator_batch_count, feed)
  updates <- 1

  after_batch <- function(about, ...) {
    updates <<- updates + 1
    optimizer$prepare(updates)
    if (shows_progress) {
      show_progress(about[1], about[2], total)
    }
    env$train.metric <- training$state()
    run_callbacks(job$batch.end.callback, about[1], about[2], env)
    TRUE
  }
  after_epoch <- function(about, ...) {
    total <<- about[2]
    env$train.metric <- training$state()
    training$restart()
    if (!is.null(eval_feed) && !is.null(env$metric)) {
      validation$restart()
      .Call(C_module_score, module, eval_feed, validation$handles)
      env$eval.metric <- validation$state()
    }
    if (shows_progress) {
      message("\r", strrep(" ", 60), "\r", appendLF = FALSE)
    }
    history <<- rbind(history, report_round(about[1], env, job$verbose))
    run_callbacks(job$epoch.end.callback, about[1], 0, env, verbose = job$verbose)
  }

  if (job$verbose) {
    message("Start training with ", max(length(as_list(job$ctx)), 1), " devices")
  }
  follow_r_seed()
  optimizer$prepare(updates)
  needs_batches <- shows_progress ||
    !is.null(job$batch.end.callback) ||
    !is.null(job$optimizer$scheduler)
  .Call(
    C_module_fit,
    module,
    feed,
    training$handles,
    first,
    last,
    list(if (needs_batches) after_batch, after_epoch)
  )
  for (iterator in c(job$X, job$eval.data)) {
    iterator$reset()
  }
  model <- current_model()
  current_model <- function() model
  model
}

# Gives the round's row of the history.
report_round <- function(round, env, verbose) {
  states <- mx.util.filter.null(list(Train = env$train.metric, Validation = env$eval.metric))
  for (kind in if (verbose) names(states)) {
    message("[", round, "] ", metric_text(env, states[[kind]], kind))
  }
  if (length(states) > 0) {
    data.frame(
      round = round,
      metric = env$metric$get(states$Train)$name,
      train = metric_value(env, states$Train),
      validation = metric_value(env, states$Validation) %||% NA_real_
    )
  }
}
