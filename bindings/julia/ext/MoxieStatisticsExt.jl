module MoxieStatisticsExt

using Moxie: mx
using Statistics: Statistics

Statistics.mean(x::mx.Tensor; options...) = mx.mean(x; options...)

end
