# Written as for MXNet.jl, with only this line changed:
using Moxie
using Statistics

mlp = @mx.chain mx.Variable(:data) =>
    mx.FullyConnected(name=:fc1, num_hidden=32) =>
    mx.Activation(name=:relu1, act_type=:relu) =>
    mx.FullyConnected(name=:fc2, num_hidden=10) =>
    mx.SoftmaxOutput(name=:softmax)

filenames = mx.get_mnist_ubyte()
train_provider = mx.MNISTProvider(image=filenames[:train_data], label=filenames[:train_label],
    data_name=:data, label_name=:softmax_label, batch_size=10, shuffle=true, flat=true, silent=true)
eval_provider = mx.MNISTProvider(image=filenames[:test_data], label=filenames[:test_label],
    batch_size=10, shuffle=false, flat=true, silent=true)

mx.seed!(1)
model = mx.FeedForward(mlp, context=mx.cpu())
optimizer = mx.SGD(η=0.1, μ=0.9, λ=0.00001)
mx.fit(model, optimizer, train_provider, n_epoch=5, eval_data=eval_provider,
    callbacks=[mx.speedometer(), mx.do_checkpoint("old", save_epoch_0=true)])

arch, arg_params, aux_params = mx.load_checkpoint("old", 5)
@assert mx.to_json(arch) == mx.to_json(mlp)
model = mx.FeedForward(arch)
model.arg_params, model.aux_params = arg_params, aux_params
probs = mx.predict(model, eval_provider)
labels = reduce(vcat, copy(mx.get(eval_provider, batch, :softmax_label)) for batch in eval_provider)
println(mean(NDArray(Float32.(getindex.(argmax(probs, dims=1), 1)[:] .== labels .+ 1)))[1])

inputs = copy(mx.randn(2, 200))
net = mx.FullyConnected(mx.SymbolicNode, data=mx.Variable(:data), num_hidden=1, name=:line)
loss = mx.MakeLoss(mx.square(mx.Flatten(net) .- mx.Reshape(mx.Variable(:y), shape=(1, -1))))
for arch in (mx.LinearRegressionOutput(net, mx.Variable(:y)), mx.Group(mx.BlockGrad(net), loss))
    provider = mx.ArrayDataProvider(:data => inputs, :y => inputs' * [2, -1], batch_size=20)
    line = mx.FeedForward(arch, context=[mx.cpu()])
    mx.fit(line, mx.SGD(η=0.2), provider, initializer=mx.NormalInitializer(0.0, 0.1),
        eval_metric=mx.MSE(), kvstore=:device, verbosity=0)
    line.arch = net
    println(round.(mx.predict(line, mx.ArrayDataProvider(:data => [1.0 0; 0 1])), digits=2))
end
