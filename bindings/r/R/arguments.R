# Checks of arguments, and their conversion to what the library takes.

fail <- function(..., class = NULL) {
  stop(errorCondition(paste0(...), class = c(class, "moxie_error")))
}

# The C code calls this with a message such as "ValueError: ...".
fail_in_library <- function(message) {
  fail(sub("^\\w+: ", "", message), class = sub("(?s):.*", "", message, perl = TRUE))
}

# Fails with "WHAT: expected WANTED, found VALUE".
require_that <- function(condition, what, wanted, found) {
  if (!isTRUE(condition)) {
    is_plain <- is.null(found) || is.atomic(found) && !is.object(found) && length(found) <= 8
    shown <- if (is_plain) deparse1(found, control = NULL) else class(found)[1]
    fail(what, ": expected ", wanted, ", found ", shown)
  }
}

`%||%` <- function(x, fallback) if (is.null(x)) fallback else x

mx.util.filter.null <- function(lst) lst[!vapply(lst, is.null, NA)]

names_of <- function(x) names(x) %||% character(length(x))

as_list <- function(x) {
  if (is.list(x) && !is.object(x)) {
    x
  } else if (is.null(x)) {
    list()
  } else {
    list(x)
  }
}

only_or_all <- function(results) if (length(results) == 1) results[[1]] else results

# Fractions are dropped, since old scripts compute sizes by division.
as_shape <- function(x, what = "shape") {
  fits <- is.numeric(x) && length(x) > 0 && all(x >= 0 & x <= .Machine$integer.max)
  require_that(fits, what, "extents that are not negative", x)
  as.integer(x)
}

as_whole <- function(x, what, least = 0, most = .Machine$integer.max) {
  fits <- is.numeric(x) && length(x) == 1 && x >= least && x <= most && x == trunc(x)
  require_that(fits, what, paste("a whole number from", least, "to", most), x)
  as.integer(x)
}

as_flag <- function(x, what) {
  require_that(is.atomic(x) && length(x) == 1 && !is.na(as.logical(x)), what, "TRUE or FALSE", x)
  as.logical(x)
}

as_choice <- function(x, what, choices) {
  require_that(is.character(x) && x %in% choices, what, paste("one of", toString(choices)), x)
  x
}

number_text <- function(x) {
  text <- sprintf("%.15g", x)
  is_inexact <- as.numeric(chartr(",", ".", text)) != x
  text[is_inexact] <- sprintf("%.17g", x[is_inexact])
  chartr(",", ".", text)
}

tuple_text <- function(x) paste0("(", paste(number_text(x), collapse = ", "), ")")

# A vector is in R's order of axes, which is the reverse of the library's.
option_text <- function(value, key) {
  if (is.mx.context(value)) {
    return(format(value))
  }
  is_plain <- is.numeric(value) || (is.character(value) || is.logical(value)) && length(value) == 1
  require_that(is_plain && !anyNA(value), key, "numbers, a string, TRUE or FALSE", value)
  if (is.character(value)) {
    value
  } else if (is.logical(value)) {
    if (value) "True" else "False"
  } else if (length(value) == 1 && !endsWith(key, "shape")) {
    number_text(value)
  } else {
    tuple_text(rev(if (key %in% float_lists) value else trunc(value)))
  }
}

as_options <- function(values) {
  values <- mx.util.filter.null(values)
  keys <- chartr(".", "_", names_of(values))
  for (value in values[!nzchar(keys)]) {
    require_that(FALSE, "an option", "a name", value)
  }
  texts <- vapply(seq_along(values), function(i) option_text(values[[i]], keys[i]), "")
  names(texts) <- keys
  texts
}
