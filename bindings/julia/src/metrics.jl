"""
A measure of a model. For your own, define [`reset!`](@ref), `get`, which gives a vector of
`(name, value)`, and either [`update!`](@ref) or [`_update_single_output`](@ref).
"""
abstract type AbstractEvalMetric end

"`mx.reset!(metric)` forgets all batches."
function reset! end

"`mx._update_single_output(metric, label, output)` adds one output of a batch."
function _update_single_output end

"Define this as `Val{false}()` for a metric whose `_update_single_output` takes Julia arrays."
hasNDArraySupport(::AbstractEvalMetric) = Val{true}()

# Labels pair with outputs in order, and what is left over of either does not count.
function update!(metric::AbstractEvalMetric, labels, outputs)
    prepare = hasNDArraySupport(metric) === Val{true}() ? Base.identity : on_host
    for (label, output) in zip(array_list(labels), array_list(outputs))
        _update_single_output(metric, prepare(label), prepare(output))
    end
    return metric
end

array_list(x) = x isa Union{NDArray,AbstractArray{<:Real}} ? Any[x] : x

abstract type NativeMetric <: AbstractEvalMetric end

function create_metric(kind::Name; options...)
    handle = @output Handle MoxieMetricCreate(kind, option_lists(options_of(options))...)
    return Resource(handle, :MoxieMetricFree)
end

"Define a metric of the library by its docstring, and its constructor's signature and body."
macro metric(doc, definition)
    signature, body = definition.args
    return esc(:(@doc $doc struct $(signature.args[1]) <: NativeMetric
        resource::Resource
        $signature = new($body)
    end))
end

@metric("`mx.Metric(name; options...)` is any of the engine's metrics, such as `:top_k_accuracy`.",
    Metric(kind::Name; options...) = create_metric(kind; options...))
@metric("The share of samples whose label, which counts from 0, has the highest score.",
    Accuracy() = create_metric(:accuracy))
@metric("The mean squared error.", MSE() = create_metric(:mse; name=:MSE))
@metric("The mean of `((output - label) / label)^2`, over the labels that are not 0.",
    NMSE() = create_metric(:nmse; name=:NMSE))
@metric("`ACE(eps=1e-8)` is the mean of `-log(probability of the label + eps)`.",
    ACE(eps::Real=1e-8) = create_metric(:ace; name=:ACE, eps))
@metric("`MultiACE(class_count, eps=1e-8)` is [`ACE`](@ref) for the samples of each class.",
    MultiACE(class_count::Integer, eps::Real=1e-8) = composite_metric(
        [create_metric(:ace; name="ACE_$i", only_label=i - 1, eps) for i in 1:class_count]))

function composite_metric(parts::Vector{Resource})
    handle = @output Handle MoxieMetricCreateComposite(length(parts), Handles(parts))
    return Resource(handle, :MoxieMetricFree)
end

reset!(metric::NativeMetric) = @native MoxieMetricReset(metric.resource)

function _update_single_output(metric::NativeMetric, label, output)
    labels, outputs = (Handles([x isa NDArray ? x : NDArray(x)]) for x in (label, output))
    @native MoxieMetricUpdate(metric.resource, 1, labels, 1, outputs, 0)
end

function get(@nospecialize(metric::NativeMetric))
    count, names, values = Ref{Int64}(), Ref{Ptr{Cstring}}(), Ref{Ptr{Float64}}()
    return @native(MoxieMetricGetAll(metric.resource::Resource, count, names, values),
        collect(zip(Symbol.(copied(names[], count[])), copied(values[], count[]))))
end

Base.show(io::IO, metric::NativeMetric) = print(io, nameof(typeof(metric)), get(metric))

"`MultiMetric(metrics)` gives every batch to each of the metrics."
struct MultiMetric <: AbstractEvalMetric
    metrics::Vector{AbstractEvalMetric}
end

"`SeqMetric(metrics)` gives the first label and output to the first metric, and so on."
struct SeqMetric <: AbstractEvalMetric
    metrics::Vector{AbstractEvalMetric}
end

"A metric that measures nothing."
NullMetric() = MultiMetric([])

reset!(metric::Union{MultiMetric,SeqMetric}) = foreach(reset!, metric.metrics)
get(metric::Union{MultiMetric,SeqMetric}) =
    Tuple{Symbol,Any}[Tuple(result) for part in metric.metrics for result in get(part)]

update!(metric::MultiMetric, labels, outputs) =
    foreach(part -> update!(part, labels, outputs), metric.metrics)

function update!((; metrics)::SeqMetric, labels, outputs)
    foreach((part, label, output) -> update!(part, NDArray[label], NDArray[output]), metrics,
        require_one_each("labels", labels, metrics), require_one_each("outputs", outputs, metrics))
end

"""
The library's metrics that update `metric`. MXNet.jl's leave out what has no partner, so they run
without Julia only if `is_paired`: if there are as many labels as outputs.
"""
native_metrics(metric::MultiMetric, is_paired::Bool) =
    Any[each for part in metric.metrics for each in native_metrics(part, is_paired)]

function native_metrics(@nospecialize(metric::AbstractEvalMetric), is_paired::Bool)
    is_native = metric isa Metric || metric isa NativeMetric && is_paired
    return Any[is_native ? metric.resource : calling_metric(metric)]
end

function calling_metric(@nospecialize(metric::AbstractEvalMetric))
    serve() = reset!(metric)
    serve(label_count, labels, output_count, outputs, sum, count) =
        update!(metric, lent_arrays(labels, label_count), lent_arrays(outputs, output_count))
    callback = Callback(serve)
    measure = @callback(Int64, Ptr{Handle}, Int64, Ptr{Handle}, Ptr{Float64}, Ptr{Float64})
    handle = @output Handle MoxieMetricCreateCustom(
        nameof(typeof(metric)), measure, @callback(), nothing, callback, nothing)
    return Resource(handle, :MoxieMetricFree, callback)
end
