@kwdef struct TrainingOptions
    initializer::AbstractInitializer = UniformInitializer(0.01)
    n_epoch::Int = 10
    eval_data::Union{AbstractDataProvider,Nothing} = nothing
    eval_metric::Union{AbstractEvalMetric,Nothing} = nothing
    kvstore::Any = :local
    force_init::Bool = false
    callbacks::Vector{AbstractCallback} = AbstractCallback[]
    verbosity::Int = 3
    η_decay::Symbol = :epoch
end

"""
    mx.fit(model, optimizer, provider; options...)

Train a model, from the parameters that it has. After an error or Ctrl-C it keeps what it has
learnt.

- `n_epoch=10`: the passes over the data.
- `initializer=UniformInitializer(0.01)`: for missing parameters, or for all with `force_init=true`.
- `eval_metric`: by default [`Accuracy`](@ref), or [`MSE`](@ref) if outputs are as long as labels.
- `eval_data=nothing`: a provider that is scored after each epoch.
- `callbacks=[]`: see [`AbstractCallback`](@ref).
- `η_decay=:epoch`: when the optimizer's schedule moves on; or `:batch`.
- `verbosity=3`: 0 and 1 log nothing, 2 each epoch, and 3 its metrics too.
- `kvstore=:local`: a [`KVStore`](@ref) or its kind, which sums gradients over contexts and workers.
"""
fit(model::FeedForward, optimizer::AbstractOptimizer, provider::AbstractDataProvider; options...) =
    fit(model, optimizer, provider, TrainingOptions(; options...))

"`mx.train` is [`mx.fit`](@ref fit)."
const train = fit

function fit(model::FeedForward, @nospecialize(optimizer::AbstractOptimizer),
        @nospecialize(provider::AbstractDataProvider), options::TrainingOptions)
    options.η_decay in (:epoch, :batch) ||
        throw(ArgumentError("η_decay: expected :epoch or :batch, found :$(options.η_decay)"))
    store = as_store(options.kvstore)
    sizes = input_sizes(provider)
    labels = names_of(provide_label(provider))
    with_module(model, names_of(provide_data(provider)), labels) do native
        @native MoxieModuleSetKVStore(native, store)
        prepare!(native, model, sizes, options.initializer, options.force_init)
        attributes = list_all_attr(model.arch)
        for name in keys(model.arg_params)
            haskey(attributes, Symbol(name, "\$__wd_mult__")) ||
                @native MoxieModuleSetDecayMultiplier(native, name, 1.0)
        end
        metric = @something options.eval_metric default_metric(model, sizes, length(labels))
        try
            run_epochs(native, model, optimizer, provider, metric, options)
        finally
            fetch_parameters!(model, native)
        end
    end
    return model
end

function default_metric(model::FeedForward, sizes::Options, label_count::Int)
    label_count == 0 && return NullMetric()
    label = prod(sizes[end - label_count + 1].second)
    output = prod(infer_sizes(model.arch, sizes)[2][1])
    return output == label ? MSE() : output > label ? Accuracy() : NullMetric()
end

after_batch(data::Handle, ::Int64, batches::Int64) = enter_callback(data, false, batches)
after_epoch(data::Handle, ::Int64, batches::Int64) = enter_callback(data, true, batches)

function run_epochs(native::Resource, model::FeedForward, @nospecialize(optimizer),
        @nospecialize(provider), @nospecialize(metric), options::TrainingOptions)
    (; n_epoch, verbosity, η_decay, eval_data) = options
    state = OptimizationState(get_batch_size(provider))
    on_batch = filter(callback -> callback isa AbstractBatchCallback, options.callbacks)
    on_epoch = filter(callback -> callback isa AbstractEpochCallback, options.callbacks)
    rule = native_optimizer(optimizer)
    @native MoxieModuleSetOptimizer(native, rule)
    start = Ref(time())

    # Any callback may change the schedule, so the library's rate is set after them.
    function call_on_batch()
        foreach(callback -> callback(state), on_batch)
        return follow_schedule(rule, optimizer)
    end
    function next_epoch(results)
        foreach(callback -> callback(model, state, results), on_epoch)
        state.curr_epoch == n_epoch && return
        state.curr_epoch, state.curr_batch, start[] = state.curr_epoch + 1, 0, time()
        return call_on_batch()
    end
    function serve(is_epoch_over, batches)
        if !is_epoch_over
            state.curr_batch, state.curr_iter = batches, state.curr_iter + 1
            η_decay === :batch && update!(optimizer.η_sched)
            return call_on_batch()
        end
        results = get(metric)
        verbosity >= 2 && @info @sprintf("== Epoch %03d/%03d ==========", state.curr_epoch, n_epoch)
        elapsed = (:time, @sprintf("%.4f seconds", time() - start[]))
        verbosity >= 3 && log_results("Training", Any[results..., elapsed])
        if eval_data !== nothing
            validated = score(native, model, eval_data, metric)
            verbosity >= 3 && log_results("Validation", validated)
        end
        η_decay === :epoch && update!(optimizer.η_sched)
        isempty(on_epoch) || fetch_parameters!(model, native)
        return next_epoch(results)
    end

    next_epoch(Tuple{Symbol,Float64}[])
    iterator, metrics = iterator_of(provider), metrics_for(model, provider, metric)
    allow_interrupts()
    @native MoxieModuleFit(native, iterator, metrics..., 0, n_epoch,
        @cfunction(after_batch, Cint, (Handle, Int64, Int64)),
        @cfunction(after_epoch, Cint, (Handle, Int64, Int64)), Callback(serve))
end

function log_results(title::String, @nospecialize(results))
    @info "## $title summary"
    for (name, value) in results
        @info string(lpad(name, 18), " = ", value isa Real ? @sprintf("%.4f", value) : value)
    end
end
