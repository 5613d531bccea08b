\name{sparse}
\alias{sparse}
\alias{mx.nd.stype}
\alias{mx.nd.as.sparse}
\title{Sparse arrays}
\description{
\code{\link{mx.nd.array}}, \code{\link{mx.io.arrayiter}}, training and prediction take the sparse
matrices of the package \pkg{Matrix}, and keep them sparse. So does
\code{mx.symbol.dot(data, weight)}, whose time follows the entries and not the number of features.
Most other operators work on a dense copy, and say so once.
}
\usage{
mx.nd.stype(nd)
mx.nd.as.sparse(nd)
}
\arguments{
\item{nd}{An array; for \code{mx.nd.as.sparse}, of two dimensions.}
}
\value{
\code{mx.nd.stype} gives \code{"default"} for a dense array, \code{"csr"} for one with compressed
columns, or \code{"row_sparse"} for one that stores only some positions of its last axis.
\code{mx.nd.as.sparse} gives a \code{dgCMatrix}.
}
\examples{
if (requireNamespace("Matrix", quietly = TRUE)) {
  x <- mx.nd.array(Matrix::sparseMatrix(c(1, 3), c(2, 2), x = c(5, 7), dims = c(4, 2)))
  mx.nd.as.sparse(x * 2)
}
}
