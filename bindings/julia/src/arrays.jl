"The default element type, `Float32`."
const MX_float = Float32

# In the order of the library's codes.
const ELTYPES = DataType[Float32, Float64, Float16, UInt8, Int32, Int8, Int64, Bool]

function checked_eltype(T::Type)
    T in ELTYPES && return T
    throw(ArgumentError("expected an element type among $(join(ELTYPES, ", ")), found $T"))
end

code_of(T::Type) = Cint(findfirst(==(checked_eltype(T)), ELTYPES) - 1)

function eltype_of(code::Integer)
    0 <= code < length(ELTYPES) && return ELTYPES[code + 1]
    throw(ArgumentError("expected an element type that Julia has, found the engine's type $code"))
end

"An [`NDArray`](@ref) or a [`SymbolicNode`](@ref). Operators and layers take either."
abstract type Tensor <: NativeObject end

"""
    NDArray([T,] array; ctx=current_context())
    NDArray{T}(undef, dims...; ctx=current_context())

An array in the engine's memory, with the size and element order of a Julia array. `copy(x)` and
`Array(x)` give a Julia array, and `deepcopy(x)` another `NDArray`. One range as an index, `x[2:3]`,
is a view of those positions on the **last** axis.
"""
struct NDArray{T,N} <: Tensor
    resource::Resource
    size::Dims{N}
    writable::Bool

    global function own_array(handle::Handle, writable::Bool=true)
        resource = Resource(handle, :MXNDArrayFree)
        shape = reverse!(@outputs Cint Int64 MXNDArrayGetShapeEx64(resource))
        T = eltype_of(@output Cint MXNDArrayGetDType(resource))
        return new{T,length(shape)}(resource, (shape...,), writable)
    end
end

"Any vector of `NDArray`s, such as the labels and outputs that a metric gets."
const VecOfNDArray = AbstractVector{<:NDArray}

own_arrays(handles::Vector{Handle}) = NDArray[own_array(handle) for handle in handles]
shallow_copy(lent) = @output Handle MXShallowCopyNDArray(lent)
lent_arrays(lent::Ptr{Handle}, count) = own_arrays(map(shallow_copy, copied(lent, count)))

const Size = Tuple{Vararg{Integer}}

library_shape(@nospecialize(dims)) = reverse!(collect(Int64, dims))

function allocate(T::Type, @nospecialize(dims), ctx::Context, writable::Bool=true)
    shape = library_shape(dims)
    layout = (shape, Cint(length(shape)), device_numbers(ctx)..., Cint(0), code_of(T))
    return own_array(@output(Handle, MXNDArrayCreateEx64(layout...)), writable)
end

NDArray{T,N}(::UndefInitializer, dims::NTuple{N,Integer}; ctx=current_context(),
    writable=true) where {T,N} = allocate(T, dims, ctx, writable)::NDArray{T,N}
NDArray{T}(::UndefInitializer, dims::Size; options...) where {T} =
    NDArray{T,length(dims)}(undef, dims; options...)
NDArray(::UndefInitializer, dims::Size; options...) = NDArray{MX_float}(undef, dims; options...)
(A::Type{<:NDArray})(::UndefInitializer, dims::Integer...; options...) = A(undef, dims; options...)

NDArray(T::Type, data::AbstractArray; ctx=current_context()) =
    copy!(NDArray{T}(undef, size(data); ctx), data)
NDArray(data::AbstractArray; options...) = NDArray(eltype(data), data; options...)
NDArray{T}(data::AbstractArray; options...) where {T} = NDArray(T, data; options...)
NDArray{T,N}(data::AbstractArray{<:Any,N}; options...) where {T,N} = NDArray(T, data; options...)

Base.size(x::NDArray) = x.size
Base.size(x::NDArray, dim::Integer) = dim > ndims(x) ? 1 : x.size[dim]
Base.axes(x::NDArray, dim::Integer) = Base.OneTo(size(x, dim))
Base.length(x::NDArray) = prod(x.size)
Base.isempty(x::NDArray) = length(x) == 0
Base.ndims(x::NDArray) = length(x.size)
Base.eltype(::Type{<:NDArray{T}}) where {T} = T
Base.IteratorSize(::Type{NDArray{T,N}}) where {T,N} = Base.HasShape{N}()
Base.strides(x::NDArray) = Base.size_to_strides(1, size(x)...)

