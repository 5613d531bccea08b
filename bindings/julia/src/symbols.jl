"""
A network, or a part of one. Start from [`Variable`](@ref) and apply operators. `net[1]` and
`net[:fc1_output]` pick an output, and `net(data=other)` replaces variables in a copy.
"""
struct SymbolicNode <: Tensor
    resource::Resource
end

own_symbol(handle::Handle) = SymbolicNode(Resource(handle, :MXSymbolFree))

"""
    Variable(name; attrs=Dict())

An input or a parameter of a network. The attribute `:grad => "freeze"` keeps `fit` from training
it.
"""
Variable(name::Name; attrs=()) =
    annotate(own_symbol(@output Handle MXSymbolCreateVariable(name)), attrs)

function annotate(node::SymbolicNode, @nospecialize(attrs))
    foreach(((key, value),) -> set_attr(node, key, value), attrs)
    return node
end

"`@var x` is `Variable(:x)`, and `@var x y` is a tuple of variables."
macro var(names::Symbol...)
    variables = [:(Variable($(QuoteNode(name)))) for name in names]
    return length(names) == 1 ? only(variables) : Expr(:tuple, variables...)
end

"`mx.Group(nodes...)` is one symbol with the outputs of all."
Group(nodes::SymbolicNode...) =
    own_symbol(@output Handle MXSymbolCreateGroup(UInt32(length(nodes)), Handles(nodes)))

"The names of a symbol's inputs and weights."
list_arguments(net::SymbolicNode) = Symbol.(@outputs UInt32 Cstring MXSymbolListArguments(net))

"The names of a symbol's outputs."
list_outputs(net::SymbolicNode) = Symbol.(@outputs UInt32 Cstring MXSymbolListOutputs(net))

"The names of a symbol's states that have no gradient, such as a batch norm's moving mean."
list_auxiliary_states(net::SymbolicNode) =
    Symbol.(@outputs UInt32 Cstring MXSymbolListAuxiliaryStates(net))

"A symbol with the outputs of every node, from which to pick one by name."
get_internals(net::SymbolicNode) = own_symbol(@output Handle MXSymbolGetInternals(net))

"A symbol with the inputs of a node, or `nothing` if it has none."
function get_children(node::SymbolicNode)
    children = own_symbol(@output Handle MXSymbolGetChildren(node))
    return length(children) == 0 ? nothing : children
end

"The name of a node, or `nothing` for a group."
function get_name(node::SymbolicNode)
    text, found = Ref{Cstring}(), Ref{Cint}()
    return @native(MXSymbolGetName(node, text, found),
        found[] == 0 ? nothing : Symbol(copied(text[])))
end

"`mx.get_attr(node, key)` is the text of an attribute, or `missing`."
function get_attr(node::SymbolicNode, key::Name)
    text, found = Ref{Cstring}(), Ref{Cint}()
    return @native MXSymbolGetAttr(node, key, text, found) found[] == 0 ? missing : copied(text[])
end

"`mx.set_attr(node, key, text)` sets an attribute."
set_attr(node::SymbolicNode, key::Name, text::AbstractString) =
    @native MXSymbolSetAttr(node, key, String(text))

for (name, lister, doc) in (
    (:list_attr, :MXSymbolListAttrShallow, "A `Dict` of a node's own attributes."),
    (:list_all_attr, :MXSymbolListAttr, "A `Dict` of all nodes' attributes, by `node\$key`."),
)
    @eval @doc $doc function $name(net::SymbolicNode)
        count, items = Ref{UInt32}(), Ref{Ptr{Cstring}}()
        texts = @native $lister(net, count, items) copied(items[], 2 * count[])
        return Dict(Symbol(texts[i]) => texts[i + 1] for i in 1:2:length(texts))
    end
end

Base.length(net::SymbolicNode) = Int(@output UInt32 MXSymbolGetNumOutputs(net))
Base.lastindex(net::SymbolicNode) = length(net)
Base.eltype(::Type{SymbolicNode}) = SymbolicNode
Base.iterate(net::SymbolicNode, i=1) = i > length(net) ? nothing : (net[i], i + 1)

function Base.getindex(net::SymbolicNode, i::Integer)
    1 <= i <= length(net) || throw(BoundsError(net, i))
    return own_symbol(@output Handle MXSymbolGetOutput(net, UInt32(i - 1)))
end

function Base.getindex(net::SymbolicNode, name::Name)
    found = findall(==(Symbol(name)), list_outputs(net))
    length(found) == 1 && return net[only(found)]
    throw(ArgumentError("expected one output named $name, found $(length(found))"))
end

Base.copy(net::SymbolicNode) = own_symbol(@output Handle MXSymbolCopy(net))
Base.deepcopy_internal(net::SymbolicNode, seen::IdDict) = get!(() -> copy(net), seen, net)

