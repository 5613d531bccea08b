\name{mx.mlp}
\alias{mx.mlp}
\title{Train a multi-layer perceptron on a matrix}
\description{
Builds the network, and calls \link{mx.model.FeedForward.create}.
}
\usage{
mx.mlp(data, label, hidden_node = 1, out_node, dropout = NULL,
  activation = "tanh", out_activation = "softmax", ctx = mx.ctx.default(), ...,
  device = ctx)
}
\arguments{
\item{data, label}{The examples and their labels.}
\item{hidden_node}{The width of each hidden layer.}
\item{activation}{The activation function: one, or one for each hidden layer.}
\item{dropout}{The rate of dropout after the last hidden layer, or a rate for each.}
\item{device}{An older name for \code{ctx}.}
\item{out_node}{The number of outputs.}
\item{out_activation}{\code{"softmax"}, \code{"logistic"} or, for a regression, \code{"rmse"}.}
\item{ctx, ...}{For \link{mx.model.FeedForward.create}.}
}
\value{
A model: see \link{models}.
}
\examples{
model <- mx.mlp(scale(iris[1:4]), iris$Species, hidden_node = 8, out_node = 3,
  array.layout = "rowmajor", verbose = FALSE)
}