"`context(x)` is the device that holds an array."
function context(@nospecialize(x::NDArray))
    kind, id = Ref{Cint}(), Ref{Cint}()
    return @native MXNDArrayGetContext(x.resource, kind, id) Context(kind[], id[])
end

"""
    mx.storage_type(x)

`:default` for a dense array, `:csr` for one made from a `SparseMatrixCSC`, or `:row_sparse` for one
that stores only some positions of its last axis.
"""
storage_type(@nospecialize(x::NDArray)) =
    (:default, :row_sparse, :csr)[1 + @output(Cint, MXNDArrayGetStorageType(x.resource))]

Base.similar(x::NDArray, T::Type=eltype(x), dims::Size=size(x); ctx=context(x), writable=true) =
    NDArray{T}(undef, dims; ctx, writable)
Base.similar(x::NDArray, dims::Size; options...) = similar(x, eltype(x), dims; options...)
Base.similar(x::NDArray, T::Type, dim::Integer, dims::Integer...) = similar(x, T, (dim, dims...))
Base.similar(x::NDArray, dim::Integer, dims::Integer...) = similar(x, (dim, dims...))

"`mx.fill(value, dims[, ctx])` is an `NDArray` that is full of `value`, and has its type."
fill(value::Real, dims::Size, ctx::Context=current_context()) =
    fill!(NDArray{typeof(value)}(undef, dims; ctx), value)
fill(value::Real, dims::Integer...) = fill(value, dims)

for (name, value) in (:zeros => 0, :ones => 1)
    doc = "`mx.$name([T=Float32,] dims[, ctx])` and `mx.$name(x)` give an `NDArray` of $name."
    @eval begin
        @doc $doc $name(T::Type, dims::Size, ctx::Context=current_context()) =
            fill(T($value), dims, ctx)
        $name(dims::Size, ctx::Context=current_context()) = $name(MX_float, dims, ctx)
        $name(T::Type, dims::Integer...) = $name(T, dims)
        $name(dims::Integer...) = $name(dims)
        $name(x::NDArray) = $name(eltype(x), size(x), context(x))
        Base.$name(x::NDArray) = $name(x)
    end
end
Base.zero(x::NDArray) = zeros(x)

"`mx.empty`, which older scripts use, is [`mx.zeros`](@ref zeros)."
const empty = zeros

function require_same(measure, @nospecialize(target), @nospecialize(source))
    measure(target) == measure(source) && return
    throw(DimensionMismatch("expected an array of size $(size(target)), found $(size(source))"))
end

writable(@nospecialize(x::NDArray)) =
    x.writable ? x : throw(ArgumentError("expected a writable array, found a read-only one"))

"`mx.copy_ignore_shape!(x, array)` fills an `NDArray` from a Julia array of the same length."
function copy_ignore_shape!(x::NDArray{T}, array::AbstractArray) where {T}
    require_same(length, x, array)
    values = vec(convert(Array{T}, array))
    @native MoxieArrayCopyFromBuffer(writable(x).resource, values, code_of(T), length(values))
    return x
end

function Base.Array(x::NDArray{T,N}) where {T,N}
    values = Array{T,N}(undef, size(x))
    @native MoxieArrayCopyToBuffer(x.resource, vec(values), code_of(T), length(values))
    return values
end

function Base.copy!(target::NDArray, source::AbstractArray)
    require_same(size, target, source)
    return copy_ignore_shape!(target, source)
end

function Base.copy!(target::AbstractArray, source::NDArray)
    require_same(size, target, source)
    return copyto!(target, Array(source))
end

function Base.copy!(@nospecialize(target::NDArray), @nospecialize(source::NDArray))
    require_same(size, target, source)
    return _copyto(converted(eltype(target), source); out=target)
