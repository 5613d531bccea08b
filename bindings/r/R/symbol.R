# Symbols: graphs of operators.

node_counts <- new.env()

is.mx.symbol <- function(x) inherits(x, "MXSymbol")

is.MXSymbol <- is.mx.symbol

next_node_name <- function(operator) {
  hint <- tolower(operator)
  node_counts[[hint]] <- (node_counts[[hint]] %||% -1L) + 1L
  paste0(hint, node_counts[[hint]])
}

# `input_names` is NULL for an operator that takes any number of inputs.
compose <- function(operator, given, input_names = NULL) {
  given <- mx.util.filter.null(given)
  names(given) <- chartr(".", "_", names_of(given))
  is_input <- vapply(given, function(x) is.mx.symbol(x) || is.list(x) && !is.object(x), NA)
  for (value in given[!is_input & names(given) %in% c("", input_names)]) {
    require_that(FALSE, operator, "a symbol as input, and a name for every option", value)
  }
  inputs <- as.list(unlist(given[is_input]))
  is_unnamed <- !nzchar(names_of(inputs))
  if (is.null(input_names) || all(is_unnamed)) {
    names(inputs) <- NULL
  } else {
    names(inputs)[is_unnamed] <- setdiff(input_names, names(inputs))[seq_len(sum(is_unnamed))]
  }
  options <- with_input_count(operator, given[!is_input & names(given) != "name"], length(inputs))
  node <- .Call(C_symbol_operator, operator, as_options(options))
  .Call(C_symbol_compose, node, given[["name"]] %||% next_node_name(operator), inputs)
}

annotate <- function(symbol, texts) {
  for (key in names(texts)) {
    .Call(C_symbol_annotate, symbol, key, texts[[key]])
  }
  symbol
}

mx.symbol.Variable <- function(name, ...) {
  notes <- as_options(list(...))
  names(notes) <- sprintf("__%s__", names(notes))
  annotate(.Call(C_symbol_variable, name), notes)
}

mx.symbol.Group <- function(...) .Call(C_symbol_group, as.list(unlist(list(...))))

mx.symbol.concat <- function(data, num.args = NULL, dim = NULL, name = NULL, ...) {
  compose("concat", list(data, ..., num_args = num.args, dim = dim, name = name))
}

mx.symbol.Concat <- mx.symbol.concat

mx.varg.symbol.Concat <- function(alist) compose("concat", alist)

mx.varg.symbol.concat <- mx.varg.symbol.Concat

mx.symbol.load <- function(file.name) .Call(C_symbol_load, path.expand(file.name))

mx.symbol.load.json <- function(json) .Call(C_symbol_parse, paste(json, collapse = "\n"))

mx.symbol.save <- function(symbol, filename) {
  invisible(.Call(C_symbol_save, symbol, path.expand(filename)))
}

arguments <- function(x) .Call(C_symbol_arguments, x)

outputs <- function(x) .Call(C_symbol_outputs, x)

internals <- function(x) .Call(C_symbol_internals, x)

children <- function(x) .Call(C_symbol_children, x)

mx.apply <- function(x, ...) {
  given <- list(...)
  inputs <- given[names_of(given) != "name"]
  if (!any(nzchar(names(inputs)))) {
    names(inputs) <- NULL
  }
  .Call(C_symbol_compose, .Call(C_symbol_copy, x), given[["name"]], inputs)
}

library_shapes <- function(shapes) {
  require_that(all(nzchar(names_of(shapes))), "shapes", "the name of an input for each", shapes)
  Map(function(shape, name) rev(as_shape(shape, name)), shapes, names(shapes))
}

infer_shapes <- function(symbol, shapes, is_partial = FALSE) {
  shapes <- library_shapes(shapes)
  starts <- cumsum(c(0L, lengths(shapes)))
  groups <- .Call(
    C_symbol_infer,
    symbol,
    names(shapes),
    starts,
    as.integer(unlist(shapes)),
    is_partial
  )
  if (!is.null(groups)) {
    labels <- list(arguments(symbol), outputs(symbol), symbol$auxiliary.states)
    setNames(Map(setNames, groups, labels), c("arg.shapes", "out.shapes", "aux.shapes"))
  }
}

require_shapes <- function(symbol, shapes) {
  infer_shapes(symbol, shapes) %||%
    fail("the shapes of ", toString(names(shapes)), " do not settle those of all arguments")
}

mx.symbol.infer.shape <- function(symbol, ...) infer_shapes(symbol, list(...))

as_pairs <- function(texts) {
  is_key <- seq_along(texts) %% 2 == 1
  setNames(as.list(texts[!is_key]), texts[is_key])
}

`$.MXSymbol` <- function(x, name) {
  switch(
    name,
    arguments = arguments(x),
    outputs = outputs(x),
    auxiliary.states = .Call(C_symbol_states, x),
    attributes = as_pairs(.Call(C_symbol_attributes, x)),
    as.json = function() .Call(C_symbol_json, x),
    debug.str = function() .Call(C_symbol_listing, x),
    get.internals = function() internals(x),
    get.children = function() children(x),
    get.output = function(index) x[[index]],
    infer.shape = function(shapes) infer_shapes(x, shapes),
    apply = function(inputs) do.call(mx.apply, c(list(x), inputs)),
    save = function(filename) mx.symbol.save(x, filename),
    fail("a symbol has no member named ", name)
  )
}

`$<-.MXSymbol` <- function(x, name, value) {
  as_choice(name, "the member to set", "attributes")
  annotate(x, Map(option_text, value, names(value)))
}

`[[.MXSymbol` <- function(x, i) {
  all <- outputs(x)
  place <- if (is.character(i)) match(as_choice(i, "output", all), all) else i
  .Call(C_symbol_output, x, as_whole(place, "output", 1, length(all)) - 1L)
}

format.MXSymbol <- function(x, ...) paste0("<symbol ", toString(outputs(x), width = 70), ">")

print.MXSymbol <- function(x, ...) show_lines(x, format(x))

str.MXSymbol <- function(object, ...) cat(" MXSymbol ", format(object), "\n", sep = "")

# A bare vector is the shape of "data".
drawing <- function(symbol, shape, options = NULL) {
  shapes <- if (is.numeric(shape)) list(data = shape) else as.list(shape)
  .Call(C_symbol_draw, symbol, library_shapes(shapes), options)
}

summary.MXSymbol <- function(object, shape = NULL, ...) as_page(drawing(object, shape))

as_page <- function(text) structure(text, class = "mx.text")

print.mx.text <- function(x, ...) show_lines(x, sub("\n$", "", x))

graph.viz <- function(
  symbol,
  shape = NULL,
  direction = "TD",
  type = "graph",
  graph.width.px = NULL,
  graph.height.px = NULL
) {
  as_choice(type, "type", c("graph", "vis", "dot"))
  if (is.character(symbol)) {
    symbol <- mx.symbol.load.json(symbol)
  }
  dot <- drawing(symbol, shape, c(direction = sub("^TD$", "TB", direction)))
  if (type == "dot" || !requireNamespace("DiagrammeR", quietly = TRUE)) {
    return(as_page(dot))
  }
  # DiagrammeR would take these characters in a node's name for quotes and for R code.
  dot <- gsub("@", "&#64;", gsub("'", "&#39;", dot))
  DiagrammeR::grViz(dot, width = graph.width.px, height = graph.height.px)
}
