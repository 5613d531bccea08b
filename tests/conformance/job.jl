# The job that job.c describes.

using Moxie
using Moxie.mx: nn

const EPOCHS = 2

function train_module(data, labels, name)
    mx.seed!(7)
    batches = ArrayDataProvider(data, labels;
        batch_size=32, shuffle=true, data_padding=nothing, label_padding=nothing)
    model = FeedForward(mx.load("net-symbol.json", SymbolicNode))
    mx.fit(model, SGD(η=0.0625, μ=0.875, λ=0), batches;
        n_epoch=EPOCHS, initializer=mx.Initializer(:xavier), verbosity=0)
    mx.save_checkpoint(model, "$name-module", EPOCHS)
end

function train_layers(data, labels, name)
    mx.seed!(7)
    net = nn.Sequential(
        nn.Conv2D(4, 3; activation=:relu), nn.MaxPool2D(), nn.Flatten(), nn.Dense(10))
    nn.initialize!(net, mx.Initializer(:xavier))
    loss, trainer = nn.SoftmaxCrossEntropyLoss(), nn.Trainer(net, ADAM(η=0.015625, λ=0))
    for _ in 1:EPOCHS, rows in Iterators.partition(1:length(labels), 25)
        images, classes = data[rows], labels[rows]
        mx.backward!(mx.record(() -> loss(net(images), classes)))
        nn.step!(trainer, length(rows))
    end
    nn.export_model(net, "$name-layers", EPOCHS)
end

command, name, prefixes... = ARGS
arrays = mx.load("data.params", NDArray)
if command == "train"
    train_module(arrays[:data], arrays[:label], name)
    train_layers(arrays[:data], arrays[:label], name)
else
    output(prefix) = predict(mx.load_checkpoint(prefix, EPOCHS, FeedForward), arrays[:data])
    mx.save("$name-outputs.params", Dict(prefix => NDArray(output(prefix)) for prefix in prefixes))
end
