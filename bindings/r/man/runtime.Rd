\name{runtime}
\alias{runtime}
\alias{mx.cpu}
\alias{mx.gpu}
\alias{mx.ctx.default}
\alias{is.mx.context}
\alias{mx.set.seed}
\alias{mx.memory}
\title{Devices, seeds and memory}
\description{
A context names a device. \code{set.seed} is honoured: whenever R's generator has moved, one
draw from it seeds the library's. \code{mx.set.seed} seeds the library directly, which gives
the numbers that other languages get.
}
\usage{
mx.cpu(dev.id = 0)
mx.gpu(dev.id = 0)
mx.ctx.default(new = NULL)
is.mx.context(x)
mx.set.seed(seed)
mx.memory()
}
\arguments{
\item{dev.id}{The device's number, from 0.}
\item{new}{A context to make the default.}
\item{x}{Any object.}
\item{seed}{A whole number.}
}
\value{
The first three give a context. \code{mx.memory} gives the bytes and the handles that the
library has in use.
}
\examples{
mx.set.seed(1)
mx.runif(2, ctx = mx.cpu())
mx.memory()
}
