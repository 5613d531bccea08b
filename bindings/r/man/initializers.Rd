\name{initializers}
\alias{initializers}
\alias{mx.init.uniform}
\alias{mx.init.normal}
\alias{mx.init.Xavier}
\alias{mx.init.builtin}
\alias{mx.init.internal.default}
\alias{mx.init.create}
\alias{mx.model.init.params}
\title{Initializers}
\description{
An initializer is a \code{function(name, shape, ctx, allow.unknown)} that gives a parameter's
first value, or \code{NULL} for a name that it does not know. The built-in ones draw names that
end in \code{weight}; \code{bias}, \code{beta} and \code{moving_mean} are 0, and \code{gamma}
and \code{moving_var} 1. \code{mx.init.internal.default} does the latter for an initializer of
your own.
}
\usage{
mx.init.uniform(scale)
mx.init.normal(sd)
mx.init.Xavier(rnd_type = "uniform", factor_type = "avg", magnitude = 3)
mx.init.builtin(kind, ...)
mx.init.internal.default(name, shape, ctx = NULL, allow.unknown = FALSE)
mx.init.create(initializer, shape.array, ctx = NULL, skip.unknown = TRUE)
mx.model.init.params(symbol, input.shape, output.shape = NULL, initializer,
  ctx = NULL)
}
\arguments{
\item{scale}{The largest absolute value.}
\item{sd}{The standard deviation.}
\item{rnd_type}{\code{"uniform"} or \code{"gaussian"}.}
\item{factor_type}{The fan: \code{"avg"}, \code{"in"} or \code{"out"}.}
\item{magnitude}{The scale is the root of this over the fan.}
\item{kind, ...}{Any initializer of the library, such as \code{"orthogonal"} or
  \code{"msraprelu"}, and its options.}
\item{name, shape}{Those of a parameter.}
\item{ctx}{A context such as \code{mx.cpu()}, or \code{NULL} for the default.}
\item{allow.unknown, skip.unknown}{Whether an unknown name is passed over rather than an
  error.}
\item{initializer}{An initializer.}
\item{shape.array}{A named list of shapes.}
\item{symbol}{A symbol.}
\item{input.shape, output.shape}{Named lists of the shapes of its data and labels.}
}
\value{
An initializer. \code{mx.init.create} gives a list of arrays, and \code{mx.model.init.params}
the lists \code{arg.params} and \code{aux.params}.
}
\examples{
mx.init.create(mx.init.Xavier(), list(fc_weight = c(3, 2), fc_bias = 2))
}
