\name{mx.profile}
\alias{mx.profile}
\alias{mx.profiler.config}
\alias{mx.profiler.state}
\alias{MX.PROF.STATE}
\title{Where time and memory go}
\description{
\code{mx.profile} evaluates an expression, and writes a trace that Perfetto opens. The others are
MXNet's way to do so: stopping writes the trace.
}
\usage{
mx.profile(expr, trace.path)
mx.profiler.config(params = list(filename = "profile.json"))
mx.profiler.state(state = MX.PROF.STATE$STOP)
MX.PROF.STATE
}
\arguments{
\item{expr}{Any code.}
\item{trace.path}{The file to write.}
\item{params}{Options. Those that are not given go back to their defaults.}
\item{state}{\code{MX.PROF.STATE$RUN} or \code{MX.PROF.STATE$STOP}.}
}
\value{
\code{mx.profile} gives tables of each operator's and kernel's time and memory, as text.
}
\examples{
mx.profile(tanh(mx.nd.ones(1000)), tempfile(fileext = ".json"))
}
