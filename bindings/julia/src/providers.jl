"""
A source of batches, whose samples lie along the last axis. For your own, define
[`get_batch_size`](@ref), [`provide_data`](@ref), [`provide_label`](@ref), and either
[`eachbatch`](@ref) or `Base.iterate`.
"""
abstract type AbstractDataProvider end

"""
What a provider yields. Other kinds than [`DataBatch`](@ref) need methods of [`get_data`](@ref),
[`get_label`](@ref) and [`count_samples`](@ref).
"""
abstract type AbstractDataBatch end

"`DataBatch(data, label, count)` has two vectors of `NDArray`s. Samples after `count` are padding."
mutable struct DataBatch <: AbstractDataBatch
    data::Vector{NDArray}
    label::Vector{NDArray}
    count::Int
end

"`mx.get_data(provider, batch)` is a vector with an `NDArray` for each data name."
get_data(::AbstractDataProvider, batch::DataBatch) = batch.data

"`mx.get_label(provider, batch)` is a vector with an `NDArray` for each label name."
get_label(::AbstractDataProvider, batch::DataBatch) = batch.label

"`mx.count_samples(provider, batch)` is the number of samples that are not padding."
count_samples(::AbstractDataProvider, batch::DataBatch) = batch.count

"`mx.get(provider, batch, name)` is the data or label of that name."
function get(provider::AbstractDataProvider, batch::AbstractDataBatch, name::Symbol)
    index = findfirst(==(name), first.(input_sizes(provider)))
    index === nothing && throw(KeyError(name))
    return Any[get_data(provider, batch)..., get_label(provider, batch)...][index]
end

for (name, arrays_of) in (:load_data! => get_data, :load_label! => get_label)
    doc = "`mx.$name(provider, batch, targets)` fills, for each name, a vector of `(range, array)`."
    @eval @doc $doc function $name(provider::AbstractDataProvider, batch, targets)
        for (x, parts) in zip($arrays_of(provider, batch), targets), (range, target) in parts
            copy!(target, x[range])
        end
    end
end

input_sizes(@nospecialize(provider)) = Options([Symbol(name) => dims
    for list in (provide_data(provider), provide_label(provider)) for (name, dims) in list])

"`mx.eachbatch(provider)` iterates over one pass. `for batch in provider` does the same."
eachbatch(provider::AbstractDataProvider) = provider

Base.IteratorSize(::Type{<:AbstractDataProvider}) = Base.SizeUnknown()

function Base.iterate(provider::AbstractDataProvider, state=(eachbatch(provider),))
    batches, position... = state
    batches === provider &&
        throw(ArgumentError("expected mx.eachbatch for $(typeof(provider)), found none"))
    next = iterate(batches, position...)
    return next === nothing ? nothing : (next[1], (batches, next[2]))
end

const NamedSizes = Vector{Tuple{Symbol,Tuple}}

"A provider that runs in the engine, and has one position: make one pass over it at a time."
abstract type NativeProvider <: AbstractDataProvider end

"`mx.provide_data(provider)` is a vector with the name and batch size of each data array."
provide_data(provider::NativeProvider) = provider.data_shape

"`mx.provide_label(provider)` is a vector with the name and batch size of each label array."
provide_label(provider::NativeProvider) = provider.label_shape

"`mx.get_batch_size(provider)` is the number of samples in a batch."
get_batch_size(provider::NativeProvider) = provider.batch_size

function Base.iterate(provider::NativeProvider, is_started=false)
    is_started || @native MXDataIterBeforeFirst(provider.resource)
    batch = next_batch(provider.resource)
    batch === nothing && return nothing
    resize!(batch.label, length(provider.label_shape))
    return batch, true
end

Base.eltype(::Type{<:NativeProvider}) = DataBatch

function Base.show(io::IO, provider::NativeProvider)
    inputs = ("$name=$dims" for (name, dims) in input_sizes(provider))
    return print(io, nameof(typeof(provider)), "(", join(inputs, ", "), ")")
end

function next_batch(iterator::Resource)
    data, labels, padding, bucket = ntuple(_ -> Ref{Int64}(), 4)
    handles = Ref{Ptr{Handle}}()
    found = @native(MoxieDataIterNextBatch(iterator, data, labels, handles, padding, bucket),
        copied(handles[], data[] + labels[]))
    arrays = own_arrays(found)
    isempty(arrays) && return nothing
    count = last(size(arrays[1]))::Int - padding[]
    return DataBatch(arrays[1:data[]], arrays[(data[] + 1):end], count)
end

"""
    ArrayDataProvider(data[, label]; batch_size=0, shuffle=false, data_padding=0, label_padding=0)

Batches from the last axis of arrays, which are copied as `Float32`. `data` and `label` are each an
array, `:name => array` or a vector of such pairs; unnamed ones are `:data` and `:softmax_label`. A
`batch_size` of 0 takes everything. The last batch is filled with the padding values, or where those
are `nothing` with the first samples of the pass.
"""
struct ArrayDataProvider <: NativeProvider
    resource::Resource
    data_shape::NamedSizes
    label_shape::NamedSizes
    batch_size::Int
    sample_count::Int
end

