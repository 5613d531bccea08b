\name{callbacks}
\alias{callbacks}
\alias{mx.callback.log.train.metric}
\alias{mx.callback.log.speedometer}
\alias{mx.callback.save.checkpoint}
\alias{mx.callback.early.stop}
\alias{mx.metric.logger}
\alias{mx.metric.logger-class}
\title{Callbacks}
\description{
A callback is a \code{function(iteration, nbatch, env, verbose)}. After a round, \code{nbatch}
is 0, and \code{FALSE} stops training. After a batch there is no \code{verbose}. The
environment has \code{model}, \code{metric}, and the states \code{train.metric} and
\code{eval.metric}, for \code{env$metric$get()}.
}
\usage{
mx.callback.log.train.metric(period, logger = NULL)
mx.callback.log.speedometer(batch.size, frequency = 50)
mx.callback.save.checkpoint(prefix, period = 1)
mx.callback.early.stop(train.metric = NULL, eval.metric = NULL,
  bad.steps = NULL, maximize = FALSE, verbose = FALSE)
}
\arguments{
\item{period, frequency}{The batches or, for checkpoints, the rounds from one action to the
  next.}
\item{logger}{From \code{mx.metric.logger$new()}. It collects values in \code{$train} and
  \code{$eval}.}
\item{batch.size}{The examples in a batch.}
\item{prefix}{As in \link{mx.model.save}.}
\item{train.metric, eval.metric}{Stop when the metric is better than this.}
\item{bad.steps}{Stop after this many rounds in a row that validate worse than the best.}
\item{maximize}{Whether higher is better.}
\item{verbose}{Whether to say that training stops.}
}
\value{
A callback.
}
