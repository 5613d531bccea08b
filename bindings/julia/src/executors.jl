"""
A symbol that is bound to arrays, by `bind` or [`simple_bind`](@ref). Its fields are `symbol`,
`outputs`, the vectors `arg_arrays`, `grad_arrays` and `aux_arrays`, and `arg_dict`, `grad_dict` and
`aux_dict` with the same arrays by name.
"""
struct Executor <: NativeObject
    resource::Resource
    symbol::SymbolicNode
    arg_arrays::Vector{NDArray}
    grad_arrays::Vector{Union{NDArray,Nothing}}
    aux_arrays::Vector{NDArray}
    outputs::Vector{NDArray}
    arg_dict::Dict{Symbol,NDArray}
    grad_dict::Dict{Symbol,NDArray}
    aux_dict::Dict{Symbol,NDArray}
end

"One item for each name, from a vector or a `Dict`, in which `default` stands for those left out."
function by_position(what::String, @nospecialize(items), names::Vector{Symbol}, default)
    items isa AbstractDict || return items_of(require_one_each(what, items, names))
    named = Dict{Symbol,Any}(Symbol(name) => item for (name, item) in items)
    return Any[get(named, name, default) for name in names]
end

function required_arrays(what::String, @nospecialize(items), names::Vector{Symbol})
    arrays = by_position(what, items, names, nothing)
    for (name, x) in zip(names, arrays)
        x isa NDArray ||
            throw(ArgumentError("$what: expected an NDArray for $name, found $(repr(x))"))
    end
    return arrays
end

"""
    bind(net, ctx, args; args_grad=Dict(), aux_states=Dict(), grad_req=GRAD_WRITE)
    bind(net; args, context=cpu(), ...)

An [`Executor`](@ref) on your arrays. Each group is a `Dict` by name or a vector, and so may be
`grad_req`.
"""
function bind(net::SymbolicNode, ctx::Context, @nospecialize(args); args_grad=Dict(),
        aux_states=Dict(), grad_req=GRAD_WRITE)
    names, aux_names = list_arguments(net), list_auxiliary_states(net)
    arrays = required_arrays("args", args, names)
    states = required_arrays("aux_states", aux_states, aux_names)
    gradients = by_position("args_grad", isempty(args_grad) ? Dict() : args_grad, names, nothing)
    codes = UInt32[gradient === nothing ? 0 : request_code(request)
                   for (gradient, request) in zip(gradients, requests_for(names, grad_req))]
    handle = @output Handle MXExecutorBind(net, device_numbers(ctx)..., UInt32(length(arrays)),
        Handles(arrays), Handles(gradients), codes, UInt32(length(states)), Handles(states))
    resource = Resource(handle, :MXExecutorFree)
    outputs = own_arrays(@outputs UInt32 Handle MXExecutorOutputs(resource))
    named(names, xs) = Dict{Symbol,NDArray}(n => x for (n, x) in zip(names, xs) if x !== nothing)
    return Executor(resource, net, arrays, gradients, states, outputs, named(names, arrays),
        named(names, gradients), named(aux_names, states))
end
bind(net::SymbolicNode; args, context=cpu(), options...) = bind(net, context, args; options...)

requests_for(names::Vector{Symbol}, grad_req) = grad_req isa Union{GRAD_REQ,Symbol} ?
    Base.fill(grad_req, length(names)) : by_position("grad_req", grad_req, names, GRAD_NOP)

function complete_sizes(net::SymbolicNode, given::Options)
    sizes = infer_sizes(net, given)
    sizes[1] === nothing || return sizes
    throw(ArgumentError("expected sizes that settle those of all of " *
        "$(join(list_arguments(net), ", ")), found them for ($(join(names_of(given), ", ")))"))
end

"""
    simple_bind(net, ctx; grad_req=GRAD_WRITE, name=size...)

An [`Executor`](@ref) on new arrays of zeros, whose sizes follow from those given.
"""
function simple_bind(net::SymbolicNode, ctx::Context=current_context(); grad_req=GRAD_WRITE,
        sizes...)
    arg_sizes, _, aux_sizes = complete_sizes(net, options_of(sizes))
    requests = requests_for(list_arguments(net), grad_req)
    args_grad = Any[request_code(request) == 0 ? nothing : zeros(dims, ctx)
                    for (dims, request) in zip(arg_sizes, requests)]
    blank(sizes) = Any[zeros(dims, ctx) for dims in sizes]
    return bind(net, ctx, blank(arg_sizes); args_grad, aux_states=blank(aux_sizes), grad_req)
end

function copy_named!(targets::Dict{Symbol,NDArray}, @nospecialize(sources), allow_extra::Bool)
    for (name, source) in sources
        if haskey(targets, name)
            source isa Real ? fill!(targets[name], source) : copy!(targets[name], source)
        elseif !allow_extra
            throw(ArgumentError("expected a name among $(join(keys(targets), ", ")), found $name"))
        end
    end
end

"`forward(executor; is_train=false, name=array...)` runs on these inputs, and gives the outputs."
function forward(executor::Executor; is_train::Bool=false, inputs...)
    copy_named!(executor.arg_dict, options_of(inputs), false)
    @native MXExecutorForward(executor, Cint(is_train))
    return executor.outputs
end

"`backward(executor[, output_gradients])` fills `grad_arrays`. A loss layer needs no gradient."
function backward(executor::Executor, gradients::Union{NDArray,AbstractVector}=NDArray[])
    list = as_list(gradients)
    @native MXExecutorBackward(executor, UInt32(length(list)), Handles(list))
end

"`mx.copy_params_from(executor, args, aux=nothing; allow_extra_params=false)` copies `Dict`s in."
function copy_params_from(executor::Executor, args, aux=nothing; allow_extra_params::Bool=false)
    copy_named!(executor.arg_dict, args, allow_extra_params)
    copy_named!(executor.aux_dict, something(aux, ()), allow_extra_params)
    return executor
end

debug_str(executor::Executor) = @output Cstring MXExecutorPrint(executor)
Base.print(io::IO, executor::Executor) = print(io, debug_str(executor))
Base.show(io::IO, executor::Executor) = print(io, "Executor of ", repr(executor.symbol))
