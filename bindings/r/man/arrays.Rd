\name{arrays}
\alias{arrays}
\alias{mx.nd.array}
\alias{mx.nd.zeros}
\alias{mx.nd.ones}
\alias{mx.runif}
\alias{mx.rnorm}
\alias{mx.nd.copyto}
\alias{mx.nd.slice}
\alias{mx.nd.matmul}
\alias{mx.nd.save}
\alias{mx.nd.load}
\alias{mx.nd.dtype}
\alias{ctx}
\alias{is.mx.ndarray}
\alias{MXNDArray}
\title{Arrays}
\description{
An \code{MXNDArray} has R's dimensions and layout. It has methods for \code{as.array},
\code{as.matrix}, \code{as.double}, \code{dim}, \code{length}, \code{t}, \code{mean},
\code{sum}, \code{prod}, \code{min}, \code{max}, arithmetic, comparisons and most of the
\code{Math} group. Arithmetic does not broadcast. Arrays survive \code{saveRDS}.
}
\usage{
mx.nd.array(src.array, ctx = NULL, dtype = "float32")
mx.nd.zeros(shape, ctx = NULL, dtype = "float32")
mx.nd.ones(shape, ctx = NULL, dtype = "float32")
mx.runif(shape, min = 0, max = 1, ctx = NULL)
mx.rnorm(shape, mean = 0, sd = 1, ctx = NULL)
mx.nd.copyto(src, ctx)
mx.nd.slice(x, begin, end)
mx.nd.matmul(x, y)
mx.nd.save(ndarray, filename)
mx.nd.load(filename)
mx.nd.dtype(nd)
ctx(nd)
is.mx.ndarray(src.array)
}
\arguments{
\item{src.array}{A vector, matrix or array of numbers. \code{NA} becomes \code{NaN}.}
\item{ctx}{A context such as \code{mx.cpu()}, or \code{NULL} for the default.}
\item{dtype}{A type of element, such as \code{"float64"} or \code{"int32"}.}
\item{shape}{The dimensions.}
\item{min, max}{The range of a uniform distribution.}
\item{mean, sd}{The mean and standard deviation of a normal distribution.}
\item{src, x, y, nd}{Arrays.}
\item{begin, end}{A range of the last axis, from 0 and without its end.}
\item{ndarray}{An array, or a list of them with or without names.}
\item{filename}{The path of a \code{.params} file.}
}
\details{
\code{mx.nd.matmul(x, y)} is R's matrix product. \code{mx.nd.dot(y, x)} gives the same, since
the library sees both matrices transposed.
}
\value{
A new array; from \code{mx.nd.load}, a list of them. \code{mx.nd.dtype} and \code{ctx} give an
array's type and context.
}
\examples{
x <- mx.nd.array(matrix(1:6, 2))
as.array(x * 2 + 1)
mx.nd.matmul(x, t(x))
}
