"Gives two samples a batch, of which the last is padding, through a channel."
struct Pairs2 <: AbstractDataProvider
    on_batch::Function
end
mx.get_batch_size(::Pairs2) = 2
mx.provide_data(::Pairs2) = [(:data, (2, 2))]
mx.provide_label(::Pairs2) = [(:softmax_label, (2,))]
mx.eachbatch(provider::Pairs2) = Iterators.map(provider.on_batch, Channel() do channel
    for count in (2, 1)
        put!(channel, DataBatch([NDArray(Float32[1 -1; 1 -1])], [NDArray(Float32[1, 0])], count))
    end
end)

mutable struct Counter <: AbstractEvalMetric
    count::Int
    on_update::Function
end
mx.hasNDArraySupport(::Counter) = Val{false}()
mx.reset!(metric::Counter) = metric.count = 0
mx.get(metric::Counter) = [(:count, metric.count)]
mx._update_single_output(metric::Counter, label::Array, output::Array) =
    metric.count += length(metric.on_update(label))

struct Failing <: AbstractInitializer
    fail::Function
end
mx.init(initializer::Failing, name::Symbol, array::NDArray) = initializer.fail(name)

quiet_fit(model, provider, optimizer=SGD(η=0.5); options...) =
    mx.fit(model, optimizer, provider; verbosity=0, options...)

@testset "fitting, predicting and checkpoints" begin
    points, classes = sides(100)
    provider = ArrayDataProvider(points, classes; batch_size=32, shuffle=true,
        data_padding=nothing, label_padding=nothing)
    model = FeedForward(classifier(); context=[cpu(0), cpu(1)])
    callbacks = [mx.speedometer(frequency=2),
        mx.do_checkpoint("runs/a"; frequency=2, save_epoch_0=true)]
    logs, _ = Test.collect_test_logs() do
        mx.train(model, SGD(η=0.5, μ=0.5), provider; n_epoch=4, eval_data=provider, callbacks)
    end
    for (pattern, expected) in ("Speed" => 8, "Epoch" => 4, "Validation" => 4, "accuracy" => 8)
        @test count(log -> occursin(pattern, log.message), logs) == expected
    end
    @test readdir("runs") == ["a-0000.params", "a-0002.params", "a-0004.params", "a-symbol.json"]

    ordered = ArrayDataProvider(points; batch_size=32)
    scores = predict(model, ordered)
    logits = copy(model.arg_params[:fc_weight])' * points .+ copy(model.arg_params[:fc_bias])
    @test scores isa Matrix{Float32} && scores ≈ exp.(logits) ./ sum(exp.(logits); dims=1)
    accuracy = sum((scores[2, :] .> 0.5) .== classes) / 100
    @test accuracy > 0.95 && mx.score(model, provider) == [(:accuracy, accuracy)]
    parts = []
    predict(output -> push!(parts, output), model, ordered)
    @test copy(hcat(parts...))[:, 1:100] ≈ scores

    @test predict(mx.load_checkpoint("runs/a", 4, FeedForward), points) ≈ scores
    @test predict(mx.load_checkpoint(FeedForward(model.arch), "runs/a", 4), points) ≈ scores
    @test_throws "found another" mx.load_checkpoint(FeedForward(@var x), "runs/a", 4)
    mx.save_onnx("a.onnx", model; data=(size(points, 1), -1))
    @test predict(mx.load_onnx("a.onnx", FeedForward), points) ≈ scores
    @test_throws "absent.onnx" mx.load_onnx("absent.onnx")
    cut = deepcopy(model)
    cut.arch = mx.Group(mx.get_internals(model.arch)[:fc_output], model.arch)
    @test predict(cut, ordered) ≈ [logits, scores]
    delete!(cut.arg_params, :fc_bias)
    @test_throws "fc_bias" predict(cut, ordered)
end

