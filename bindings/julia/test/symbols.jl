@testset "building" begin
    data = @var data
    net = @mx.chain data => mx.FullyConnected(name=:fc1, num_hidden=5) =>
        mx.BatchNorm(; name=:bn) => MLP([(4, :tanh), 3, 2], prefix=:m_) =>
        mx.LinearRegressionOutput(mx.Variable(:label), name=:out)
    @test mx.list_arguments(net)[[1:3; end]] == [:data, :fc1_weight, :fc1_bias, :label]
    @test mx.list_outputs(net) == [:out_output]
    @test mx.list_auxiliary_states(net) == [:bn_moving_mean, :bn_moving_var]
    inner = mx.list_outputs(mx.get_internals(net))
    @test [:m_tanh1_output, :m_relu2_output, :m_fc3_output] ⊆ inner && :m_relu3_output ∉ inner
    @test mx.get_name(mx.get_internals(net)[:fc1_output]) == :fc1
    @test mx.list_outputs(mx.get_children(net)) == [:m_fc3_output, :label]
    @test mx.get_children(data) === nothing && repr(data) == "SymbolicNode data"
    @test mx.list_outputs(mx.Group(net, data)[2]) == [:data]
    @test_throws BoundsError net[2]
    @test_throws "named nothing_output" net[:nothing_output]
    @test occursin(r"^flatten\d+$", String(mx.get_name(mx.Flatten(data))))

    args, outputs, aux = mx.infer_shape(net; data=(7, 10))
    @test (args[2], args[end], outputs, aux) == ((7, 5), (2, 10), [(2, 10)], [(5,), (5,)])
    @test mx.infer_shape(net, (7, 10))[1] == args
    @test mx.infer_shape(net) == (nothing, nothing, nothing)
    @test mx.infer_type(data .+ 1; data=Float64)[2] == [Float64]
    conv = mx.Convolution(data; kernel=(3, 2), num_filter=4)
    @test mx.infer_shape(conv; data=(9, 8, 1, 5))[2] == [(7, 7, 4, 5)]

    w = mx.Variable(:w; attrs=Dict(:mood => "calm"))
    @test mx.get_attr(w, :mood) == "calm" && ismissing(mx.get_attr(w, :other))
    mixed = mx.FullyConnected(data; weight=w, num_hidden=2, name=:f)
    named = mx.FullyConnected(SymbolicNode; weight=w, data, num_hidden=2, name=:f)
    @test mx.list_arguments(mixed) == mx.list_arguments(named) == [:data, :w, :f_bias]
    @test mx.list_all_attr(mixed)[Symbol("w\$mood")] == "calm"
    open_ended = mx.FullyConnected(SymbolicNode; name=:g, num_hidden=3)
    @test mx.list_arguments(open_ended(g_data=mixed))[1:2] == [:data, :w]
    @test mx.list_arguments(open_ended)[1] == :g_data

    mx.save("net.json", net)
    @test mx.to_json(mx.load("net.json", SymbolicNode)) == mx.to_json(net)
    @test mx.to_json(mx.from_json(mx.to_json(deepcopy(net)), SymbolicNode)) == mx.to_json(net)
    drawing = to_graphviz(net; title="a \"b\"", input_shapes=Dict(:data => (7, 10)))
    @test startswith(drawing, "digraph") && occursin("a \\\"b\\\"", drawing)
    @test occursin("fc1", sprint(io -> mx.print_summary(io, net; data=(7, 10))))
end

@testset "names" begin
    layer(x; options...) = mx.FullyConnected(x; num_hidden=1, options...)
    @test allunique(mx.list_arguments(layer(layer(Variable(:x); name=""); name="")))
    name_mgr = mx.PrefixNameManager(:my_)
    @test [mx.get_name(layer(Variable(:x); name, name_mgr)) for name in ("", :fc, "")] ==
          [:my_fullyconnected0, :my_fc, :my_fullyconnected1]
    @test get!(mx.BasicNameManager(), "", :hint) == :hint0
end

@testset "executors" begin
    a, b = @var a b
    X, Y = Float32[1 2; 3 4], Float32[2 1; 1 3]
    args = Dict(:a => NDArray(X), :b => NDArray(Y))
    value(net) = only(forward(bind(net, cpu(), args)))
    @test value(a .* b .+ 2 .^ a - b / 2) ≈ X .* Y .+ 2 .^ X - Y / 2
    @test value(mx.dot(a, b)) == X * Y
    @test value(reshape(a, 4, 1)) == reshape(X, 4, 1)
    @test mx.infer_shape(transpose(a; axes=(2, 3, 1)); a=(2, 3, 4))[2] == [(3, 4, 2)]
    @test mx.infer_shape(a .* b; a=(2, 3))[1] == [(2, 3), (2, 3)]

    executor = bind(a .* b; args, args_grad=Dict(:a => mx.ones(2, 2)), grad_req=mx.GRAD_ADD)
    forward(executor; is_train=true)
    backward(executor, NDArray(X))
    @test executor.grad_arrays[1] == 1 .+ X .* Y && executor.grad_arrays[2] === nothing
    @test_throws "NDArray for b" bind(a + b, cpu(), Dict(:a => args[:a]))

    executor = simple_bind(classifier(), cpu(); data=(2, 2))
    mx.copy_params_from(executor, Dict(:fc_weight => NDArray(Y)))
    forward(executor; is_train=true, data=X, softmax_label=[0, 1])
    backward(executor)
    scores = exp.(Y' * X) ./ sum(exp.(Y' * X); dims=1)
    @test executor.outputs[1] ≈ scores
    @test executor.grad_dict[:fc_weight] ≈ X * (scores - [1 0; 0 1])'
    @test_throws "found typo" forward(executor; typo=X)
    @test_throws "expected sizes" simple_bind(classifier(), cpu())
end

@testset "a bare scalar gives its square, or an error" begin
    square = mx.square(mx.Variable(:x))
    @test forward(bind(square, cpu(), [NDArray([3.0f0])])) == [[9]]
    @test forward(simple_bind(square, cpu(); x=(1,)); x=3) == [[9]]
    @test only(copy(mx.square(NDArray(fill(3.0f0))))) == 9
    @test_throws ArgumentError bind(square, cpu(), [3.0f0])
end

@testset "stores" begin
    store = KVStore()
    @test (mx.get_type(store), mx.get_rank(store), mx.get_num_workers(store)) == (:local, 0, 1)
    init!(store, [3, 5], mx.zeros(2))
    push!(store, 3, [mx.ones((2,), cpu(i)) for i in 1:4])
    @test pull!(store, [3, 5], [mx.ones(2), mx.ones(2)]) == [[4, 4], [0, 0]]
    setoptimizer!(store, SGD(η=0.5, λ=0))
    push!(store, 3, mx.ones(2))
    @test pull!(store, 3, mx.zeros(2)) == [3.5, 3.5]
    setupdater!(store, (key, sum, value) -> throw(KeyError(key)))
    @test thrown(() -> push!(store, 5, mx.ones(2))) == KeyError(5)
    @test_throws MXError KVStore(:nowhere)
end
