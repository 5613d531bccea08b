# Runs a checkpoint on the array "data" of a file, and saves the outputs.

using Moxie

if length(ARGS) != 4
    println(stderr, "Usage: julia predict.jl PREFIX EPOCH INPUT.params OUTPUT.params")
    exit(2)
end
prefix, epoch, input_path, output_path = ARGS

model = mx.load_checkpoint(prefix, parse(Int, epoch), FeedForward)
outputs = predict(model, ArrayDataProvider(mx.load(input_path, NDArray)[:data]))
mx.save(output_path, Dict(:output => NDArray(outputs)))

for (i, sample) in enumerate(eachslice(outputs; dims=ndims(outputs)))
    value, position = findmax(vec(sample))
    println("sample $i: class $(position - 1), with $value")
end
