# The job that job.cc describes.

using Moxie
using Moxie.mx: nn

store = KVStore(:dist_sync)
rank = mx.get_rank(store)
arrays = mx.load("data.params", NDArray)
mx.set_compression!(store, :bf16)

mx.seed!(7)
batches = mx.shard!(store, ArrayDataProvider(arrays[:data], arrays[:label]; batch_size=8))
model = FeedForward(mx.load("net-symbol.json", SymbolicNode))
mx.fit(model, SGD(η=0.0625, μ=0.875, λ=0), batches;
    n_epoch=2, initializer=mx.Initializer(:xavier), kvstore=store, verbosity=0)
mx.save_checkpoint(model, "module$rank", 0)

net = nn.Dense(3)
nn.initialize!(net, mx.Initializer(:xavier))
trainer = nn.Trainer(net, SGD(); kvstore=store)
rows = arrays[:data][1:(rank + 1)]
mx.backward!(mx.record(() -> net(rows)))
nn.step!(trainer, 3)
nn.export_model(net, "layers$rank", 0)

shards, value = KVStore(:dist_async), mx.ones(1)
init!(shards, 0, value)
setoptimizer!(shards, SGD(η=0.25, λ=0))
push!(shards, 0, value)
barrier(shards)
print("value $(only(Array(pull!(shards, 0, value))))\n")
