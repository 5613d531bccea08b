"""
    KVStore(kind=:local)

A store of arrays by integer key, of the kind `:local`, `:device`, `:dist_sync`, `:dist_device_sync`
or `:dist_async`. `push!(store, key, arrays)` sums the arrays, and the sum goes to the updater or
else becomes the key's value. Every function takes a vector of keys too, with an array or a vector
of arrays for each.
"""
struct KVStore <: NativeObject
    resource::Resource
    updater::Callback

    function KVStore(kind::Name=:local)
        handle = @output Handle MXKVStoreCreate(kind)
        return new(Resource(handle, :MXKVStoreFree), Callback(nothing))
    end
end

Base.show(io::IO, store::KVStore) = print(io, "mx.KVStore @ ", get_type(store))

"The count, keys and arrays that the library takes: a key comes once for each of its arrays."
function keyed_lists(keys, values)
    is_shared = keys isa Integer || values isa NDArray
    groups = is_shared ? Base.fill(values, length(keys)) : require_one_each("values", values, keys)
    pairs = [key => x for (key, group) in zip(keys, groups) for x in as_list(group)]
    return UInt32(length(pairs)), Cint[key for (key, _) in pairs], Handles(map(last, pairs))
end

"`init!(store, key, array)` adds a key, with a copy of the array."
function init!(store::KVStore, keys, values)
    @native MXKVStoreInit(store, keyed_lists(keys, values)...)
    return store
end

function Base.push!(store::KVStore, keys, values; priority::Integer=0)
    @native MXKVStorePush(store, keyed_lists(keys, values)..., Cint(priority))
    rethrow_from_callback() # To the library, an updater cannot fail.
    return store
end

"`pull!(store, key, arrays)` copies the key's value into an array, or each of a vector."
function pull!(store::KVStore, keys, targets; priority::Integer=0)
    @native MXKVStorePull(store, keyed_lists(keys, targets)..., Cint(priority))
    return targets
end

function call_updater(key::Cint, sum::Handle, value::Handle, data::Handle)
    enter_callback(data, Int(key), sum, value)
    return nothing
end

"`setupdater!(store, f)` makes each push call `f(key, sum, value)`, which changes the stored value."
function setupdater!(store::KVStore, f)
    store.updater.f = (key, sum, value) -> f(key, own_array(sum), own_array(value))
    updater = @cfunction(call_updater, Cvoid, (Cint, Handle, Handle, Handle))
    @native MXKVStoreSetUpdater(store, updater, store.updater)
    return store
end

"""
`setoptimizer!(store, optimizer)` makes each push a step, with the sum as the gradient. The kind
`:dist_async` takes only the library's optimizers, and keeps the learning rate that they have now.
"""
function setoptimizer!(store::KVStore, optimizer::AbstractOptimizer)
    occursin("async", String(get_type(store))) || return setupdater!(store, getupdater(optimizer))
    @native MoxieKVStoreSetOptimizer(store, native_optimizer(optimizer))
    return store
end

"`mx.set_compression!(store, type; threshold=0.5)` has gradients sent as `\"bf16\"` or `\"2bit\"`."
function set_compression!(store::KVStore, type::Name; threshold::Real=0.5)
    options = options_of((; type, threshold))
    @native MXKVStoreSetGradientCompression(store, option_lists(options, UInt32)...)
    return store
end

"`mx.shard!(store, provider)` leaves the provider only this worker's part of each batch of all."
function shard!(store::KVStore, provider)
    @native MoxieDataIterShard(iterator_of(provider), get_rank(store), get_num_workers(store))
    return provider
end

as_store(store::KVStore) = store
as_store(kind::Name) = KVStore(kind)
as_store(::Nothing) = KVStore()

"The kind of a store, such as `:local`."
get_type(store::KVStore) = Symbol(@output Cstring MXKVStoreGetType(store))

"This worker's number, from 0."
get_rank(store::KVStore) = Int(@output Cint MXKVStoreGetRank(store))

"The number of workers that share a store."
get_num_workers(store::KVStore) = Int(@output Cint MXKVStoreGetGroupSize(store))

"Wait for all the workers of a store."
barrier(store::KVStore) = @native MXKVStoreBarrier(store)
