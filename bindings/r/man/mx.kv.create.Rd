\name{mx.kv.create}
\alias{mx.kv.create}
\title{Key-value stores}
\description{
A store sums the arrays that several devices push to a key.
}
\usage{
mx.kv.create(type = "local")
}
\arguments{
\item{type}{\code{"local"} or \code{"device"}.}
}
\value{
An object with \code{$init(keys, weights)}, \code{$push(keys, weight.lists)}, \code{$pull(keys,
out.lists)} and \code{$set.optimizer(optimizer)}. Keys are whole numbers. A list has an array
for each key, or such a list for each device.
}
\examples{
store <- mx.kv.create()
store$init(0, mx.nd.zeros(2))
store$push(0, list(mx.nd.ones(2), mx.nd.ones(2)))
print(store$pull(0, mx.nd.zeros(2)))
}
