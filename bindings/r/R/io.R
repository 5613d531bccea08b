# Data iterators: objects with reset(), iter.next(), value() and num.pad().

Rcpp_MXArrayDataIter <- setRefClass(
  "Rcpp_MXArrayDataIter",
  methods = list(
    reset = function() stop("this iterator has no method reset()"),
    iter.next = function() stop("this iterator has no method iter.next()"),
    value = function() stop("this iterator has no method value()"),
    num.pad = function() 0L
  )
)

Rcpp_MXNativeDataIter <- setRefClass("Rcpp_MXNativeDataIter", contains = "Rcpp_MXArrayDataIter")

is.mx.dataiter <- function(x) inherits(x, c("MXDataIter", "Rcpp_MXArrayDataIter"))

is.MXDataIter <- is.mx.dataiter

new_iterator <- function(..., finalize = function() invisible()) {
  structure(list2env(list(..., finalize = finalize), parent = emptyenv()), class = "MXDataIter")
}

native_iterator <- function(handle, fields = c("data", "label"), ...) {
  batch <- list()
  current <- function() if (length(batch) > 0) batch else fail("no batch: call iter.next() first")
  new_iterator(
    .handle = handle,
    reset = function() {
      batch <<- list()
      invisible(.Call(C_iterator_reset, handle))
    },
    iter.next = function() {
      batch <<- .Call(C_iterator_next, handle)
      length(batch) > 0
    },
    value = function() setNames(lapply(current(), copy_of), fields[seq_along(batch)]),
    num.pad = function() attr(current(), "padding"),
    ...
  )
}

# NULL for an iterator that is written in R.
handle_of <- function(iterator) if (inherits(iterator, "MXDataIter")) iterator$.handle

field_names <- function(iterator) {
  iterator$reset()
  if (iterator$iter.next()) names(iterator$value())
}

open_iterator <- function(name, options) {
  is_path <- grepl("csv$|libsvm$|^path|^image$|^label$|^mean.img$", names_of(options))
  options[is_path] <- lapply(options[is_path], function(x) if (!is.null(x)) path.expand(x))
  native_iterator(.Call(C_iterator_create, name, as_options(options)))
}

example_count <- function(x) utils::tail(dim(x) %||% length(x), 1)

# Examples lie along the last axis, and are what the user's table has as rows.
fail_at_row <- function(x, is_bad, what, wanted) {
  first <- which.max(is_bad)
  row <- format((first - 1) %/% (length(x) / example_count(x)) + 1, scientific = FALSE)
  fail(what, ": expected ", wanted, ", found ", x[first], " in row ", row)
}

as_examples <- function(x, what) {
  if (is.factor(x)) {
    x <- as.integer(x) - 1L
  }
  if (is_sparse_matrix(x)) {
    check_sparse_examples(x, what)
  } else if (!is.mx.ndarray(x)) {
    require_that((is.numeric(x) || is.logical(x)) && length(x) > 0, what, "numbers", x)
    if (anyNA(x) || max(x) == Inf || min(x) == -Inf) {
      fail_at_row(x, !is.finite(x), what, "finite numbers")
    }
  }
  as_ndarray(x)
}

array_iterator <- function(data, label, batch.size, shuffle, seed = NULL) {
  arrays <- c(data, mx.util.filter.null(list(label = label)))
  arrays <- Map(as_examples, arrays, names(arrays))
  count <- example_count(arrays[[1]])
  for (name in names(arrays)) {
    found <- example_count(arrays[[name]])
    require_that(found == count, name, paste(count, "examples along the last axis"), found)
  }
  if (as_flag(shuffle, "shuffle") && is.null(seed)) {
    follow_r_seed()
  }
  batch.size <- as_whole(batch.size, "batch.size", 1)
  options <- as_options(list(batch_size = batch.size, shuffle = shuffle, seed = seed))
  is_data <- seq_along(arrays) <= length(data)
  handle <- .Call(C_iterator_of_arrays, arrays[is_data], arrays[!is_data], options)
  native_iterator(handle, names(arrays), .labels = arrays$label, .shape = dim(arrays[[1]]))
}