named_arrays(::Nothing, default::Symbol) = Options()
named_arrays(x::Union{AbstractArray,NDArray}, default::Symbol) = named_arrays(default => x, default)

function named_arrays(list::Union{AbstractVector{<:Pair},Vector{Any},Tuple}, default::Symbol)
    all(item -> item isa Pair, list) || return named_arrays(default => list, default)
    return Options([only(named_arrays(item, default)) for item in list])
end

function named_arrays((name, x)::Pair, ::Symbol)
    x isa NDArray && return Options([Symbol(name) => deepcopy(converted(MX_float, x))])
    bad = eltype(x) <: Real ? nothing : findfirst(item -> !(item isa Real), x)
    bad === nothing && return Options([Symbol(name) => NDArray(MX_float, x; ctx=cpu())])
    throw(ArgumentError("$name: expected numbers, found a $(typeof(x[bad])) at $(Tuple(bad))"))
end

function ArrayDataProvider(@nospecialize(data), @nospecialize(label = nothing);
        batch_size::Integer=0, shuffle::Bool=false, data_padding=0, label_padding=0)
    inputs, labels = named_arrays(data, :data), named_arrays(label, :softmax_label)
    isempty(inputs) && throw(ArgumentError("expected at least one data array, found none"))
    count = last(size(inputs[1].second))::Int
    for (name, x) in [inputs; labels]
        last(size(x)) == count || throw(DimensionMismatch(
            "$name: expected $count samples on the last axis, found size $(size(x))"))
    end
    batch_size = batch_size == 0 ? max(count, 1) : batch_size
    options = option_lists(options_of((; batch_size, shuffle, data_padding, label_padding)))
    handle = @output Handle MoxieArrayIteratorCreate(length(inputs), Handles(last.(inputs)),
        length(labels), Handles(last.(labels)), options...)
    sizes(list) = NamedSizes([(name, (Base.front(size(x))..., batch_size)) for (name, x) in list])
    return ArrayDataProvider(
        Resource(handle, :MXDataIterFree), sizes(inputs), sizes(labels), batch_size, count)
end

Base.IteratorSize(::Type{ArrayDataProvider}) = Base.HasLength()
Base.length(provider::ArrayDataProvider) = cld(provider.sample_count, provider.batch_size)

"A provider that reads files, such as `mx.MNISTProvider` or `mx.ImageRecordProvider`."
struct MXDataProvider <: NativeProvider
    resource::Resource
    data_shape::NamedSizes
    label_shape::NamedSizes
    batch_size::Int
end

function iterator_name(creator::Handle)
    name, doc, count = Ref{Cstring}(), Ref{Cstring}(), Ref{UInt32}()
    lists = ntuple(_ -> Ref{Ptr{Cstring}}(), 3)
    return @native MXDataIterGetIterInfo(creator, name, doc, count, lists...) copied(name[])
end

function open_provider(kind::String, options::Options)
    data_name = take_option!(options, :data_name, :data)
    label_name = take_option!(options, :label_name, :softmax_label)
    creator = only(filter(==(kind) ∘ iterator_name, @outputs UInt32 Handle MXListDataIters()))
    handle = @output Handle MXDataIterCreateIter(creator, option_lists(options, UInt32)...)
    iterator = Resource(handle, :MXDataIterFree)
    batch = @something next_batch(iterator) throw(MXError("$kind: expected a batch, found none"))
    sizes(name, arrays) = name === nothing ? [] : [(Symbol(name), size(x)) for x in arrays]
    return MXDataProvider(iterator, sizes(data_name, batch.data), sizes(label_name, batch.label),
        last(size(batch.data[1])))
end

macro provider(name, kind, doc)
    definition = :(@doc $doc $name(; options...) = open_provider($kind, options_of(options)))
    return esc(Expr(:toplevel, definition, Expr(:public, name)))
end

"The provider as one of the library's iterators."
iterator_of(provider::NativeProvider) = provider.resource

function iterator_of(@nospecialize(provider::AbstractDataProvider))
    counts = (length(provide_data(provider)), length(provide_label(provider)))
    batches, position = Ref{Any}(), Ref{Any}()
    function serve(pass)
        batches[], position[] = eachbatch(provider), ()
        return nothing
    end
    function serve(data, labels, padding, bucket)
        next = iterate(batches[], position[]...)
        next === nothing && return STOP
        batch, position[] = next[1], (next[2],)
        hand_over(require_one_each("data arrays", get_data(provider, batch), 1:counts[1]), data)
        counts[2] > 0 &&
            hand_over(require_one_each("labels", get_label(provider, batch), 1:counts[2]), labels)
        return unsafe_store!(padding, get_batch_size(provider) - count_samples(provider, batch))
    end
    callback = Callback(serve)
    handle = @output Handle MoxieCustomIteratorCreate(counts..., @callback(Int64),
        @callback(Ptr{Handle}, Ptr{Handle}, Ptr{Int64}, Ptr{Int64}), callback, nothing)
    return Resource(handle, :MXDataIterFree, callback)
end

function hand_over(@nospecialize(arrays), handles::Ptr{Handle})
    for (i, x) in enumerate(arrays)
        unsafe_store!(handles, shallow_copy((x isa NDArray ? x : NDArray(x)).resource), i)
    end
end
