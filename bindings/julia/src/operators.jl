# Calling the library's operators. registry.jl, which is generated, declares each with `@operator`.

struct Operator <: Function
    name::String
    inputs::Vector{Symbol}
    count_attribute::Union{Symbol,Nothing}
end

Base.nameof(op::Operator) = Symbol(op.name)
Base.show(io::IO, op::Operator) = print(io, "mx.", op.name)
Base.show(io::IO, ::MIME"text/plain", op::Operator) = print(io, "mx.", op.name, " (operator)")

const OPERATORS = Dict{Symbol,Operator}()
const TensorType = Union{Type{SymbolicNode},Type{<:NDArray}}

"""
Give an operator its name in `mx`. A function that has the name already, such as `Base.exp`, gets
methods; all others are one callable type, which is compiled once.
"""
macro operator(name, inputs, count_attribute, doc)
    op = :(OPERATORS[$(QuoteNode(name))])
    declaration = :($op = Operator($(String(name)), $inputs, $count_attribute))
    definition = if name === :identity || !isdefined(__module__, name)
        :(@doc $doc const $name = $op)
    else
        f = Expr(:., parentmodule(getglobal(__module__, name)), QuoteNode(name))
        quote
            @doc $doc $f(x::Tensor, rest::Tensor...; options...) = $op(x, rest...; options...)
            $f(T::TensorType; options...) = $op(T; options...)
            $f(::TensorType, x::Tensor, rest::Tensor...; options...) = $f(x, rest...; options...)
        end
    end
    return esc(Expr(:toplevel, declaration, definition, publication(__module__, name)))
end

publication(owner::Module, name::Symbol) =
    Base.ispublic(owner, name) || startswith(String(name), '_') ? nothing : Expr(:public, name)

function (op::Operator)(@nospecialize(arguments...); @nospecialize(keywords...))
    return apply(op, items_of(arguments), options_of(keywords))
end

function apply(op::Operator, inputs::Vector{Any}, options::Options)
    is_input((key, value)) = key in op.inputs ? value !== nothing : key !== :out && value isa Tensor
    named = filter(is_input, options)
    filter!(option -> !is_input(option) && option.first ∉ op.inputs, options)
    wanted = !isempty(inputs) && inputs[1] isa TensorType ? popfirst!(inputs) : nothing
    given = isempty(named) ? inputs : [inputs; Any[x for (_, x) in named]]
    is_symbolic = wanted === nothing ? any(x -> x isa SymbolicNode, given) : wanted === SymbolicNode
    kind = is_symbolic ? "SymbolicNode" : "NDArray"
    for x in given
        (is_symbolic ? x isa SymbolicNode : x isa NDArray) ||
            throw(ArgumentError("$(op.name): expected $kind inputs, found a $(typeof(x))"))
    end
    if op.count_attribute !== nothing && op.count_attribute ∉ first.(options)
        push!(options, op.count_attribute => length(given))
    end
    # Arrays ignore these, so that one function can build on arrays or symbols.
    name = something(take_option!(options, :name, nothing), "")
    manager = take_option!(options, :name_mgr, DEFAULT_NAME_MANAGER)
    is_symbolic &&
        return apply_to_symbols(op, get!(manager, name, lowercase(op.name)), inputs, named, options)
    return apply_to_arrays(op, in_order(op, inputs, named, options), options)
end

creator_of(op::Operator) = @output Handle NNGetOpHandle(op.name)

"Name the positional inputs by what the named ones leave over."
function all_named(op::Operator, inputs::Vector{Any}, named::Options)
    free = setdiff(op.inputs, first.(named))
    length(inputs) <= length(free) && return append!(Options(map(Pair, free, inputs)), named)
    throw(ArgumentError("$(op.name): expected the inputs $(join(op.inputs, ", ")), found more"))
end

"The library takes arrays by position. A symbol of the operator knows which inputs it has."
function in_order(op::Operator, inputs::Vector{Any}, named::Options, options::Options)
    isempty(named) && return inputs
    arrays = Dict(all_named(op, inputs, named))
    variables = Options([name => Variable(name) for name in keys(arrays)])
    node = apply_to_symbols(op, "", [], variables, filter(!=(:out) ∘ first, options))
    expected = list_outputs(get_children(node))
    length(expected) == length(arrays) && return Any[arrays[name] for name in expected]
    absent = join(setdiff(expected, keys(arrays)), ", ")
    throw(ArgumentError("$(op.name): expected an array for each input, found none for $absent"))
end

function apply_to_symbols(op::Operator, name::Name, inputs::Vector{Any}, named::Options,
        options::Options)
    attrs = take_option!(options, :attrs, ())
    attributes = option_lists(options, UInt32)
    node = own_symbol(@output Handle MXSymbolCreateAtomicSymbol(creator_of(op), attributes...))
    annotate(node, attrs)
    isempty(named) && return compose!(node, name, inputs, nothing)
    named = all_named(op, inputs, named)
    return compose!(node, name, Any[x for (_, x) in named], names_of(named))
end

function apply_to_arrays(op::Operator, inputs::Vector{Any}, options::Options)
    out = take_option!(options, :out, nothing)
    targets = Handles(out === nothing ? [] : items_of(map(writable, as_list(out))))
    count = Ref{Cint}(length(targets.pointers))
    results = Ref{Ptr{Handle}}(out === nothing ? C_NULL : pointer(targets.pointers))
    call = (creator_of(op), Cint(length(inputs)), Handles(inputs), count, results)
    attributes = option_lists(options, Cint)
    handles = GC.@preserve targets with_modes() do
        @native MXImperativeInvoke(call..., attributes...) copied(results[], count[])
    end
    return out === nothing ? one_or_all(own_arrays(handles)) : out
end

one_or_all(results::Vector) = length(results) == 1 ? only(results) : results
