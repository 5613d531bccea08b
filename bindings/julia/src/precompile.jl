# What most programs do, run while the package is precompiled so that their first calls are quick.

function exercise_arrays()
    for x in (NDArray(Float32[1 2; 3 4]), NDArray(Float32[1, 2]), NDArray([1.0 2.0; 3.0 4.0]))
        y = deepcopy(x)
        y[:] = 1
        y .+= exp.(x .* 2.0 .+ 1) ./ x .^ 2 - x
        attach_grad!(x)
        backward!(record(() -> sum(x .* y; dims=1)))
        show(devnull, MIME"text/plain"(), x' * x)
        show(devnull, x[1:1])
        copy!(y, copy(getgrad(x) .+ y[1]))
    end
    return zeros(2, 2) + ones((2, 2)) + rand(2, 2) + randn(2, 2)
end

function exercise_models(folder::String)
    net = @chain Variable(:data) => Reshape(shape=(2, 2, 1, -1)) =>
        Convolution(kernel=(1, 1), num_filter=2) => Activation(act_type=:relu) =>
        Pooling(pool_type=:max, kernel=(1, 1), stride=(1, 1)) => Flatten() => MLP([2, 2]) =>
        SoftmaxOutput(name=:softmax)
    executor = simple_bind(net, cpu(); data=(4, 2))
    forward(executor; is_train=true)
    backward(executor)
    prefix = joinpath(folder, "net")
    for (T, optimizer, initializer, eval_metric) in Any[
        (Float32, SGD(η=0.1, μ=0.9, λ=0.0), XavierInitializer(), Accuracy()),
        (Float64, ADAM(), UniformInitializer(0.01), nothing),
        (Float64, ADAM(η=0.1), NormalInitializer(0.0, 0.1), MultiMetric([ACE()])),
    ]
        data = Base.ones(T, 4, 4)
        provider = ArrayDataProvider(data, Base.zeros(T, 4); batch_size=2, shuffle=true)
        callbacks = [speedometer(frequency=1), do_checkpoint(prefix)]
        fit(FeedForward(net; context=cpu()), optimizer, provider;
            n_epoch=1, eval_data=provider, initializer, eval_metric, callbacks)
        foreach(batch -> get(provider, batch, :data), provider)
        predict(load_checkpoint(prefix, 1, FeedForward), ArrayDataProvider(:data => data))
    end
    write("$prefix.csv", "1\n")
    return CSVProvider(data_csv="$prefix.csv", data_shape=(1,), batch_size=1)
end

function exercise_layers()
    net = nn.initialize!(nn.Sequential(nn.Dense(2; activation=:relu), nn.Dense(2), relu))
    trainer, loss = nn.Trainer(net, ADAM()), nn.SoftmaxCrossEntropyLoss()
    backward!(record(() -> loss(net(ones(2, 2)), ones(2))))
    return nn.step!(trainer, 2)
end

if Base.generating_output()
    Base.CoreLogging.with_logger(Base.CoreLogging.SimpleLogger(devnull)) do
        exercise_arrays()
        mktempdir(exercise_models)
        exercise_layers()
    end
    # Nothing of that may be saved with the package.
    GC.gc()
    empty!(DEFAULT_NAME_MANAGER.counts.value)
    empty!(lent_callbacks.value)
end
