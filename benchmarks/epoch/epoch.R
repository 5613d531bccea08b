# The job that README describes.
library(moxie)

words <- commandArgs(trailingOnly = TRUE)
symbol <- mx.symbol.load(words[1])
arrays <- mx.nd.load(words[2])

since <- Sys.time()
print_seconds <- function(...) {
  now <- Sys.time()
  cat(sprintf("%.6f\n", difftime(now, since, units = "secs")))
  flush(stdout())
  since <<- now
  TRUE
}

mx.model.FeedForward.create(
  symbol,
  arrays$data,
  arrays$label,
  num.round = as.integer(words[3]),
  array.batch.size = 64,
  array.layout = "colmajor",
  initializer = mx.init.Xavier(),
  optimizer = "adam",
  learning.rate = 0.001,
  eval.metric = mx.metric.accuracy,
  epoch.end.callback = print_seconds,
  verbose = FALSE
)
