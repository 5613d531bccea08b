"""
Layers that run as they are called, with the names and options of Gluon's. Call one on arrays inside
`mx.record`, go backward, and [`step!`](@ref) a [`Trainer`](@ref).
"""
module nn

using Base.ScopedValues: @with
using ..mx: mx, @callback, @native, @output, @outputs, AbstractInitializer, AbstractOptimizer,
    Callback, Handle, Handles, Name, NativeObject, NDArray, Options, Resource, SymbolicNode, Tensor,
    copied, enter_callback, items_of, one_or_all, option_lists, options_of, own_array, own_symbol

public Layer, Sequential, Parameter, Trainer, parameters, value, gradient, configure!, initialize!,
    compile!, step!, save_parameters, load_parameters!, export_model, save_state, load_state!

"""
    nn.Parameter(size; init, dtype, grad_req, lr_mult, wd_mult)

A weight for a [`Layer`](@ref) of your own. An extent of -1 is inferred. `copy!` sets its value.
"""
struct Parameter <: NativeObject
    resource::Resource
end

function Parameter(shape::mx.Size; options...)
    lists = option_lists(push!(options_of(options), :shape => shape))
    return Parameter(Resource(@output(Handle, MoxieParameterCreate(lists...)), :MoxieParameterFree))
end

"A parameter's own array."
value(parameter::Parameter) = own_array(@output Handle MoxieParameterGetValue(parameter))

"The array that a backward pass fills with a parameter's gradient."
gradient(parameter::Parameter) = own_array(@output Handle MoxieParameterGetGradient(parameter))

"`nn.configure!(parameter; options...)` changes its options. `grad_req=:null` freezes it."
configure!(parameter::Parameter; options...) =
    @native MoxieParameterSetOptions(parameter, option_lists(options_of(options))...) parameter

Base.copy!(parameter::Parameter, x::NDArray) =
    @native MoxieParameterSetValue(parameter, x) parameter
Base.copy!(parameter::Parameter, x::AbstractArray) = copy!(parameter, NDArray(mx.MX_float, x))

"""
    nn.Layer(f; name=part...)
    nn.Layer(net::SymbolicNode, input_names=[:data])

A layer of your own, or one that runs a symbol. Each part is a layer or a [`Parameter`](@ref).
`f(parts, inputs...)` gets them as a named tuple, with the parameters' values in their places, and
gives an output or several. Inputs and values are symbols when the layer is compiled.

`layer[name] = parameter` replaces a parameter, and so shares it.
"""
struct Layer <: NativeObject
    resource::Resource
    description::String
    children::Vector{Pair{String,Layer}} # which keeps their callbacks alive
end

own_layer(handle::Handle, description::String, kept=nothing) =
    Layer(Resource(handle, :MoxieLayerFree, kept), description, [])

function create(kind::Symbol, options::Options)
    description = "$kind($(join(("$key=$(repr(value))" for (key, value) in options), ", ")))"
    return own_layer(@output(Handle, MoxieLayerCreate(kind, option_lists(options)...)), description)
end

function add_child!(layer::Layer, name::String, child::Layer)
    @native MoxieLayerAddChild(layer, name, child)
    push!(layer.children, name => child)
    return layer
end

Base.setindex!(layer::Layer, parameter::Parameter, name::Name) =
    @native MoxieLayerSetParameter(layer, name, parameter) layer

function Layer(net::SymbolicNode, input_names=[:data])
    names = String[String(name) for name in input_names]
    handle = @output Handle MoxieLayerCreateFromSymbol(net, length(names), names)
    return own_layer(handle, repr(net))
end

