\name{mx.model.FeedForward.create}
\alias{mx.model.FeedForward.create}
\title{Train a network}
\description{
Fits a symbol to arrays, which are shuffled, or to an iterator. Ctrl-C stops it. The option
\code{moxie.progress} turns the progress bar on or off; by default it shows in an interactive
session.
}
\usage{
mx.model.FeedForward.create(symbol, X, y = NULL, ctx = NULL, begin.round = 1,
  num.round = 10, optimizer = "sgd", initializer = mx.init.uniform(0.01),
  eval.data = NULL, eval.metric = NULL, epoch.end.callback = NULL,
  batch.end.callback = NULL, array.batch.size = 128, array.layout = "auto",
  kvstore = "local", verbose = TRUE, arg.params = NULL, aux.params = NULL,
  input.names = NULL, output.names = NULL, fixed.param = NULL,
  allow.extra.params = FALSE, metric_cpu = TRUE, ...,
  precision = "float32")
}
\arguments{
\item{symbol}{The network, which ends in a loss.}
\item{begin.round, num.round}{The numbers of the first and the last round.}
\item{optimizer}{A name or an object: see \link{optimizers}.}
\item{initializer}{See \link{initializers}.}
\item{epoch.end.callback, batch.end.callback}{One of the \link{callbacks}, or a list of them.}
\item{kvstore}{A store from \code{\link{mx.kv.create}}, or its type. With a distributed one, the
workers train one model together.}
\item{metric_cpu}{Accepted for old scripts.}
\item{precision}{\code{"float16"} or \code{"bfloat16"} for mixed precision. The weights stay float32.}
\item{arg.params, aux.params}{Named lists of first values. The initializer fills the rest.}
\item{verbose}{Whether to report each round.}
\item{X}{An array with examples along its last axis, a matrix, or one of the \link{iterators}.}
\item{y}{The labels of an array. Classes count from 0.}
\item{ctx}{A context, or a list of them that share each batch.}
\item{eval.data}{Validation data: an iterator, or \code{list(data =, label =)}.}
\item{eval.metric}{See \link{metrics}.}
\item{array.batch.size}{The examples in a batch of an array.}
\item{array.layout}{Whether a matrix has examples in its rows, \code{"rowmajor"}, or columns,
  \code{"colmajor"}. \code{"auto"} goes by the number of labels, and warns.}
\item{input.names, output.names}{The arguments that are data and labels, if their names do not
  end so.}
\item{fixed.param}{Parameters that are not trained.}
\item{allow.extra.params}{Whether \code{arg.params} may have names that the symbol lacks.}
\item{...}{Settings of the optimizer, such as \code{learning.rate}.}
}
\value{
A model: see \link{models}.
}
\examples{
net <- mx.symbol.Variable("data") |>
  mx.symbol.FullyConnected(num.hidden = 1) |>
  mx.symbol.LinearRegressionOutput()
model <- mx.model.FeedForward.create(net, t(scale(cars$speed)), cars$dist,
  array.layout = "colmajor", learning.rate = 0.5, eval.metric = mx.metric.rmse)
summary(model)
}
