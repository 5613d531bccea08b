# Trains LeNet on MNIST or Fashion-MNIST, saves it after each epoch, and prints its test accuracy.

using Moxie

if length(ARGS) != 3
    println(stderr, "Usage: julia lenet.jl FOLDER_WITH_THE_FOUR_GZ_FILES PREFIX EPOCHS")
    exit(2)
end
folder, prefix, epochs = ARGS[1], ARGS[2], parse(Int, ARGS[3])

lenet = @mx.chain mx.Variable(:data) =>
    mx.Convolution(kernel=(5, 5), num_filter=20) =>
    mx.Activation(act_type=:relu) =>
    mx.Pooling(pool_type=:max, kernel=(2, 2), stride=(2, 2)) =>
    mx.Convolution(kernel=(5, 5), num_filter=50) =>
    mx.Activation(act_type=:relu) =>
    mx.Pooling(pool_type=:max, kernel=(2, 2), stride=(2, 2)) =>
    mx.Flatten() =>
    mx.MLP([500, 10]) =>
    mx.SoftmaxOutput(name=:softmax)

images(part) = mx.MNISTProvider(
    image=joinpath(folder, "$part-images-idx3-ubyte.gz"),
    label=joinpath(folder, "$part-labels-idx1-ubyte.gz"),
    batch_size=64,
    last_batch_handle=:pad,
)

mx.seed!(1)
model = FeedForward(lenet)
optimizer = ADAM(η_sched=mx.LearningRate.Exp(0.001; γ=0.8))
mx.fit(model, optimizer, images("train");
    n_epoch=epochs, initializer=mx.Initializer(:xavier), callbacks=[mx.do_checkpoint(prefix)])

(_, accuracy), = mx.score(mx.load_checkpoint(prefix, epochs, FeedForward), images("t10k"))
println("test accuracy ", accuracy)