function Layer(f::Function; parts...)
    own = Symbol[name for (name, part) in parts if part isa Parameter]
    callback = Callback() do is_symbolic, input_count, inputs, value_count, values, call
        kind = is_symbolic == 0 ? NDArray : SymbolicNode
        named = merge(NamedTuple(parts), NamedTuple(zip(own, borrowed(kind, values, value_count))))
        result = @with mx.SYMBOLS_BROADCAST => true f(named, borrowed(kind, inputs, input_count)...)
        outputs = mx.as_list(result)
        all(output -> output isa kind, outputs) ||
            throw(ArgumentError("expected a layer to give $(kind)s, found a $(typeof(result))"))
        @native MoxieLayerCallReturn(call, length(outputs), Handles(outputs))
    end
    forward = @callback(Cint, Int64, Ptr{Handle}, Int64, Ptr{Handle}, Handle)
    handle = @output Handle MoxieLayerCreateCustom(forward, callback, nothing)
    layer = own_layer(handle, "Layer", callback)
    for (name, part) in parts
        part isa Parameter ? (layer[name] = part) : add_child!(layer, String(name), part)
    end
    return layer
end

borrowed(::Type{NDArray}, lent, count) = mx.lent_arrays(lent, count)
borrowed(::Type{SymbolicNode}, lent, count) =
    [own_symbol(@output Handle MXShallowCopySymbol(handle)) for handle in copied(lent, count)]

"`nn.Sequential(layers...)` calls each layer, or function, on the result of the one before."
function Sequential(layers::Union{Layer,Function}...)
    sequence = create(:Sequential, Options())
    for (i, part) in enumerate(layers)
        add_child!(sequence, string(i - 1), part isa Layer ? part : Layer((_, x) -> part(x)))
    end
    return sequence
end

# The library's layers, with the options that they take by position.
const KINDS = [
    [:Dense] => [:units],
    [Symbol(:Conv, n, :D, kind) for n in 1:3 for kind in ("", :Transpose)] =>
        [:channels, :kernel_size],
    [Symbol(kind, :Pool, n, :D) for n in 1:3 for kind in (:Max, :Avg)] => [:pool_size, :strides],
    [Symbol(:Global, kind, :Pool, n, :D) for n in 1:3 for kind in (:Max, :Avg)] => [],
    [:BatchNorm, :LayerNorm, :InstanceNorm, :GroupNorm, :Flatten, :Identity] => [],
    [:SELU, :GELU, :PReLU, :Swish] => [],
    [:ReflectionPad2D] => [:padding],
    [:RNNCell, :LSTMCell, :GRUCell] => [:hidden_size],
    [:Embedding] => [:input_dim, :output_dim],
    [:Dropout] => [:rate],
    [:Activation] => [:activation],
    [:LeakyReLU, :ELU] => [:alpha],
    [:RNN, :LSTM, :GRU] => [:hidden_size, :num_layers],
    Symbol.([:L1, :L2, :SoftmaxCrossEntropy, :SigmoidBinaryCrossEntropy, :CTC, :Logistic, :KLDiv,
        :Huber, :Hinge, :SquaredHinge, :PoissonNLL, :Triplet, :CosineEmbedding], :Loss) => [],
]

function create(kind::Symbol, names::Vector, @nospecialize(arguments), @nospecialize(keywords))
    length(arguments) <= length(names) || throw(ArgumentError(
        "$kind: expected at most $(length(names)) options by position, found $(length(arguments))"))
    positional = Options(map(Pair, names, items_of(arguments)))
    return create(kind, append!(positional, options_of(keywords)))
end

for (kinds, names) in KINDS, kind in kinds
    doc = "`nn.$kind($(join(names, ", ")); options...)` is Gluon's `$kind`. Tuples are in " *
          "Julia's order of axes, and an `axis` counts as the operators' does."
    @eval @doc $doc $kind(arguments...; options...) =
        create($(QuoteNode(kind)), $names, arguments, options)
    eval(Expr(:public, kind))
end

function (layer::Layer)(@nospecialize(inputs::NDArray...))
    arrays = Handles(inputs)
    handles = mx.with_modes() do
        @outputs Int64 Handle MoxieLayerForward(layer, length(arrays.owners), arrays)
    end
    return one_or_all(mx.own_arrays(handles))
end

function (layer::Layer)(input::SymbolicNode, rest::SymbolicNode...)
    symbols = Handles((input, rest...))
    handles = mx.with_modes() do
        @outputs Int64 Handle MoxieLayerForwardSymbols(layer, length(symbols.owners), symbols)
    end
    return one_or_all(map(own_symbol, handles))
end

Base.show(io::IO, layer::Layer) = print(io, chopsuffix(layer.description, "()"))