mx.io.arrayiter <- function(data, label = NULL, batch.size = 128, shuffle = FALSE) {
  array_iterator(list(data = data), label, batch.size, shuffle)
}

mx.nd.arraypacker <- function() {
  parts <- list()
  list(push = function(nd) parts[[length(parts) + 1]] <<- copy_of(nd), get = function() {
    as.array(invoke("concat", parts, list(dim = 0)))
  })
}

mx.io.extract <- function(iter, field) {
  packer <- mx.nd.arraypacker()
  iter$reset()
  while (iter$iter.next()) {
    batch <- iter$value()
    rows <- as_ndarray(batch[[as_choice(field, "field", names(batch))]])
    packer$push(mx.nd.slice(rows, 0, example_count(rows) - iter$num.pad()))
  }
  iter$reset()
  packer$get()
}

print.MXDataIter <- function(x, ...) show_lines(x, "<data iterator>")

mx.io.bucket.iter <- function(
  buckets,
  batch.size,
  data.mask.element = 0,
  shuffle = FALSE,
  seed = 123
) {
  parts <- lapply(buckets, function(bucket) {
    data <- bucket$data
    is_step <- if (length(dim(data)) == 3) {
      colSums(data != data.mask.element) > 0
    } else {
      data != data.mask.element
    }
    inputs <- list(data = data, seq.mask = pmax(colSums(is_step), 1))
    array_iterator(inputs, bucket$label, batch.size, shuffle, seed)
  })
  counts <- vapply(parts, function(part) .Call(C_iterator_batch_count, part$.handle), 0)
  plan <- array_iterator(list(data = rep(seq_along(parts), counts)), NULL, 1, shuffle, seed)
  self <- new_iterator(
    bucket.names = names(buckets),
    batch.size = batch.size,
    batch.per.epoch = sum(counts),
    init = function() invisible(),
    reset = function() {
      for (part in c(parts, plan)) {
        part$reset()
      }
    },
    iter.next = function() {
      if (!plan$iter.next()) {
        return(FALSE)
      }
      self$bucketID <- setNames(seq_along(parts), names(parts))[as.array(plan$value()$data)]
      parts[[self$bucketID]]$iter.next()
    },
    value = function() parts[[self$bucketID]]$value(),
    num.pad = function() parts[[self$bucketID]]$num.pad()
  )
  self
}

im2rec <- function(
  image_lst,
  root,
  output_rec,
  label_width = 1L,
  pack_label = 0L,
  new_size = -1L,
  nsplit = 1L,
  partid = 0L,
  center_crop = 0L,
  quality = 95L,
  color_mode = 1L,
  unchanged = 0L,
  inter_method = 1L,
  encoding = ".jpg"
) {
  if (nsplit != 1 || partid != 0 || color_mode != 1) {
    fail("im2rec: nsplit, partid and color_mode are not implemented; iterators split and convert")
  }
  formats <- c(.jpg = "jpeg", .jpeg = "jpeg", .png = "png")
  options <- as_options(list(
    resize = max(new_size, 0),
    center_crop = as_flag(center_crop, "center_crop"),
    pass_through = as_flag(unchanged, "unchanged"),
    quality = quality,
    format = formats[[as_choice(encoding, "encoding", names(formats))]]
  ))
  # The library also writes a list beside the records, which must not replace the user's.
  prefix <- tempfile(".im2rec", dirname(path.expand(output_rec)))
  on.exit(unlink(paste0(prefix, c(".rec", ".idx", ".lst", ".classes"))))
  images <- scoped(.Call(C_images_list, path.expand(image_lst), path.expand(root)))
  .Call(C_images_pack, images, prefix, options)
  targets <- c(output_rec, sub("(\\.rec)?$", ".idx", output_rec))
  if (!all(file.rename(paste0(prefix, c(".rec", ".idx")), targets))) {
    fail("cannot write ", output_rec)
  }
}
