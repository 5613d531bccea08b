const Index = Union{Integer,Colon,AbstractRange{<:Integer}}

Base.firstindex(::NDArray, dim::Integer=1) = 1
Base.lastindex(x::NDArray) = length(x)
Base.lastindex(x::NDArray, dim::Integer) = size(x, dim)
Base.eachindex(x::NDArray) = Base.OneTo(length(x))

"What indices select: `bounds` on `array`, which is a view of the indexed one, and their `size`."
struct Region
    array::NDArray
    bounds::NamedTuple{(:begin, :end, :step),NTuple{3,Vector{Union{Int,Nothing}}}}
    extents::Vector{Int}
    size::Vector{Int}
end

function Region(@nospecialize(x::NDArray), indices::Vector{Any})
    if length(indices) == 1 && !(indices[1] isa Integer)
        indices = Any[Base.fill(:, ndims(x) - 1); indices[1:1]]
    end
    shape = LinearIndices(size(x))
    checkbounds(Bool, shape, indices...) || throw(BoundsError(x, Tuple(indices)))
    isempty(indices) && push!(indices, 1)
    array = length(indices) == 1 ? vec(x) : with_rank(x, length(indices))
    ranges = StepRange{Int,Int}[
        i isa Colon ? (1:size(array, dim)) : i isa Integer ? (i:i) : i
        for (dim, i) in enumerate(indices)]
    extents = Int[length(range) for range in ranges]
    reverse!(ranges)
    # The library's end is exclusive, and has no number for the place before the first.
    ends = [last(r) - 1 + sign(step(r)) for r in ranges]
    bounds = (first.(ranges) .- 1, replace(ends, -1 => nothing), step.(ranges))
    return Region(array, fieldtype(Region, :bounds)(bounds), extents,
        extents[[!(i isa Integer) for i in indices]])
end

Base.getindex(x::NDArray, index::Union{Colon,AbstractUnitRange{<:Integer}}) = slice(x, index)
Base.getindex(x::NDArray, index::CartesianIndex) = x[Tuple(index)...]

function Base.getindex(@nospecialize(x::NDArray), @nospecialize(indices::Index...))
    region = Region(x, items_of(indices))
    0 in region.size && return similar(x, Tuple(region.size))
    part = slice(region.array; region.bounds...)
    return isempty(region.size) ? only(Array(part)) : reshape(part, Tuple(region.size))
end

function Base.setindex!(@nospecialize(x::NDArray), @nospecialize(value), indices::Index...)
    region = Region(writable(x), items_of(indices))
    wanted = Tuple(region.size)
    part = value isa Real ? fill!(similar(x, wanted), value) : converted(eltype(x), like(value, x))
    # As in Julia, dimensions of size 1 make no difference.
    filter(!=(1), collect(size(part))) == filter(!=(1), region.size) ||
        throw(DimensionMismatch("expected an array of size $wanted, found $(size(part))"))
    isempty(part) && return x
    part = reshape(part, Tuple(region.extents))
    _slice_assign(region.array, part; region.bounds..., out=region.array)
    return x
end
Base.setindex!(x::NDArray, value, index::CartesianIndex) = setindex!(x, value, Tuple(index)...)

"The left side of `x[indices...] .= y`, which would otherwise write to a copy."
struct Selection
    array::NDArray
    indices::Tuple
end

Base.dotview(x::NDArray, indices::Index...) = Selection(x, indices)

for Source in (Tensor, Broadcasted{<:Any})
    @eval function Broadcast.materialize!((; array, indices)::Selection, source::$Source)
        part = similar(array, Tuple(Region(array, items_of(indices)).size))
        return array[indices...] = assign!(part, source)
    end
end
