\name{mx.model.buckets}
\alias{mx.model.buckets}
\alias{mx.io.bucket.iter}
\alias{mx.infer.rnn}
\alias{mx.infer.rnn.one}
\alias{mx.infer.rnn.one.unroll}
\title{Train and run recurrent networks}
\description{
A bucket holds the sequences of one length, and each batch comes from one bucket.
}
\usage{
mx.io.bucket.iter(buckets, batch.size, data.mask.element = 0, shuffle = FALSE,
  seed = 123)
mx.model.buckets(symbol, train.data, eval.data = NULL, metric = NULL,
  arg.params = NULL, aux.params = NULL, fixed.params = NULL, num.round = 1,
  begin.round = 1, initializer = mx.init.uniform(0.01), optimizer = "sgd",
  ctx = NULL, batch.end.callback = NULL, epoch.end.callback = NULL,
  kvstore = "local", verbose = TRUE, metric_cpu = TRUE, ...,
  precision = "float32")
mx.infer.rnn(infer.data, model, ctx = mx.cpu())
mx.infer.rnn.one(infer.data, symbol, arg.params, aux.params,
  input.params = NULL, ctx = mx.cpu())
mx.infer.rnn.one.unroll(infer.data, symbol, num_hidden, arg.params, aux.params,
  init_states = NULL, ctx = mx.cpu())
}
\arguments{
\item{buckets}{A named list of \code{list(data =, label =)}.}
\item{batch.size}{The sequences in a batch.}
\item{data.mask.element}{The value that pads a sequence.}
\item{shuffle, seed}{Whether, and by which seed, to shuffle batches and sequences.}
\item{train.data, eval.data, infer.data}{\link{iterators}.}
\item{metric}{See \link{metrics}.}
\item{fixed.params}{Parameters that are not trained.}
\item{ctx}{A context such as \code{mx.cpu()}, or \code{NULL} for the default.}
\item{...}{Settings of the optimizer.}
\item{model}{A trained model.}
\item{input.params}{A named list of first states.}
\item{init_states}{The last states of the step before.}
\item{num_hidden}{Not used.}
\item{symbol}{A \link{recurrent} network or, for training, a list of them that is named like
  the buckets.}
\item{begin.round, num.round}{The numbers of the first and the last round.}
\item{optimizer}{A name or an object: see \link{optimizers}.}
\item{initializer}{See \link{initializers}.}
\item{epoch.end.callback, batch.end.callback}{One of the \link{callbacks}, or a list of them.}
\item{kvstore}{A store from \code{\link{mx.kv.create}}, or its type. With a distributed one, the
workers train one model together.}
\item{metric_cpu}{Accepted for old scripts.}
\item{precision}{\code{"float16"} or \code{"bfloat16"} for mixed precision. The weights stay float32.}
\item{arg.params, aux.params}{Named lists of first values. The initializer fills the rest.}
\item{verbose}{Whether to report each round.}
}
\value{
An iterator, and a model. \code{mx.infer.rnn} gives the first output for all batches, and the
last two functions a list of all outputs for the last batch.
}
