\name{layer-constructors}
\alias{layer-constructors}
\alias{mx.loss.CosineEmbeddingLoss}
\alias{mx.loss.CTCLoss}
\alias{mx.loss.HingeLoss}
\alias{mx.loss.HuberLoss}
\alias{mx.loss.KLDivLoss}
\alias{mx.loss.L1Loss}
\alias{mx.loss.L2Loss}
\alias{mx.loss.LogisticLoss}
\alias{mx.loss.PoissonNLLLoss}
\alias{mx.loss.SigmoidBinaryCrossEntropyLoss}
\alias{mx.loss.SoftmaxCrossEntropyLoss}
\alias{mx.loss.SquaredHingeLoss}
\alias{mx.loss.TripletLoss}
\alias{mx.nn.Activation}
\alias{mx.nn.AvgPool1D}
\alias{mx.nn.AvgPool2D}
\alias{mx.nn.AvgPool3D}
\alias{mx.nn.BatchNorm}
\alias{mx.nn.Conv1D}
\alias{mx.nn.Conv1DTranspose}
\alias{mx.nn.Conv2D}
\alias{mx.nn.Conv2DTranspose}
\alias{mx.nn.Conv3D}
\alias{mx.nn.Conv3DTranspose}
\alias{mx.nn.Dense}
\alias{mx.nn.Dropout}
\alias{mx.nn.ELU}
\alias{mx.nn.Embedding}
\alias{mx.nn.Flatten}
\alias{mx.nn.GELU}
\alias{mx.nn.GlobalAvgPool1D}
\alias{mx.nn.GlobalAvgPool2D}
\alias{mx.nn.GlobalAvgPool3D}
\alias{mx.nn.GlobalMaxPool1D}
\alias{mx.nn.GlobalMaxPool2D}
\alias{mx.nn.GlobalMaxPool3D}
\alias{mx.nn.GroupNorm}
\alias{mx.nn.GRU}
\alias{mx.nn.GRUCell}
\alias{mx.nn.Identity}
\alias{mx.nn.InstanceNorm}
\alias{mx.nn.LayerNorm}
\alias{mx.nn.LeakyReLU}
\alias{mx.nn.LSTM}
\alias{mx.nn.LSTMCell}
\alias{mx.nn.MaxPool1D}
\alias{mx.nn.MaxPool2D}
\alias{mx.nn.MaxPool3D}
\alias{mx.nn.PReLU}
\alias{mx.nn.ReflectionPad2D}
\alias{mx.nn.RNN}
\alias{mx.nn.RNNCell}
\alias{mx.nn.SELU}
\alias{mx.nn.Sequential}
\alias{mx.nn.Swish}
\title{The library's layers and losses}
\description{
These follow Gluon's classes in their options and defaults, which Moxie's \code{docs/layers.md}
lists. Sizes of inputs are inferred at the first call. A loss takes predictions and labels, and
gives a value for each example.
}
\usage{
mx.loss.CosineEmbeddingLoss(...)
mx.loss.CTCLoss(...)
mx.loss.HingeLoss(...)
mx.loss.HuberLoss(...)
mx.loss.KLDivLoss(...)
mx.loss.L1Loss(...)
mx.loss.L2Loss(...)
mx.loss.LogisticLoss(...)
mx.loss.PoissonNLLLoss(...)
mx.loss.SigmoidBinaryCrossEntropyLoss(...)
mx.loss.SoftmaxCrossEntropyLoss(...)
mx.loss.SquaredHingeLoss(...)
mx.loss.TripletLoss(...)
mx.nn.Activation(...)
mx.nn.AvgPool1D(...)
mx.nn.AvgPool2D(...)
mx.nn.AvgPool3D(...)
mx.nn.BatchNorm(...)
mx.nn.Conv1D(...)
mx.nn.Conv1DTranspose(...)
mx.nn.Conv2D(...)
mx.nn.Conv2DTranspose(...)
mx.nn.Conv3D(...)
mx.nn.Conv3DTranspose(...)
mx.nn.Dense(...)
mx.nn.Dropout(...)
mx.nn.ELU(...)
mx.nn.Embedding(...)
mx.nn.Flatten(...)
mx.nn.GELU(...)
mx.nn.GlobalAvgPool1D(...)
mx.nn.GlobalAvgPool2D(...)
mx.nn.GlobalAvgPool3D(...)
mx.nn.GlobalMaxPool1D(...)
mx.nn.GlobalMaxPool2D(...)
mx.nn.GlobalMaxPool3D(...)
mx.nn.GroupNorm(...)
mx.nn.GRU(...)
mx.nn.GRUCell(...)
mx.nn.Identity(...)
mx.nn.InstanceNorm(...)
mx.nn.LayerNorm(...)
mx.nn.LeakyReLU(...)
mx.nn.LSTM(...)
mx.nn.LSTMCell(...)
mx.nn.MaxPool1D(...)
mx.nn.MaxPool2D(...)
mx.nn.MaxPool3D(...)
mx.nn.PReLU(...)
mx.nn.ReflectionPad2D(...)
mx.nn.RNN(...)
mx.nn.RNNCell(...)
mx.nn.SELU(...)
mx.nn.Sequential(...)
mx.nn.Swish(...)
}
\arguments{
\item{...}{Options, with dots or underscores in their names. For \code{mx.nn.Sequential},
  layers.}
}
\details{
These options may come by position:

Activation: \code{activation}.

ELU, LeakyReLU: \code{alpha}.

Conv1D, Conv1DTranspose, Conv2D, Conv2DTranspose, Conv3D, Conv3DTranspose: \code{channels,
kernel_size, strides, padding}.

GRUCell, LSTMCell, RNNCell: \code{hidden_size}.

GRU, LSTM, RNN: \code{hidden_size, num_layers}.

Embedding: \code{input_dim, output_dim}.

ReflectionPad2D: \code{padding}.

AvgPool1D, AvgPool2D, AvgPool3D, MaxPool1D, MaxPool2D, MaxPool3D: \code{pool_size, strides,
padding}.

Dropout: \code{rate}.

Dense: \code{units, activation}.
}
\value{
A layer: see \link{layers}.
}
\examples{
mx.nn.Sequential(mx.nn.Conv2D(8, 3, activation = "relu"), mx.nn.Dense(10))
}
