# Gives a checkpoint a new last layer, and trains that on a folder with a subfolder for each class.
# Usage: Rscript fine_tune.R PREFIX EPOCH LAYER FOLDER CHANNELS SIZE
library(moxie)
words <- commandArgs(trailingOnly = TRUE)
set.seed(1)

base <- mx.model.load(words[1], as.integer(words[2]))
features <- base$symbol$get.internals()[[paste0(words[3], "_output")]]
classes <- list.dirs(words[4], recursive = FALSE)
net <- features |>
  mx.symbol.FullyConnected(num.hidden = length(classes), name = "new") |>
  mx.symbol.SoftmaxOutput(name = "softmax")

photos <- mx.io.ImageFolderIter(
  path.root = words[4],
  data.shape = as.integer(words[c(6, 6, 5)]),
  batch.size = 8,
  scale = 1 / 256,
  shuffle = TRUE
)
model <- mx.model.FeedForward.create(
  net,
  photos,
  num.round = 10,
  optimizer = "adam",
  learning.rate = 0.01,
  arg.params = base$arg.params,
  aux.params = base$aux.params,
  fixed.param = names(base$arg.params),
  allow.extra.params = TRUE,
  eval.metric = mx.metric.accuracy,
  verbose = FALSE
)
cat("accuracy", tail(mx.model.history(model)$train, 1), "\n")
