# Building networks, and showing them.

"""
    @mx.chain a => f(...) => g(...)

Pass each result on as the first argument of the next call.
"""
macro chain(steps)
    result, rest = split_chain(steps)
    while rest !== nothing
        call, rest = split_chain(rest)
        Meta.isexpr(call, :call) || throw(ArgumentError("@chain: expected a call, found $call"))
        has_semicolon = length(call.args) > 1 && Meta.isexpr(call.args[2], :parameters)
        result = Expr(:call, insert!(copy(call.args), has_semicolon ? 3 : 2, result)...)
    end
    return esc(result)
end

split_chain(steps) = Meta.isexpr(steps, :call, 3) && steps.args[1] === :(=>) ?
                     (steps.args[2], steps.args[3]) : (steps, nothing)

"""
    MLP(input, spec; hidden_activation=:relu, prefix)

Fully connected layers, one for each item of `spec`: a size, or a size and an activation. The last
has no activation unless it names one. They are called `PREFIXfc1` and so on.
"""
function MLP(input::SymbolicNode, spec; hidden_activation::Name=:relu,
        prefix::Name=Symbol(get!(DEFAULT_NAME_MANAGER, "", :mlp), :_))
    net = input
    for (i, item) in enumerate(spec)
        default = i == length(spec) ? nothing : hidden_activation
        num_hidden, act_type = item isa Tuple ? item : (item, default)
        net = FullyConnected(net; num_hidden, name="$(prefix)fc$i")
        act_type === nothing || (net = Activation(net; act_type, name="$prefix$act_type$i"))
    end
    return net
end

"""
    to_graphviz(net; title="Network Visualization", input_shapes=Dict(), options...)

A drawing of the network in Graphviz's language. With the sizes of the inputs by name, it shows
shapes, in the engine's order of axes. Options include `direction` and `hide_weights`.
"""
function to_graphviz(net::SymbolicNode; title="Network Visualization", input_shapes=nothing,
        options...)
    attributes = option_lists(push!(options_of(options), :title => title))
    return with_shapes(pairs(something(input_shapes, (;)))) do shapes
        @output Cstring MoxieSymbolToDot(net, shapes..., attributes...)
    end
end

"`mx.print_summary([io,] net; name=size...)` prints a table of layers, shapes and parameters."
print_summary(io::IO, net::SymbolicNode; sizes...) =
    print(io, with_shapes(shapes -> @output(Cstring, MoxieSymbolToTable(net, shapes...)), sizes))
print_summary(net::SymbolicNode; sizes...) = print_summary(stdout, net; sizes...)
