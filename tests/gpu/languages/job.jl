# The job that job.cc describes.

using Moxie
using Moxie.mx: nn

device = ENV["DEVICE"] == "gpu" ? mx.gpu() : mx.cpu()
arrays = mx.load("data.params", NDArray)

model = FeedForward(mx.load("net-symbol.json", SymbolicNode); context=device)
mx.fit(model, SGD(), ArrayDataProvider(arrays[:data], arrays[:label]; batch_size=8);
    n_epoch=1, initializer=mx.Initializer(:zero), verbosity=0)
mx.save_checkpoint(model, "module", 0)

net = nn.Dense(3)
nn.initialize!(net, mx.Initializer(:zero); device)
trainer = nn.Trainer(net, SGD())
rows = copy(arrays[:data], device)
mx.backward!(mx.record(() -> net(rows)))
nn.step!(trainer, 3)
nn.export_model(net, "layers", 0)
