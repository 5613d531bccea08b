# The job that README describes.

using Moxie

symbol_path, data_path, epochs = ARGS
arrays = mx.load(data_path, NDArray)
batches = ArrayDataProvider(arrays[:data], arrays[:label]; batch_size=64, shuffle=true)

const start = Ref(time())
report = mx.every_n_epoch(1) do _, _, _
    now = time()
    println(now - start[])
    flush(stdout)
    start[] = now
end

mx.fit(FeedForward(mx.load(symbol_path, SymbolicNode)), ADAM(η=0.001, λ=0), batches;
    n_epoch=parse(Int, epochs), initializer=mx.Initializer(:xavier), eval_metric=Accuracy(),
    callbacks=[report], verbosity=0)