function Base.show(io::IO, mime::MIME"text/plain", layer::Layer)
    show(io, layer)
    for (name, child) in layer.children
        print(io, "\n  ", name, ": ", replace(repr(mime, child), "\n" => "\n  "))
    end
end

function parameter_list(layer::Layer)
    count, texts, handles = Ref{Int64}(), Ref{Ptr{Cstring}}(), Ref{Ptr{Handle}}()
    names, found = @native(MoxieLayerGetParameters(layer, count, texts, handles),
        (copied(texts[], count[]), copied(handles[], count[])))
    return names .=> [Parameter(Resource(handle, :MoxieParameterFree)) for handle in found]
end

"A `Dict` of the parameters of a layer and its children, by paths such as `\"0.weight\"`."
parameters(layer::Layer) = Dict{String,Parameter}(parameter_list(layer))

"""
    nn.initialize!(layer, initializer=UniformInitializer(); force_reinit=false, device=cpu())

Fill the parameters, each as soon as its size is known. One with no `init` is drawn as a weight.
"""
function initialize!(layer::Layer, initializer::AbstractInitializer=mx.UniformInitializer();
        options...)
    native = mx.native_initializer((name, array) -> mx._init_weight(initializer, name, array))
    return @native MoxieLayerInitialize(layer, native, option_lists(options_of(options))...) layer
end

"`nn.compile!(layer, on=true)` makes the layer run as one program, as Gluon's `hybridize` does."
compile!(layer::Layer, on::Bool=true) = @native MoxieLayerSetCompiled(layer, Cint(on)) layer

"`nn.save_parameters(layer, path)` writes a file that Gluon can read too."
save_parameters(layer::Layer, path::AbstractString) =
    @native MoxieLayerSaveParameters(layer, String(path))

"`nn.load_parameters!(layer, path; allow_missing=false, allow_extra=false)` also reads an export's."
function load_parameters!(layer::Layer, path::AbstractString;
        allow_missing=false, allow_extra=false)
    flags = allow_missing * mx.ALLOW_MISSING | allow_extra * mx.ALLOW_EXTRA
    return @native MoxieLayerLoadParameters(layer, String(path), Cint(flags)) layer
end

"`nn.export_model(layer, prefix, epoch=0; input_count=1)` writes the layer as a checkpoint."
export_model(layer::Layer, prefix::AbstractString, epoch::Integer=0; input_count::Integer=1) =
    @native MoxieLayerExport(layer, Int64(input_count), String(prefix), Int64(epoch))

"""
`nn.Trainer(layer, optimizer; kvstore=:local)` updates a layer's parameters, with a distributed
store from all workers' gradients. Call `update!` on `η_sched` yourself.
"""
struct Trainer <: NativeObject
    resource::Resource
    rule::Resource
    optimizer::AbstractOptimizer
end

function Trainer(layer::Layer, optimizer::AbstractOptimizer; kvstore=:local)
    rule = mx.native_optimizer(optimizer)
    handle = @output Handle MoxieTrainerCreate(rule, mx.array_lists(parameter_list(layer))...)
    trainer = Trainer(Resource(handle, :MoxieTrainerFree), rule, optimizer)
    @native MoxieTrainerSetKVStore(trainer, mx.as_store(kvstore))
    return trainer
end

"`nn.step!(trainer, batch_size; ignore_stale=false)` updates with the gradients over `batch_size`."
function step!(trainer::Trainer, batch_size::Integer; ignore_stale::Bool=false)
    mx.follow_schedule(trainer.rule, trainer.optimizer)
    return @native MoxieTrainerStep(trainer, Int64(batch_size), Cint(ignore_stale)) trainer
end

"`nn.save_state(trainer, path)` writes the optimizer's state, such as momenta."
save_state(trainer::Trainer, path::AbstractString) =
    @native MoxieTrainerSaveState(trainer, String(path))

"`nn.load_state!(trainer, path)` reads what [`save_state`](@ref) wrote."
load_state!(trainer::Trainer, path::AbstractString) =
    @native MoxieTrainerLoadState(trainer, String(path)) trainer

end
