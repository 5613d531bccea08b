\name{models}
\alias{models}
\alias{predict.MXFeedForwardModel}
\alias{mx.model.save}
\alias{mx.model.load}
\alias{mx.model.load.onnx}
\alias{mx.model.save.onnx}
\alias{mx.model.history}
\alias{summary.MXFeedForwardModel}
\alias{plot.MXFeedForwardModel}
\alias{mx.serialize}
\alias{mx.unserialize}
\alias{MXFeedForwardModel}
\title{Predict with, save and show models}
\description{
A model is a list of \code{symbol}, \code{arg.params} and \code{aux.params} with the class
\code{MXFeedForwardModel}. It survives \code{saveRDS}. \code{mx.model.save} writes a checkpoint
that other languages open, and \code{plot} draws the learning curves.
}
\usage{
\method{predict}{MXFeedForwardModel}(object, X, ctx = NULL,
  array.batch.size = 128, array.layout = "auto", allow.extra.params = FALSE,
  ..., precision = "float32")
mx.model.save(model, prefix, iteration)
mx.model.load(prefix, iteration)
mx.model.load.onnx(file)
mx.model.save.onnx(model, file, shape = NULL)
mx.model.history(model)
\method{summary}{MXFeedForwardModel}(object, ...)
\method{plot}{MXFeedForwardModel}(x, xlab = "round", ylab = NULL, ...)
mx.serialize(model)
mx.unserialize(model)
}
\arguments{
\item{object, model, x}{A model.}
\item{X}{An array, a matrix or an iterator.}
\item{ctx}{A context such as \code{mx.cpu()}, or \code{NULL} for the default.}
\item{array.batch.size}{The examples in a batch of an array.}
\item{array.layout}{As in \link{mx.model.FeedForward.create}; \code{"auto"} goes by the shapes
  of the parameters.}
\item{precision}{\code{"float16"} or \code{"bfloat16"} for mixed precision.}
\item{allow.extra.params}{Whether the model may have parameters that its symbol lacks.}
\item{prefix, iteration}{The files are \code{PREFIX-symbol.json} and, for iteration 3,
  \code{PREFIX-0003.params}.}
\item{file}{An ONNX file.}
\item{shape}{The \code{dim} of a batch of \code{data}, or a named list with one for each input,
  unless the symbol declares them. An \code{NA} leaves that axis open.}
\item{xlab, ylab, ...}{For \code{matplot}.}
}
\value{
\code{predict} gives the first output as an R array, with examples along the last axis. It
needs no labels: an output that is computed from them gets the iterator's, or else zeros.
\code{mx.model.history} gives a data frame with a row for each round, if there was a metric.
\code{mx.serialize} gives a model of plain R values, and \code{mx.unserialize} undoes that.
}
