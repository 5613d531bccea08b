# What `moxie train` does with its defaults. Arguments: FOLDER SYMBOL.json SEED

using Moxie

folder, symbol_path, seed = ARGS
everything = only(mx.MNISTProvider(image="$folder/train-images-idx3-ubyte.gz",
    label="$folder/train-labels-idx1-ubyte.gz", batch_size=300, shuffle=false))
mx.seed!(parse(Int, seed))
batches = ArrayDataProvider(only(everything.data), only(everything.label);
    batch_size=32, shuffle=true, data_padding=nothing, label_padding=nothing)
mx.fit(FeedForward(mx.load(symbol_path, SymbolicNode)), ADAM(λ=0), batches;
    n_epoch=2, initializer=mx.Initializer(:xavier), callbacks=[mx.do_checkpoint("julia")])
