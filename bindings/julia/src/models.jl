"A network together with its parameters."
abstract type AbstractModel end

const Parameters = Dict{Symbol,NDArray}

"""
    FeedForward(arch; context=[cpu()], precision=:float32)

A model of the symbol `arch`, which shares each batch among the contexts. Its weights are in the
`Dict` `arg_params`, and its other states in `aux_params`; both may be set. A `precision` of
`:float16` or `:bfloat16` gives mixed precision.
"""
mutable struct FeedForward <: AbstractModel
    arch::SymbolicNode
    ctx::Vector{Context}
    arg_params::Parameters
    aux_params::Parameters
    precision::Symbol
end

FeedForward(arch, ctx, args, aux) = FeedForward(arch, ctx, args, aux, :float32)

FeedForward(arch::SymbolicNode; context=nothing, precision=:float32) = FeedForward(arch,
    collect(as_list(something(context, current_context()))), Dict(), Dict(), Symbol(precision))

function Base.show(io::IO, model::FeedForward)
    count = sum(length, values(model.arg_params); init=0)
    return print(io, "FeedForward($(repr(model.arch)), $count weights, $(join(model.ctx, ' ')))")
end

"The count, names and arrays in which the library takes named arrays."
array_lists(named) = Int64(length(named)), names_of(named), Handles(map(last, collect(named)))

prefixed(@nospecialize(args), @nospecialize(aux)) = Options([
    Symbol(kind, name) => x for (kind, xs) in ("arg:" => args, "aux:" => aux) for (name, x) in xs])

"Sort arrays with names such as `arg:fc_weight` into weights and other states."
function unprefixed(named)
    groups = Dict("arg:" => Parameters(), "aux:" => Parameters())
    for (key, x) in named
        kind, name = first(String(key), 4), chop(String(key); head=4, tail=0)
        haskey(groups, kind) ||
            throw(ArgumentError("expected names that start with arg: or aux:, found $key"))
        groups[kind][Symbol(name)] = x
    end
    return groups["arg:"], groups["aux:"]
end

const ALLOW_MISSING, ALLOW_EXTRA = Cint(1), Cint(2)

"Call `f` with one of the library's modules for the model, which has no parameters yet."
function with_module(@nospecialize(f), model::FeedForward,
        data::Vector{String}, labels::Vector{String})
    frozen = String[chopsuffix(String(key), "\$grad") for (key, value) in list_all_attr(model.arch)
                    if endswith(String(key), "\$grad") && value == "freeze"]
    setdiff!(intersect!(frozen, String.(list_arguments(model.arch))), data, labels)
    options = option_lists(Options([:device => join(map(attribute_text, model.ctx), ", "),
        :precision => String(model.precision)]))
    handle = @output Handle MoxieModuleCreate(model.arch, length(data), data, length(labels),
        labels, length(frozen), frozen, options...)
    native = Resource(handle, :MoxieModuleFree)
    try
        return f(native)
    finally
        finalize(native)
    end
end

"Bind the module, and give it the model's parameters that fit. The initializer fills the others."
function prepare!(native::Resource, model::FeedForward, sizes::Options,
        @nospecialize(initializer::AbstractInitializer), overwrite::Bool)
    arg_sizes, _, aux_sizes = complete_sizes(model.arch, sizes)
    wanted = Dict(prefixed(zip(list_arguments(model.arch), arg_sizes),
        zip(list_auxiliary_states(model.arch), aux_sizes)))
    kept = filter(prefixed(model.arg_params, model.aux_params)) do (name, x)
        (overwrite || !haskey(wanted, name)) && return false
        size(x) == wanted[name] && return true
        @warn "Initializing $name again: expected size $(wanted[name]), found $(size(x))"
        return false
    end
    with_shapes(shapes -> @native(MoxieModuleBind(native, shapes..., nothing)), sizes)
    @native MoxieModuleSetParameters(native, array_lists(kept)..., ALLOW_MISSING | ALLOW_EXTRA)
    filler = native_initializer((name, array) -> init(initializer, name, array))
    @native MoxieModuleInitParameters(native, filler)
    return fetch_parameters!(model, native)
end

