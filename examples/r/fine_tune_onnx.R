# Fine-tunes an ImageNet classifier, such as ResNet-18, on a folder with a subfolder for each class,
# and saves the result as ONNX again.
# Usage: Rscript fine_tune_onnx.R MODEL.onnx FOLDER TUNED.onnx [SIZE]
library(moxie)
words <- commandArgs(trailingOnly = TRUE)
side <- if (length(words) > 3) as.integer(words[4]) else 224
set.seed(1)

base <- mx.model.load.onnx(words[1])
input <- setdiff(arguments(base$symbol), names(base$arg.params))
# The last layer reads the features, its weights and its bias.
features <- children(base$symbol)[[1]]
classes <- list.dirs(words[2], recursive = FALSE)
net <- features |>
  mx.symbol.FullyConnected(num.hidden = length(classes), name = "new") |>
  mx.symbol.SoftmaxOutput(name = "softmax")

photos <- mx.io.ImageFolderIter(
  path.root = words[2],
  data.shape = c(side, side, 3),
  batch.size = 8,
  mean.r = 124,
  mean.g = 116,
  mean.b = 104,
  scale = 1 / 58,
  shuffle = TRUE
)
train <- function(model, ...) {
  mx.model.FeedForward.create(
    net,
    photos,
    input.names = input,
    optimizer = "adam",
    arg.params = model$arg.params,
    aux.params = model$aux.params,
    allow.extra.params = TRUE,
    eval.metric = mx.metric.accuracy,
    verbose = FALSE,
    ...
  )
}
# First the new layer alone, and then all of them, gently.
model <- train(base, num.round = 5, learning.rate = 0.01, fixed.param = names(base$arg.params))
model <- train(model, num.round = 2, learning.rate = 1e-5)

mx.model.save.onnx(model, words[3], setNames(list(c(side, side, 3, NA)), input))
cat("accuracy", tail(mx.model.history(model)$train, 1), "\n")
