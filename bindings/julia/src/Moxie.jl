"""
Deep learning on the Moxie engine. `using Moxie` gives the module [`mx`](@ref) and its main names.
"""
module Moxie

"""
Arrays, symbols, models and every operator. Names that would clash with Base's, such as `mx.zeros`,
are not exported.
"""
module mx

using Base.Broadcast: Broadcasted, BroadcastStyle, materialize
using Base.ScopedValues: ScopedValue, @with
using Downloads: Downloads
using p7zip_jll: p7zip
using Printf: @sprintf
import Base: bind, get
import LinearAlgebra: diag, dot, norm
import Random: rand!, randn!, shuffle

include("native.jl")
include("names.jl")
include("contexts.jl")
include("modes.jl")
include("arrays.jl")
include("symbols.jl")
include("operators.jl")
include("providers.jl")
include("math.jl")
include("registry.jl")
include("broadcast.jl")
include("indexing.jl")
include("autograd.jl")
include("networks.jl")
include("executors.jl")
include("initializers.jl")
include("optimizers.jl")
include("metrics.jl")
include("models.jl")
include("files.jl")
include("callbacks.jl")
include("fit.jl")
include("kvstore.jl")
include("profiler.jl")
include("datasets.jl")
include("nn.jl")
include("precompile.jl")

end

using .mx

for name in filter(name -> Base.isexported(mx, name), names(mx))
    @eval export $name
end

end
