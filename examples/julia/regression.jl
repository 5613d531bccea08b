# Predicts the last column of a table of numbers from the others. The table has a header, and every
# fifth row is held out.

using Moxie

if length(ARGS) != 1
    println(stderr, "Usage: julia regression.jl TABLE.csv")
    exit(2)
end

# One column for each row of the file, since samples lie along the last axis.
table = stack(parse.(Float32, split(line, ',')) for line in readlines(ARGS[1])[2:end])
centred = table .- sum(table; dims=2) / size(table, 2)
scaled = centred ./ sqrt.(sum(abs2, centred; dims=2) / size(table, 2))
inputs, targets = scaled[1:(end - 1), :], scaled[end:end, :]
is_held_out = axes(table, 2) .% 5 .== 0

rows(chosen) = ArrayDataProvider(:data => inputs[:, chosen], :label => targets[:, chosen];
    batch_size=20, shuffle=true)

net = @mx.chain mx.Variable(:data) =>
    mx.MLP([16, 1]) =>
    mx.LinearRegressionOutput(mx.Variable(:label))

mx.seed!(1)
model = FeedForward(net)
mx.fit(model, ADAM(η=0.01), rows(.!is_held_out);
    n_epoch=40, initializer=NormalInitializer(0, 0.3), eval_metric=MSE(), verbosity=0)

(_, error), = mx.score(model, rows(is_held_out), MSE())
println("share of the variance explained ", 1 - error)
