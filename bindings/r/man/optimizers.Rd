\name{optimizers}
\alias{optimizers}
\alias{mx.opt.create}
\alias{mx.opt.sgd}
\alias{mx.opt.nag}
\alias{mx.opt.adam}
\alias{mx.opt.rmsprop}
\alias{mx.opt.adagrad}
\alias{mx.opt.adadelta}
\alias{mx.opt.get.updater}
\alias{mx.lr_scheduler.FactorScheduler}
\alias{mx.lr_scheduler.MultiFactorScheduler}
\title{Optimizers and learning-rate schedulers}
\description{
An optimizer holds the settings of an update rule. A scheduler is a \code{function(state)} that
is called before each update, and may set \code{state$lr}. It finds the update's number, from
1, in \code{state$num_update}, and can keep what it likes in \code{state$count}.
}
\usage{
mx.opt.create(name, ...)
mx.opt.sgd(...)
mx.opt.nag(...)
mx.opt.adam(...)
mx.opt.rmsprop(...)
mx.opt.adagrad(...)
mx.opt.adadelta(...)
mx.opt.get.updater(optimizer, weights, ctx = NULL)
mx.lr_scheduler.FactorScheduler(step, factor_val, stop_factor_lr = 1e-08,
  verbose = TRUE)
mx.lr_scheduler.MultiFactorScheduler(step, factor_val, stop_factor_lr = 1e-08,
  verbose = TRUE)
}
\arguments{
\item{name}{One of those below, or another of the library's, such as \code{"adamw"}.}
\item{...}{Its settings.}
\item{optimizer}{An optimizer.}
\item{weights, ctx}{Not used: the state is made at the first update.}
\item{step}{The updates between changes or, for several factors, the updates after which the
  rate changes.}
\item{factor_val}{What multiplies the rate.}
\item{stop_factor_lr}{The lowest rate.}
\item{verbose}{Whether to report changes.}
}
\details{
All take \code{wd = 0}, which decays every parameter, \code{rescale.grad = 1},
\code{clip_gradient = -1}, which is off, and \code{lr_scheduler}. When a training function gets
only a name, it divides gradients by the size of the batch.

\code{sgd}, \code{nag}: \code{learning.rate = 0.01}, \code{momentum = 0}.

\code{adam}: \code{learning.rate = 0.001}, \code{beta1 = 0.9}, \code{beta2 = 0.999},
\code{epsilon = 1e-8}.

\code{rmsprop}: \code{learning.rate = 0.002}, \code{centered = TRUE}, \code{gamma1 = 0.95},
\code{gamma2 = 0.9}, \code{epsilon = 1e-4}.

\code{adagrad}: \code{learning.rate = 0.05}, \code{epsilon = 1e-8}.

\code{adadelta}: \code{rho = 0.9}, \code{epsilon = 1e-5}.
}
\value{
An optimizer or a scheduler. \code{mx.opt.get.updater} gives a \code{function(weight, grad)} of
two lists, which returns the new weights, with \code{NULL} where there is no gradient.
}
\examples{
weights <- list(mx.nd.ones(2))
update <- mx.opt.get.updater(mx.opt.create("sgd", learning.rate = 0.1), weights)
update(weights, list(mx.nd.array(1:2)))
}
