\name{autograd}
\alias{autograd}
\alias{mx.autograd.attach.grad}
\alias{mx.autograd.record}
\alias{mx.autograd.pause}
\alias{mx.autograd.backward}
\alias{mx.autograd.grad}
\title{Gradients of computations on arrays}
\description{
Attach a gradient to an array, record a computation, go backward from its result, and read the
gradient.
}
\usage{
mx.autograd.attach.grad(x, grad.req = "write")
mx.autograd.record(expr, train.mode = TRUE)
mx.autograd.pause(expr, train.mode = FALSE)
mx.autograd.backward(heads, head.grads = NULL, retain.graph = FALSE)
mx.autograd.grad(x)
}
\arguments{
\item{x}{An array.}
\item{grad.req}{\code{"write"}, \code{"add"} or \code{"null"}: what a backward pass does to the
  gradient.}
\item{expr}{The expression to evaluate with recording on, or off.}
\item{train.mode}{Whether dropout and batch normalization act as in training.}
\item{heads}{A recorded array, or a list of them.}
\item{head.grads}{Their gradients; ones by default.}
\item{retain.graph}{Whether to keep the record for another pass.}
}
\value{
\code{mx.autograd.record} and \code{mx.autograd.pause} give the expression's value, and
\code{mx.autograd.grad} a copy of the gradient, or \code{NULL}.
}
\examples{
x <- mx.autograd.attach.grad(mx.nd.array(1:3))
mx.autograd.backward(mx.autograd.record(sum(x^2)))
mx.autograd.grad(x)
}