Base.show(io::IO, net::SymbolicNode) = print(io, "SymbolicNode ", something(get_name(net), "group"))
Base.print(io::IO, net::SymbolicNode) = print(io, debug_str(net))

"A listing of a symbol's nodes or an executor's kernels, for people to read."
debug_str(net::SymbolicNode) = @output Cstring MXSymbolPrint(net)

"A symbol as the JSON text of a `-symbol.json` file."
to_json(net::SymbolicNode) = @output Cstring MXSymbolSaveToJSON(net)

"`mx.from_json(text, SymbolicNode)` reads what [`to_json`](@ref) gave."
from_json(text::AbstractString, ::Type{SymbolicNode}) =
    own_symbol(@output Handle MXSymbolCreateFromJSON(String(text)))

"Connect `node` to its inputs, which are named by `keys` unless that is `nothing`."
function compose!(node::SymbolicNode, name::Name, inputs::Vector{Any}, keys)
    @native MXSymbolCompose(node, string(name), UInt32(length(inputs)), keys, Handles(inputs))
    return node
end

function (net::SymbolicNode)(inputs::SymbolicNode...; name::Name="", named...)
    isempty(named) && return compose!(copy(net), name, items_of(inputs), nothing)
    isempty(inputs) || throw(ArgumentError("expected inputs by position or by name, found both"))
    return compose!(copy(net), name, items_of(values(named)), names_of(named))
end

"""
    mx.PrefixNameManager(prefix)

An operator's `name_mgr`, which puts the prefix before each name. `get!(manager, name, hint)` makes
a name, from the hint and a counter if `name` is empty.
"""
struct PrefixNameManager
    prefix::Symbol
    counts::Base.Lockable{Dict{Symbol,Int},ReentrantLock}

    PrefixNameManager(prefix::Name) = new(Symbol(prefix), Base.Lockable(Dict{Symbol,Int}()))
end

"A [`PrefixNameManager`](@ref) with no prefix."
BasicNameManager() = PrefixNameManager("")

"What names the nodes that are given no `name_mgr`."
const DEFAULT_NAME_MANAGER = BasicNameManager()

function Base.get!((; prefix, counts)::PrefixNameManager, name::Name, hint::Name)
    isempty(string(name)) || return Symbol(prefix, name)
    count = @lock counts counts[][Symbol(hint)] = get(counts[], Symbol(hint), -1) + 1
    return Symbol(prefix, hint, count)
end

by_argument(net::SymbolicNode, @nospecialize(positional), @nospecialize(named)) = filter!(
    option -> option.second !== nothing,
    append!(options_of(named), list_arguments(net)[eachindex(positional)] .=> positional))

"""
    mx.infer_shape(net, sizes...; name=size...)

The sizes of the arguments, outputs and auxiliary states, or three `nothing`s if some are unknown.
"""
infer_shape(net::SymbolicNode, sizes::Union{Size,Nothing}...; named...) =
    infer_sizes(net, by_argument(net, items_of(sizes), named))

function infer_sizes(net::SymbolicNode, given::Options)
    shapes = Vector{Int64}[library_shape(dims) for (_, dims) in given]
    starts = cumsum(Int64[0; map(length, shapes)])
    results = ntuple(_ -> (Ref{Csize_t}(), Ref{Ptr{Cint}}(), Ref{Ptr{Ptr{Int64}}}()), 3)
    complete = Ref{Cint}()
    read((count, ranks, extents)) = Tuple[
        Tuple(reverse!(copied(unsafe_load(extents[], i), unsafe_load(ranks[], i))))
        for i in 1:count[]]
    inputs = (UInt32(length(given)), names_of(given), starts, reduce(vcat, shapes; init=Int64[]))
    return @native(MXSymbolInferShapeEx64(net, inputs..., (results...)..., complete),
        complete[] == 0 ? (nothing, nothing, nothing) : map(read, results))
end

"`mx.infer_type(net, types...; name=type...)` is [`infer_shape`](@ref) for element types."
function infer_type(net::SymbolicNode, types::Union{Type,Nothing}...; named...)
    given = by_argument(net, items_of(types), named)
    results = ntuple(_ -> (Ref{UInt32}(), Ref{Ptr{Cint}}()), 3)
    complete = Ref{Cint}()
    read((count, codes)) = map(eltype_of, copied(codes[], count[]))
    inputs = (UInt32(length(given)), names_of(given), Cint[code_of(T) for (_, T) in given])
    return @native(MXSymbolInferType(net, inputs..., (results...)..., complete),
        complete[] == 0 ? (nothing, nothing, nothing) : map(read, results))
end

"Call `f` with the count, names, ranks and shapes that the library takes for named sizes."
function with_shapes(f, @nospecialize(sizes))
    shapes = Vector{Int64}[library_shape(dims) for (_, dims) in sizes]
    ranks = Cint[length(shape) for shape in shapes]
    return GC.@preserve shapes f((length(shapes), names_of(sizes), ranks, map(pointer, shapes)))
end
