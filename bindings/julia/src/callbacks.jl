"""
How far `fit` has come: `curr_epoch`, which counts from 1, the `curr_batch` batches of it that are
done, `curr_iter` batches in all, and the `batch_size`.
"""
mutable struct OptimizationState
    batch_size::Int
    curr_epoch::Int
    curr_batch::Int
    curr_iter::Int
end
OptimizationState(batch_size::Integer) = OptimizationState(batch_size, 0, 0, 0)

save_checkpoint(model::FeedForward, prefix::AbstractString, state::OptimizationState) =
    save_checkpoint(model, prefix, state.curr_epoch)

"An [`AbstractBatchCallback`](@ref) or an [`AbstractEpochCallback`](@ref), which `fit` takes."
abstract type AbstractCallback end

"Called as `callback(state)` at the start of each epoch, as batch 0, and after each batch."
abstract type AbstractBatchCallback <: AbstractCallback end

"""
Called as `callback(model, state, metric)` before training, as epoch 0, and after each epoch.
`metric` is the vector of `(name, value)` for the training data.
"""
abstract type AbstractEpochCallback <: AbstractCallback end

struct BatchCallback <: AbstractBatchCallback
    f::Any
    frequency::Int
    call_on_0::Bool
end

struct EpochCallback <: AbstractEpochCallback
    f::Any
    frequency::Int
    call_on_0::Bool
end

is_due(callback, count::Int) = count == 0 ? callback.call_on_0 : count % callback.frequency == 0
(callback::BatchCallback)(state) = is_due(callback, state.curr_batch) && callback.f(state)
(callback::EpochCallback)(model, state, metric) =
    is_due(callback, state.curr_epoch) && callback.f(model, state, metric)

checked_frequency(n::Integer) =
    n >= 1 ? n : throw(ArgumentError("expected a frequency of at least 1, found $n"))

"`mx.every_n_batch(f, n; call_on_0=false)` calls `f(state)`, with an [`OptimizationState`](@ref)."
every_n_batch(f, n::Integer; call_on_0::Bool=false) =
    BatchCallback(f, checked_frequency(n), call_on_0)

"`mx.every_n_epoch(f, n; call_on_0=false)` calls `f(model, state, metric)`."
every_n_epoch(f, n::Integer; call_on_0::Bool=false) =
    EpochCallback(f, checked_frequency(n), call_on_0)

"`mx.speedometer(; frequency=50)` logs the samples per second, every `frequency` batches."
function speedometer(; frequency::Integer=50)
    start = Ref(time())
    return every_n_batch(frequency; call_on_0=true) do state
        speed = frequency * state.batch_size / (time() - start[])
        state.curr_batch == 0 || @info @sprintf("Speed: %.2f samples/sec", speed)
        start[] = time()
    end
end

"`mx.do_checkpoint(prefix; frequency=1, save_epoch_0=false)` saves every `frequency` epochs."
function do_checkpoint(prefix::AbstractString; frequency::Integer=1, save_epoch_0::Bool=false)
    mkpath(dirname(abspath(prefix)))
    return every_n_epoch(frequency; call_on_0=save_epoch_0) do model, state, _
        save_checkpoint(model, prefix, state)
    end
end
