# Julia's own functions on arrays and symbols. Their dimensions count from 1 in Julia's order, where
# an operator's `axis` counts from 0 in the reverse order. So dimension d is axis -d.

function axis_of(dim::Integer)
    dim >= 1 || throw(ArgumentError("expected a dimension of at least 1, found $dim"))
    return -dim
end
axis_of(dims) = Int[axis_of(dim) for dim in dims]

operate(name::Symbol, inputs...; options...) = OPERATORS[name](inputs...; options...)

function mean end

for (f, name) in (:(Base.sum) => :sum, :(Base.prod) => :prod, :mean => :mean,
    :(Base.maximum) => :max, :(Base.minimum) => :min)
    @eval function $f(x::Tensor; dims=:, options...)
        dims isa Colon && return operate($(QuoteNode(name)), x; options...)
        return operate($(QuoteNode(name)), x; axis=axis_of(dims), keepdims=true, options...)
    end
end

for f in (:argmax, :argmin)
    @eval function Base.$f(x::Tensor; dims=:, options...)
        name = $(QuoteNode(f))
        dims isa Colon ||
            return operate(name, x; axis=axis_of(dims), keepdims=true, options...) .+ 1
        is_operator_call = x isa SymbolicNode || !isempty(options)
        return is_operator_call ? operate(name, x; options...) : operate(name, x) .+ 1
    end
end

for f in (:sort, :reverse, :cumsum)
    @eval function Base.$f(x::Tensor; dims=nothing, options...)
        dims === nothing && return operate($(QuoteNode(f)), x; options...)
        return operate($(QuoteNode(f)), x; axis=axis_of(dims), options...)
    end
end

"`expand_dims(x, dim)` inserts a dimension of size 1."
expand_dims(x::Tensor, dim::Integer) = expand_dims(x; axis=axis_of(dim))

"`broadcast_to(x, dims)` repeats the dimensions of size 1 up to this size."
broadcast_to(x::Tensor, dims::Size) = broadcast_to(x; shape=dims)
broadcast_to(x::Tensor, dim::Integer, dims::Integer...) = broadcast_to(x, (dim, dims...))

for f in (:broadcast_axis, :broadcast_axes)
    doc = "`$f(x, dim, size)` repeats one dimension of size 1, or a tuple of them."
    @eval @doc $doc $f(x::Tensor, dim::Union{Integer,Size}, size::Union{Integer,Size}) =
        $f(x; axis=axis_of(dim), size=[size...])
end

for f in (:softmax, :log_softmax)
    doc = "`$f(x, dim=1)` normalizes along a dimension. `$f.(x)` takes the last one."
    @eval @doc $doc $f(x::Tensor, dim::Integer) = $f(x; axis=axis_of(dim))
end

"`mx.clip(x, low, high)` is `clamp(x, low, high)`."
clip(x::Tensor, low::Real, high::Real; options...) = clip(x; a_min=low, a_max=high, options...)
Base.clamp(x::Tensor, low::Real, high::Real) = clip(x, low, high)
Base.clamp!(x::NDArray, low::Real, high::Real) = clip(x, low, high; out=x)

"`mx.slice(x, range)` is a view of these positions on the last axis."
function slice(x::NDArray, range::AbstractUnitRange{<:Integer})
    checkindex(Bool, axes(x, max(ndims(x), 1)), range) || throw(BoundsError(x, range))
    start = isempty(range) ? 0 : Int64(first(range)) - 1
    handle = with_modes() do
        @output Handle MXNDArraySlice64(x.resource, start, start + length(range))
    end
    return own_array(handle, x.writable)
end
slice(x::NDArray, ::Colon) = x

const Extent = Union{Integer,Colon}

# An extent may also be one of the Reshape operator's codes. An array's result is a view.
Base.reshape(x::Tensor, dim::Extent, dims::Extent...; options...) =
    reshape(x, (dim, dims...); options...)
Base.reshape(x::Tensor, dims::Tuple{Vararg{Extent}}; options...) =
    reshaped(x, map(dim -> dim isa Colon ? -1 : dim, dims); options...)
Base.vec(x::Tensor) = reshape(x, :)
with_rank(x::NDArray, rank::Integer) = reshape(x, ntuple(dim -> size(x, dim), rank))

reshaped(x::SymbolicNode, dims; reverse=false, options...) =
    operate(:reshape, x; shape=dims, reverse=!reverse, options...)

function reshaped(@nospecialize(x::NDArray), @nospecialize(dims); reverse::Bool=false)
    shape = library_shape(dims)
    handle = with_modes() do
        @output Handle MXNDArrayReshape64(x.resource, Cint(length(shape)), shape, !reverse)
    end
    result = own_array(handle, x.writable)
    length(result) == length(x) && return result
    throw(DimensionMismatch("cannot reshape an array of size $(size(x)) to $dims"))
end

Base.permutedims(x::Tensor, order) = transpose(x; axes=order)
Base.adjoint(x::Tensor) = transpose(x)

function Base.transpose(x::Tensor; axes=nothing, options...)
    axes === nothing && x isa NDArray{<:Any,1} && return reshape(x, 1, :)
    order = axes === nothing ? Int[] : reverse!(Int[length(axes) - dim for dim in axes])
    return operate(:transpose, x; axes=order, options...)
end

# The library sees each matrix transposed, and so takes the factors the other way round.
dot(x::Tensor, y::Tensor; options...) = operate(:dot, y, x; options...)

function Base.cat(x::NDArray, rest::NDArray...; dims::Integer)
    rank = max(dims, maximum(ndims, (x, rest...)))
    return Concat((with_rank(part, rank) for part in (x, rest...))...; dim=rank - dims)
end
Base.vcat(x::NDArray, rest::NDArray...) = cat(x, rest...; dims=1)
Base.hcat(x::NDArray, rest::NDArray...) = cat(x, rest...; dims=2)

function Base.fill!(@nospecialize(x::NDArray), @nospecialize(value::Real))
    number = convert(eltype(x), value)
    # An operator's attribute is a Float64, which cannot hold every integer.
    isequal(Float64(number), number) && return _set_value(; src=Float64(number), out=x)
    return copy!(x, Base.fill(number, size(x)))
end

rand!(x::NDArray; low::Real=0, high::Real=1) =
    _random_uniform(; low, high, shape=size(x), dtype=eltype(x), out=x)
randn!(x::NDArray; μ::Real=0, σ::Real=1) =
    _random_normal(; loc=μ, scale=σ, shape=size(x), dtype=eltype(x), out=x)

"`mx.rand(dims...; low=0, high=1, context)` is an `NDArray` of uniform random numbers."
rand(dims::Size; context=current_context(), options...) =
    rand!(NDArray(undef, dims; ctx=context); options...)
rand(dims::Integer...; options...) = rand(dims; options...)

"`mx.randn(dims...; μ=0, σ=1, context)` is an `NDArray` of normal random numbers."
randn(dims::Size; context=current_context(), options...) =
    randn!(NDArray(undef, dims; ctx=context); options...)
randn(dims::Integer...; options...) = randn(dims; options...)
