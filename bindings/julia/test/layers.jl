function residual(width)
    return nn.Layer(; inner=nn.Dense(width), gain=nn.Parameter((width,); init=:ones)) do parts, x
        x .+ parts.gain .* tanh.(parts.inner(x))
    end
end

@testset "a layer of one's own, as called and as compiled" begin
    layer = nn.initialize!(nn.Sequential(residual(2), x -> 2x), XavierInitializer())
    X = Float32[1 2 3; -1 0 1]
    y = layer(NDArray(X))
    GC.gc()
    parameters = nn.parameters(layer)
    @test sort(collect(keys(parameters))) == ["0.gain", "0.inner.bias", "0.inner.weight"]
    W = copy(nn.value(parameters["0.inner.weight"]))
    @test y ≈ 2(X + tanh.(W' * X))
    copy!(parameters["0.gain"], [2, 3])
    for on in (false, true)
        mx.backward!(mx.record(() -> nn.compile!(layer, on)(NDArray(X))))
        @test nn.gradient(parameters["0.gain"]) ≈ vec(sum(2tanh.(W' * X); dims=2))
        @test layer(NDArray(X)) ≈ 2(X + [2, 3] .* tanh.(W' * X))
    end
    @test repr("text/plain", layer) ==
          "Sequential\n  0: Layer\n    inner: Dense(units=2)\n  1: Layer"
    @test_throws "expected a layer to give" nn.Layer((_, x) -> 1)(mx.ones(1))
    @test nn.Layer((_, x) -> x .+ mx.is_training())(mx.ones(1)) == [1]
    @test mx.record(() -> nn.Layer((_, x) -> x .+ mx.is_training())(mx.ones(1))) == [2]
end

@testset "the library's layers" begin
    convolution = nn.initialize!(nn.Sequential(nn.Conv2D(4, (3, 1)), nn.MaxPool2D((2, 1))))
    @test size(convolution(mx.ones(8, 5, 1, 7))) == (3, 5, 4, 7)
    @test size(nn.initialize!(nn.LSTM(6))(mx.ones(3, 2, 9))) == (6, 2, 9)
    @test nn.L1Loss()(NDArray([1.0 2.0]), NDArray([3.0 1.0])) == [2, 1]
    @test_throws "unitz" nn.Dense(unitz=3)
    @test_throws "at most 1" nn.Dense(3, :relu)
end

@testset "training, saving and exporting" begin
    points, classes = NDArray.(sides(64))
    build() = nn.Sequential(nn.Dense(8; activation=:relu), residual(8), nn.Dense(2))
    net, loss = nn.initialize!(build(), XavierInitializer()), nn.SoftmaxCrossEntropyLoss()
    trainer = nn.Trainer(net, ADAM(η=0.05))
    for _ in 1:60
        mx.backward!(mx.record(() -> loss(net(points), classes)))
        nn.step!(trainer, 64)
    end
    @test mx.mean(loss(net(points), classes))[1] < 0.05
    nn.save_parameters(net, "net.params")
    @test nn.load_parameters!(build(), "net.params")(points) == net(points)
    nn.export_model(net, "net", 3)
    model = mx.load_checkpoint("net", 3, FeedForward)
    @test predict(model, points) ≈ net(points)
    @test nn.load_parameters!(nn.Layer(model.arch), "net-0003.params")(points) ≈ net(points)
    nn.save_state(trainer, "net.state")
    @test_throws "adam" nn.load_state!(nn.Trainer(net, SGD()), "net.state")

    frozen = nn.configure!(nn.parameters(net)["2.bias"]; grad_req=:null)
    before = copy(nn.value(frozen))
    mx.backward!(mx.record(() -> loss(net(points), classes)))
    nn.step!(trainer, 64)
    @test nn.value(frozen) == before
end
