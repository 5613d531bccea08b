\name{mx.kv.create}
\alias{mx.kv.create}
\title{Key-value stores}
\description{
A store sums the arrays that several devices or workers push to a key.
}
\usage{
mx.kv.create(type = "local")
}
\arguments{
\item{type}{\code{"local"} or \code{"device"}; or, for the processes that \command{mpiexec} starts,
\code{"dist_sync"}, \code{"dist_device_sync"} or \code{"dist_async"}.}
}
\value{
An object with \code{$init(keys, weights)}, \code{$push(keys, weight.lists)}, \code{$pull(keys,
out.lists)} and \code{$set.optimizer(optimizer)}. Keys are whole numbers. A list has an array
for each key, or such a list for each device.

For distributed training it has \code{$rank}, \code{$num.workers}, \code{$barrier()},
\code{$set.compression(type, threshold = 0.5)} with \code{"2bit"} or \code{"bf16"}, and
\code{$shard(iter)}, which leaves an iterator only this worker's part of each batch of all workers.
}
\examples{
store <- mx.kv.create()
store$init(0, mx.nd.zeros(2))
store$push(0, list(mx.nd.ones(2), mx.nd.ones(2)))
print(store$pull(0, mx.nd.zeros(2)))
}
