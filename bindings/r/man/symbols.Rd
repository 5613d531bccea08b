\name{symbols}
\alias{symbols}
\alias{mx.symbol.Variable}
\alias{mx.symbol.Group}
\alias{mx.symbol.concat}
\alias{mx.symbol.Concat}
\alias{mx.varg.symbol.concat}
\alias{mx.varg.symbol.Concat}
\alias{mx.apply}
\alias{mx.symbol.infer.shape}
\alias{arguments}
\alias{outputs}
\alias{internals}
\alias{children}
\alias{mx.symbol.save}
\alias{mx.symbol.load}
\alias{mx.symbol.load.json}
\alias{is.mx.symbol}
\alias{is.MXSymbol}
\alias{MXSymbol}
\title{Symbols}
\description{
A symbol is a graph of operators, such as \link{mx.symbol.FullyConnected}. An input that is
left out becomes a variable, like \code{fc_weight}. Symbols take the same arithmetic as
\link{arrays}, and survive \code{saveRDS}.
}
\usage{
mx.symbol.Variable(name, ...)
mx.symbol.Group(...)
mx.symbol.concat(data, num.args = NULL, dim = NULL, name = NULL, ...)
mx.symbol.Concat(data, num.args = NULL, dim = NULL, name = NULL, ...)
mx.varg.symbol.concat(alist)
mx.varg.symbol.Concat(alist)
mx.apply(x, ...)
mx.symbol.infer.shape(symbol, ...)
arguments(x)
outputs(x)
internals(x)
children(x)
mx.symbol.save(symbol, filename)
mx.symbol.load(file.name)
mx.symbol.load.json(json)
is.mx.symbol(x)
is.MXSymbol(x)
}
\arguments{
\item{name}{The node's name.}
\item{...}{For a variable, annotations such as \code{shape} and \code{lr_mult}. For inference,
  the shapes of inputs by name. For \code{mx.apply}, symbols to replace variables. Otherwise
  symbols.}
\item{data}{A list of symbols.}
\item{alist}{The symbols to join and the options, in one list.}
\item{num.args}{Their number.}
\item{dim}{The axis to join along: 0 is R's last, and the default is 1.}
\item{x, symbol}{A symbol.}
\item{filename, file.name}{The path of a JSON file.}
\item{json}{Such a file's text.}
}
\details{
A symbol has the members \code{$arguments}, \code{$outputs}, \code{$auxiliary.states} and
\code{$attributes}, which can be set, and the methods \code{$as.json()}, \code{$debug.str()},
\code{$get.internals()}, \code{$get.children()} and \code{$get.output(i)}. Double brackets also
pick an output, by its name or its number from 1.
}
\value{
A symbol or, from \code{arguments} and \code{outputs}, names. \code{mx.symbol.infer.shape}
gives \code{arg.shapes}, \code{out.shapes} and \code{aux.shapes}, or \code{NULL} if some stay
unknown.
}
\examples{
net <- mx.symbol.FullyConnected(mx.symbol.Variable("data"), num.hidden = 3)
mx.symbol.infer.shape(net, data = c(4, 10))$arg.shapes
}
