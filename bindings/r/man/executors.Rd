\name{executors}
\alias{executors}
\alias{mx.simple.bind}
\alias{mx.symbol.bind}
\alias{mx.exec.update.arg.arrays}
\alias{mx.exec.update.aux.arrays}
\alias{mx.exec.update.grad.arrays}
\alias{mx.exec.forward}
\alias{mx.exec.backward}
\alias{mx.model.extract.model}
\alias{mx.util.filter.null}
\title{Executors}
\description{
An executor is a symbol with arrays for its arguments, for loops that you write. Its fields
\code{$arg.arrays}, \code{$grad.arrays}, \code{$aux.arrays} and \code{$outputs} are copies;
\code{$ref.outputs} and the like are the arrays themselves.
}
\usage{
mx.simple.bind(symbol, ctx = NULL, grad.req = "null", fixed.param = NULL, ...)
mx.symbol.bind(symbol, ctx, arg.arrays, aux.arrays, grad.reqs)
mx.exec.update.arg.arrays(exec, arg.arrays, match.name = FALSE,
  skip.null = FALSE)
mx.exec.update.aux.arrays(exec, arg.arrays, match.name = FALSE,
  skip.null = FALSE)
mx.exec.update.grad.arrays(exec, arg.arrays, match.name = FALSE,
  skip.null = FALSE)
mx.exec.forward(exec, is.train = TRUE)
mx.exec.backward(exec, ...)
mx.model.extract.model(symbol, train.execs)
mx.util.filter.null(lst)
}
\arguments{
\item{symbol}{A symbol.}
\item{ctx}{A context such as \code{mx.cpu()}, or \code{NULL} for the default.}
\item{grad.req}{\code{"null"}, \code{"write"} or \code{"add"}. Names that end in \code{data} or
  \code{label} get no gradient.}
\item{fixed.param}{Further names that get none.}
\item{...}{The shapes of inputs by name or, going backward, the gradients of the outputs.}
\item{arg.arrays, aux.arrays}{Lists of arrays, which are copied.}
\item{grad.reqs}{A request for each argument.}
\item{exec, train.execs}{An executor.}
\item{match.name}{Whether arrays pair by name rather than position.}
\item{skip.null}{Whether to pass over \code{NULL}.}
\item{is.train}{Whether to run as in training.}
\item{lst}{A list.}
}
\value{
The first two give an executor. \code{mx.model.extract.model} gives a model of its trained
arrays, and \code{mx.util.filter.null} the list without \code{NULL}.
}
\examples{
exec <- mx.simple.bind(mx.symbol.Variable("x")^2, mx.cpu(), "write", x = 2)
mx.exec.update.arg.arrays(exec, list(x = mx.nd.array(1:2)))
mx.exec.forward(exec)
mx.exec.backward(exec, mx.nd.ones(2))
exec$grad.arrays
}
