\name{moxie-package}
\alias{moxie-package}
\alias{moxie}
\title{Deep learning with the Moxie engine}
\description{
Start with \link{mx.fit} for a data frame, \link{mx.mlp} for a matrix, and
\link{mx.model.FeedForward.create} for any network. Networks are \link{symbols} or
\link{layers}, and compute on \link{arrays}. See also \link{models}, \link{iterators},
\link{optimizers}, \link{initializers}, \link{metrics}, \link{callbacks}, \link{executors},
\link{autograd}, \link{recurrent} and \link{runtime}.
}
\details{
The batch is an array's last axis. Vectors such as \code{shape} and \code{kernel} are in R's
order of axes, but a single \code{axis} counts from 0, starting at R's last one. Class labels
count from 0.

Errors have the class \code{moxie_error}. A condition that a callback signals reaches the
caller's handlers unchanged.
}
