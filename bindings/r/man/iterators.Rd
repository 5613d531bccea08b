\name{iterators}
\alias{iterators}
\alias{mx.io.arrayiter}
\alias{mx.model.init.iter}
\alias{mx.io.extract}
\alias{mx.nd.arraypacker}
\alias{is.mx.dataiter}
\alias{is.MXDataIter}
\alias{Rcpp_MXArrayDataIter-class}
\alias{Rcpp_MXNativeDataIter-class}
\title{Data iterators}
\description{
An iterator has the methods \code{$reset()}, \code{$iter.next()}, which is \code{FALSE} at the
end, \code{$value()}, a list of the batch's \code{data} and \code{label}, and
\code{$num.pad()}, the number of examples that only fill it up. \link{mx.io.CSVIter},
\link{mx.io.MNISTIter}, \link{mx.io.ImageFolderIter} and \link{mx.io.ImageRecordIter} read
files.
}
\usage{
mx.io.arrayiter(data, label = NULL, batch.size = 128, shuffle = FALSE)
mx.model.init.iter(X, y, batch.size, is.train)
mx.io.extract(iter, field)
mx.nd.arraypacker()
is.mx.dataiter(x)
is.MXDataIter(x)
}
\arguments{
\item{data, label, X, y}{Arrays with examples along the last axis.}
\item{batch.size}{The examples in a batch.}
\item{shuffle, is.train}{Whether each pass has a new order.}
\item{iter}{An iterator.}
\item{field}{\code{"data"} or \code{"label"}.}
\item{x}{Any object.}
}
\details{
To write your own, call \code{setRefClass} with \code{contains = "Rcpp_MXArrayDataIter"} and
these methods. For a network with several inputs, \code{$value()} names an array for each.
}
\value{
An iterator. \code{mx.io.extract} gives one field of a whole pass as an R array.
\code{mx.nd.arraypacker} gives \code{$push(array)} and \code{$get()}, which joins the arrays
along their last axis.
}
\examples{
iter <- mx.io.arrayiter(matrix(1:10, 2), 1:5, batch.size = 3)
while (iter$iter.next()) print(iter$value()$label)
}
