\name{layers}
\alias{layers}
\alias{mx.nn.initialize}
\alias{mx.nn.hybridize}
\alias{mx.nn.parameters}
\alias{mx.nn.trainer}
\alias{mx.nn.custom}
\alias{mx.nn.parameter}
\alias{mx.nn.from.symbol}
\alias{mx.nn.save}
\alias{mx.nn.load}
\alias{mx.nn.export}
\title{Use and write layers}
\description{
A layer is a function of arrays, with parameters. \link{layer-constructors} lists the
library's. To train one, call it inside \link{mx.autograd.record}, go backward, and step a
trainer.
}
\usage{
mx.nn.initialize(layer, initializer = mx.init.uniform(0.07),
  force.reinit = FALSE, ctx = mx.ctx.default())
mx.nn.hybridize(layer, active = TRUE)
mx.nn.parameters(layer)
mx.nn.trainer(parameters, optimizer = "sgd", ..., kvstore = "local")
mx.nn.custom(forward, parameters = list(), children = list())
mx.nn.parameter(shape, ...)
mx.nn.from.symbol(symbol, input.names = "data")
mx.nn.save(layer, filename)
mx.nn.load(layer, filename, allow.missing = FALSE, allow.extra.params = FALSE)
mx.nn.export(layer, prefix, iteration = 0, input.count = 1)
}
\arguments{
\item{kvstore}{A store from \code{\link{mx.kv.create}}, or its type. With a distributed one, each step
applies the gradients of all workers.}
\item{layer}{A layer.}
\item{initializer}{See \link{initializers}.}
\item{force.reinit}{Whether to replace values that are there.}
\item{ctx}{The device on which the parameters live.}
\item{active}{Whether to compile the layer into one program.}
\item{parameters}{A named list of parameters or, for a trainer, a layer.}
\item{optimizer}{A name or an object: see \link{optimizers}.}
\item{...}{Settings of the optimizer, or a parameter's \code{init}, \code{dtype},
  \code{grad.req}, \code{lr.mult} and \code{wd.mult}.}
\item{forward}{A function of the inputs and then, by name, the parameters. When compiled it
  gets symbols, which arithmetic and the \code{mx.nd} operators also take.}
\item{children}{The layers that it calls.}
\item{shape}{The dimensions, with -1 for one to infer.}
\item{symbol, input.names}{A symbol and its inputs. Its other variables become parameters.}
\item{filename}{The path of a \code{.params} file.}
\item{allow.missing, allow.extra.params}{Whether the file may lack parameters, or have others.}
\item{prefix, iteration}{As in \link{mx.model.load}, which opens an export.}
\item{input.count}{The number of the layer's inputs.}
}
\value{
A layer, a parameter or a list of parameters. A parameter has \code{$value}, \code{$grad},
\code{$shape} and its options, all of which can be set. A trainer has \code{$step(batch.size,
ignore.stale.grad)}, \code{$set.learning.rate(rate)}, \code{$save.states(filename)} and
\code{$load.states(filename)}.
}
\examples{
net <- mx.nn.initialize(mx.nn.Dense(1))
trainer <- mx.nn.trainer(net, "sgd", learning.rate = 0.1)
mx.autograd.backward(mx.autograd.record(mx.loss.L2Loss()(net(t(1:4)), 2 * 1:4)))
trainer$step(4)
mx.nn.parameters(net)$weight$value
}
