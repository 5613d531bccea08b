\name{metrics}
\alias{metrics}
\alias{mx.metric.custom}
\alias{mx.metric.builtin}
\alias{mx.metric.accuracy}
\alias{mx.metric.top_k_accuracy}
\alias{mx.metric.mse}
\alias{mx.metric.rmse}
\alias{mx.metric.mae}
\alias{mx.metric.rmsle}
\alias{mx.metric.logloss}
\alias{mx.metric.logistic_acc}
\alias{mx.metric.Perplexity}
\title{Metrics}
\description{
A metric is a list of \code{init()}, \code{update(label, pred, state)} and \code{get(state)},
which gives a \code{name} and a \code{value}. Training applies it to the last label and the
first output, without the padding. \code{mx.metric.top_k_accuracy} looks at the best 5, and
\code{mx.metric.Perplexity} passes over labels of -1.
}
\usage{
mx.metric.custom(name, feval)
mx.metric.builtin(kind, ...)
mx.metric.accuracy
mx.metric.top_k_accuracy
mx.metric.mse
mx.metric.rmse
mx.metric.mae
mx.metric.rmsle
mx.metric.logloss
mx.metric.logistic_acc
mx.metric.Perplexity
}
\arguments{
\item{name}{The name to report.}
\item{feval}{A \code{function(label, pred)} of two \code{MXNDArray}s that gives one number. The
  metric is its mean over the batches.}
\item{kind, ...}{Any metric of the library, such as \code{"f1"}, and its options.}
}
\value{
A metric.
}
\examples{
worst <- mx.metric.custom("worst", function(label, pred) max(abs(label - pred)))
worst$get(worst$update(mx.nd.array(1:2), mx.nd.ones(2), worst$init()))
}
