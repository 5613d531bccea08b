# Key-value stores, which sum arrays over devices and workers.

mx.kv.create <- function(type = "local") {
  handle <- .Call(C_store_create, type)
  place <- .Call(C_store_place, handle)
  # `arrays` has one for each key, or such a list for each device.
  send <- function(keys, arrays, action) {
    arrays <- as.list(unlist(as_list(arrays)))
    keys <- vapply(keys, as_whole, 0L, "keys")
    wanted <- paste("an array for each of", length(keys), "keys")
    require_that(length(arrays) %% length(keys) == 0, "the store", wanted, length(arrays))
    action(rep_len(keys, length(arrays)), arrays)
  }
  self <- list2env(
    parent = emptyenv(),
    x = list(
      .handle = handle,
      type = type,
      rank = place[1],
      num.workers = place[2],
      barrier = function() invisible(.Call(C_store_barrier, handle)),
      set.compression = function(type, threshold = 0.5) {
        options <- as_options(list(type = type, threshold = threshold))
        invisible(.Call(C_store_set_compression, handle, options))
      },
      shard = function(iter) {
        require_that(!is.null(handle_of(iter)), "iter", "one of the library's iterators", iter)
        .Call(C_iterator_shard, handle_of(iter), place)
        invisible(iter)
      },
      update.on.kvstore = FALSE,
      init = function(keys, weights) {
        invisible(send(keys, weights, function(...) .Call(C_store_init, handle, ..1, ..2)))
      },
      push = function(keys, weight.lists, priority = NULL) {
        invisible(send(keys, weight.lists, function(...) {
          .Call(C_store_move, handle, ..1, ..2, TRUE)
        }))
      },
      pull = function(keys, out.lists, priority = NULL) {
        send(keys, out.lists, function(...) .Call(C_store_move, handle, ..1, ..2, FALSE))
        invisible(out.lists)
      },
      set.optimizer = function(optimizer) {
        running <- start_optimizer(optimizer)
        if (grepl("async", type, fixed = TRUE)) {
          if (!is.null(optimizer$scheduler)) {
            fail("an asynchronous store cannot follow a scheduler that is written in R")
          }
          .Call(C_store_set_optimizer, handle, running$handle)
          self$update.on.kvstore <- TRUE
          return(invisible(TRUE))
        }
        updater <- .Call(C_updater_create, running$handle)
        counts <- integer()
        .Call(C_store_set_updater, handle, function(about, sum, stored) {
          key <- as.character(about[1])
          counts[key] <<- max(counts[key], 0L, na.rm = TRUE) + 1L
          running$prepare(max(counts))
          .Call(C_updater_update, updater, about[1], stored[[1]], sum[[1]])
        })
        self$update.on.kvstore <- TRUE
      }
    )
  )
  self <- structure(self, class = "MXKVStore")
  self
}

# Takes a store, its type or NULL. One that is made here lasts until the caller returns.
store_handle <- function(kvstore, frame = parent.frame()) {
  if (inherits(kvstore, "MXKVStore")) {
    return(kvstore$.handle)
  }
  scoped(.Call(C_store_create, kvstore %||% "local"), frame)
}
