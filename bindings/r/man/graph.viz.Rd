\name{graph.viz}
\alias{graph.viz}
\alias{summary.MXSymbol}
\title{Draw or tabulate a symbol}
\description{
Shows the layers of a network with their shapes, which are in the library's order: batch first.
}
\usage{
graph.viz(symbol, shape = NULL, direction = "TD", type = "graph",
  graph.width.px = NULL, graph.height.px = NULL)
\method{summary}{MXSymbol}(object, shape = NULL, ...)
}
\arguments{
\item{symbol, object}{A symbol. \code{graph.viz} also takes its JSON.}
\item{shape}{The shape of \code{data}, or a named list of shapes.}
\item{direction}{\code{"TD"}, \code{"LR"}, \code{"BT"} or \code{"RL"}.}
\item{type}{\code{"graph"} or \code{"vis"} for a widget, or \code{"dot"} for Graphviz source.}
\item{graph.width.px, graph.height.px}{The widget's size.}
\item{...}{Not used.}
}
\value{
A widget or, without the package DiagrammeR, Graphviz source. \code{summary} gives a table as
text.
}
\examples{
net <- mx.symbol.FullyConnected(mx.symbol.Variable("data"), num.hidden = 3)
summary(net, c(4, 1))
graph.viz(net, type = "dot")
}