@testset "decay on every parameter, schedules and frozen parameters" begin
    # The data is 0 and the loss has no gradient, so only the decay acts.
    frozen = mx.Variable(:frozen_weight; attrs=Dict(:grad => "freeze"))
    net = mx.FullyConnected(mx.Variable(:data); weight=frozen, num_hidden=1, name=:fc)
    for (η_decay, rates) in (:epoch => [1, 1, 0.5, 0.5], :batch => [1, 0.5, 0.25, 0.125])
        model = FeedForward(mx.MakeLoss(0 * net))
        model.arg_params = Dict(:frozen_weight => mx.ones(1, 1), :fc_bias => mx.ones(1))
        optimizer = SGD(λ=0.5, η_sched=mx.LearningRate.Exp(1; γ=0.5))
        quiet_fit(model, ArrayDataProvider(zeros(1, 2); batch_size=1), optimizer;
            n_epoch=2, η_decay)
        @test model.arg_params == Dict(:frozen_weight => [1;;], :fc_bias => [prod(1 .- rates / 2)])
    end
end

@testset "validation is not training" begin
    net = mx.LinearRegressionOutput(mx.BatchNorm(mx.Variable(:data); name=:bn), mx.Variable(:y))
    model = mx.init_model(FeedForward(net), UniformInitializer(); data=(1, 2), y=(1, 2))
    @test model.aux_params == Dict(:bn_moving_mean => [0], :bn_moving_var => [1])
    provider(x) = ArrayDataProvider(x, :y => [0.5 1.5])
    quiet_fit(model, provider([1 3]); n_epoch=1, eval_data=provider([100 200]))
    @test model.aux_params[:bn_moving_mean] ≈ [0.2]
    @test size(predict(model, [1 2 3])) == (1, 3)
    @test_logs (:warn, r"bn_gamma") match_mode = :any mx.init_model(
        model, UniformInitializer(); data=(3, 2), y=(3, 2))
end

@testset "a provider, metric, initializer and callbacks of one's own" begin
    events, metric = [], Counter(0, identity)
    callbacks = [
        mx.every_n_batch(2; call_on_0=true) do state
            push!(events, (state.curr_epoch, state.curr_batch, state.curr_iter, state.batch_size))
        end,
        mx.every_n_epoch((model, state, results) -> push!(events, results), 1),
    ]
    model = quiet_fit(FeedForward(classifier()), Pairs2(identity);
        n_epoch=2, callbacks, eval_metric=MultiMetric([metric]), initializer=Sevens())
    @test events ==
          [(1, 0, 0, 2), (1, 2, 2, 2), [(:count, 3)], (2, 0, 2, 2), (2, 2, 4, 2), [(:count, 3)]]
    @test (predict(model, Pairs2(identity))[2, :] .> 0.5) == [1, 0, 1]
    @test [batch.count for batch in Pairs2(identity)] == [2, 1]
    @test sum(model.arg_params[:fc_weight]) ≈ [28] rtol = 0.01

    two = FeedForward(mx.Group(model.arch, mx.BlockGrad(mx.get_internals(model.arch)[:fc_output])))
    accuracy = Accuracy()
    quiet_fit(two, Pairs2(identity); eval_metric=accuracy)
    @test get(accuracy) == [(:accuracy, 1)]
end

@noinline function fail_everywhere()
    failure = DomainError(Ref(1))
    fail(_...) = throw(failure)
    for (provider, options) in Any[
        Pairs2(fail) => (;),
        Pairs2(identity) => (; eval_data=Pairs2(fail)),
        Pairs2(identity) => (; eval_metric=Counter(0, fail)),
        Pairs2(identity) => (; initializer=Failing(fail)),
        Pairs2(identity) => (; callbacks=[mx.every_n_batch(fail, 1)]),
        Pairs2(identity) => (; callbacks=[mx.every_n_epoch(fail, 1)]),
    ]
        @test thrown(() -> quiet_fit(FeedForward(classifier()), provider; options...)) === failure
    end
    layer = nn.Sequential(nn.Dense(1), fail)
    @test thrown(() -> nn.initialize!(layer)(mx.ones(1, 1))) === failure
end

@testset "errors in callbacks come back, and leak nothing" begin
    function handles_after(f)
        fetch(@async f()) # A task of its own leaves nothing on this stack.
        foreach(_ -> GC.gc(), 1:2)
        return mx.live_handles()
    end
    fail_everywhere()
    @test handles_after(fail_everywhere) >= handles_after(fail_everywhere)
    @test_throws "found 7" quiet_fit(FeedForward(classifier()), ArrayDataProvider([1 2], [0, 7]))
end
