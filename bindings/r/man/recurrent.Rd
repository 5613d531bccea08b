\name{recurrent}
\alias{recurrent}
\alias{rnn.graph}
\alias{rnn.graph.unroll}
\title{Recurrent networks}
\description{
\code{rnn.graph} takes sequences of any length, and \code{rnn.graph.unroll} those of one. Data
is (features, steps, batch) or, with an embedding, (steps, batch). States start as zeros.
}
\usage{
rnn.graph(num_rnn_layer, input_size = NULL, num_embed = NULL, num_hidden,
  num_decode, dropout = 0, ignore_label = -1, bidirectional = FALSE,
  loss_output = NULL, config, cell_type, masking = FALSE,
  output_last_state = FALSE, rnn.state = NULL, rnn.state.cell = NULL,
  prefix = "")
rnn.graph.unroll(num_rnn_layer, seq_len, input_size = NULL, num_embed = NULL,
  num_hidden, num_decode, dropout = 0, ignore_label = -1, loss_output = NULL,
  init.state = NULL, config, cell_type = "lstm", masking = FALSE,
  output_last_state = FALSE, prefix = "", data_name = "data",
  label_name = "label")
}
\arguments{
\item{num_rnn_layer, num_hidden}{The number and the width of the recurrent layers.}
\item{seq_len}{The number of steps.}
\item{input_size, num_embed}{The size of the vocabulary and the width of the embedding, if
  there is one.}
\item{num_decode}{The outputs of the last layer.}
\item{dropout}{Its rate between layers.}
\item{ignore_label}{A label that softmax passes over, unless it is -1.}
\item{bidirectional}{Whether to read in both directions.}
\item{loss_output}{\code{"softmax"}, \code{"linear"}, \code{"logistic"}, \code{"MAE"}, or
  \code{NULL} to end with the hidden states.}
\item{config}{\code{"seq-to-one"}, or \code{"one-to-one"} for an output at each step.}
\item{cell_type}{\code{"lstm"} or \code{"gru"}.}
\item{masking}{Whether the input \code{seq.mask} has each sequence's length.}
\item{output_last_state}{Whether to compute the last states: as internal outputs or, unrolled,
  as further outputs.}
\item{rnn.state, rnn.state.cell, init.state}{Symbols for the first states; unrolled, a list of
  them for each layer.}
\item{prefix}{Starts the names of parameters.}
\item{data_name, label_name}{The names of the inputs.}
}
\value{
A symbol, for \link{mx.model.buckets}.
}
\examples{
arguments(rnn.graph(1, num_hidden = 8, num_decode = 1, loss_output = "linear",
  config = "seq-to-one", cell_type = "gru"))
}