"Copy the module's parameters to the model: into the arrays that it has, where they fit."
function fetch_parameters!(model::FeedForward, native::Resource)
    count, names, handles = Ref{Int64}(), Ref{Ptr{Cstring}}(), Ref{Ptr{Handle}}()
    keys, arrays = @native(MoxieModuleGetParameters(native, count, names, handles),
        (copied(names[], count[]), copied(handles[], count[])))
    args, aux = unprefixed(zip(keys, own_arrays(arrays)))
    model.arg_params = reusing!(model.arg_params, args)
    model.aux_params = reusing!(model.aux_params, aux)
    return model
end

function reusing!(old::Parameters, new::Parameters)
    fits(name) = haskey(old, name) && size(old[name]) == size(new[name]) && old[name].writable
    return Parameters(name => fits(name) ? copy!(old[name], x) : x for (name, x) in new)
end

"""
    mx.init_model(model, initializer; overwrite=false, name=size...)

Fill the parameters that the model lacks, or all with `overwrite`, for inputs of these sizes.
"""
function init_model(model::FeedForward, initializer::AbstractInitializer; overwrite::Bool=false,
        sizes...)
    given = options_of(sizes)
    others = setdiff(String.(list_arguments(model.arch)), names_of(given))
    return with_module(model, names_of(given), filter(endswith("label"), others)) do native
        prepare!(native, model, given, initializer, overwrite)
    end
end

"Call `f` with a module that has the model's parameters, and takes the provider's data."
function with_predictor(@nospecialize(f), model::FeedForward, @nospecialize(provider))
    data = names_of(provide_data(provider))
    # Labels are what is neither data nor a parameter. A weight that is missing must be an error.
    is_label(name) = endswith(name, "label") ||
        !haskey(model.arg_params, Symbol(name)) && !endswith(name, r"weight|bias|gamma|beta")
    labels = filter(is_label, setdiff(String.(list_arguments(model.arch)), data))
    provided = names_of(provide_label(provider))
    return with_module(model, data, issetequal(labels, provided) ? provided : labels) do native
        arrays = array_lists(prefixed(model.arg_params, model.aux_params))
        @native MoxieModuleSetParameters(native, arrays..., ALLOW_EXTRA)
        f(native)
    end
end

"""
    predict(model, provider)
    predict(model, array)
    predict(f, model, provider)

The outputs for all samples, as a Julia array whose last axis is the samples', or a vector of arrays
if there are several outputs. With a function, call it with each batch's outputs as `NDArray`s,
padding included. Threads may predict with one model at once.
"""
function predict(model::FeedForward, @nospecialize(provider::AbstractDataProvider);
        overwrite::Bool=true, verbosity::Integer=1)
    outputs = with_predictor(model, provider) do native
        iterator = iterator_of(provider)
        allow_interrupts()
        own_arrays(@outputs Int64 Handle MoxieModulePredict(native, iterator, -1))
    end
    return one_or_all(map(Array, outputs))
end

predict(model::FeedForward, data::Union{AbstractArray,NDArray}; batch_size::Integer=0) =
    predict(model, ArrayDataProvider(data; batch_size))

function predict(@nospecialize(f::Function), model::FeedForward,
        @nospecialize(provider::AbstractDataProvider); overwrite::Bool=true, verbosity::Integer=1)
    return with_predictor(model, provider) do native
        for batch in eachbatch(provider)
            data = Handles(get_data(provider, batch))
            @native MoxieModuleForward(native, length(data.owners), data, 0, nothing, Cint(0))
            outputs = own_arrays(@outputs Int64 Handle MoxieModuleGetOutputs(native))
            f(one_or_all(NDArray[deepcopy(output) for output in outputs]))
        end
    end
end

"`mx.score(model, provider, metric=Accuracy())` measures a model, and gives `get(metric)`."
function score(model::FeedForward, provider::AbstractDataProvider,
        metric::AbstractEvalMetric=Accuracy())
    return with_predictor(native -> score(native, model, provider, metric), model, provider)
end

function score(native::Resource, model::FeedForward, @nospecialize(provider), @nospecialize(metric))
    iterator, metrics = iterator_of(provider), metrics_for(model, provider, metric)
    allow_interrupts()
    @native MoxieModuleScore(native, iterator, -1, metrics...)
    return get(metric)
end

function metrics_for(model::FeedForward, @nospecialize(provider), @nospecialize(metric))
    metrics = native_metrics(metric, length(provide_label(provider)) == length(model.arch))
    return length(metrics), Handles(metrics)
end
