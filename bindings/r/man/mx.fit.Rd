\name{mx.fit}
\alias{mx.fit}
\alias{predict.MXTableModel}
\title{Train a multi-layer perceptron from a formula}
\description{
Predicts a numeric response, and classifies any other. Each level of a factor becomes an input,
and the network standardizes its inputs. \code{NA} is an error that names the row.
}
\usage{
mx.fit(formula, data, hidden_node = 32, activation = "relu", dropout = NULL,
  eval.data = NULL, eval.metric = NULL, num.round = 50, array.batch.size = 32,
  optimizer = "adam", learning.rate = if (is.character(optimizer)) 0.01,
  initializer = mx.init.Xavier(), ...)
\method{predict}{MXTableModel}(object, newdata, type = c("response", "prob"),
  ...)
}
\arguments{
\item{formula}{Such as \code{y ~ .}}
\item{data, eval.data, newdata}{Data frames to train on, to validate on and to predict.}
\item{hidden_node}{The width of each hidden layer.}
\item{activation, dropout}{The activation function and the rate of dropout: one, or one for
  each hidden layer.}
\item{eval.metric}{By default the accuracy, or the root of the mean squared error.}
\item{num.round, array.batch.size, optimizer, learning.rate, initializer, ...}{For
  \link{mx.model.FeedForward.create}.}
\item{object}{The result of \code{mx.fit}.}
\item{type}{\code{"prob"} asks for a matrix with a column for each class.}
}
\value{
A model: see \link{models}. \code{predict} gives a factor or numbers.
}
\examples{
model <- mx.fit(Species ~ ., iris, num.round = 10, verbose = FALSE)
table(predict(model, iris), iris$Species)
plot(model)
}