end

converted(T::Type, @nospecialize(x::NDArray)) = eltype(x) === T ? x : Cast(x; dtype=T)

(A::Type{<:Array})(x::NDArray) = convert(A, Array(x))
Base.convert(A::Type{<:Array}, x::NDArray) = A(x)
Base.collect(x::NDArray) = Array(x)
Base.copy(x::NDArray) = Array(x)
Base.copy(x::NDArray, ctx::Context) =
    storage_type(x) != :default && ctx == context(x) ? _copy(x) : copy!(similar(x; ctx), x)
Base.copy(x::AbstractArray, ctx::Context) = NDArray(x; ctx)
Base.deepcopy_internal(x::NDArray, seen::IdDict) = get!(() -> copy(x, context(x)), seen, x)

Base.iterate(x::NDArray, (values, i)=(Array(x), 1)) =
    i > length(values) ? nothing : (values[i], (values, i + 1))

on_host(x) = x isa NDArray ? Array(x) : x

for (A, B) in ((NDArray, NDArray), (NDArray, AbstractArray), (AbstractArray, NDArray))
    @eval Base.:(==)(x::$A, y::$B) = on_host(x) == on_host(y)
    @eval Base.isapprox(x::$A, y::$B; options...) = isapprox(on_host(x), on_host(y); options...)
end
Base.hash(x::NDArray, seed::UInt) = hash(Array(x), seed)

function Base.summary(io::IO, x::NDArray{T,N}) where {T,N}
    return print(io, Base.dims2string(size(x)), " NDArray{$T,$N} @ ", context(x))
end

function Base.show(io::IO, x::NDArray)
    print(io, "NDArray(")
    show(IOContext(io, :typeinfo => Any), Array(x))
    return print(io, ")")
end

function Base.show(io::IO, ::MIME"text/plain", x::NDArray)
    summary(io, x)
    storage_type(x) == :default || return print(io, ", stored as ", storage_type(x))
    isempty(x) && return
    println(io, ":")
    return Base.print_array(IOContext(io, :typeinfo => eltype(x), :compact => true), Array(x))
end

data_pointer(x::NDArray{T}) where {T} = Ptr{T}(@output Handle MXNDArrayGetData(x.resource))

"""
    mx.try_get_shared(x)

A Julia array on the memory of `x`, or a copy if that is not on the CPU. A network packs such a
weight again on every run, so prefer `copy`.
"""
function try_get_shared(x::NDArray; sync::Symbol=:nop)
    (context(x).device_type == GPU || isempty(x)) && return Array(x)
    shared = unsafe_wrap(Array, data_pointer(x), size(x))
    finalizer(_ -> x, shared.ref.mem) # which holds `x` as long as any view of the memory
    return shared
end

"`mx.is_shared(array, x)` says whether a Julia array is on the memory of an `NDArray`."
is_shared(array::Array, x::NDArray) =
    length(array) == length(x) && pointer(array) === data_pointer(x)

"""
    @mx.nd_as_jl ro=(a, b) rw=c begin ... end

Run the block with these variables as Julia arrays. Those of `rw` are then copied back.
"""
macro nd_as_jl(arguments...)
    groups = Dict{Symbol,Vector{Any}}(:ro => [], :rw => [])
    for group in arguments[1:(end - 1)]
        Meta.isexpr(group, :(=)) && haskey(groups, group.args[1]) ||
            throw(ArgumentError("@nd_as_jl: expected ro=... or rw=..., found $group"))
        key, names = group.args
        append!(groups[key], map(esc, Meta.isexpr(names, :tuple) ? names.args : [names]))
    end
    bindings = [:($name = on_host($name)) for name in [groups[:ro]; groups[:rw]]]
    return quote
        targets = ($(groups[:rw]...),)
        let $(bindings...)
            result = $(esc(last(arguments)))
            foreach(copy_back!, targets, ($(groups[:rw]...),))
            result
        end
    end
end

copy_back!(target, source) = target === source || copy!(target, source)
