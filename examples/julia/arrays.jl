# Fits a line by gradient descent, with nothing but arrays.

using Moxie

mx.seed!(1)
inputs = mx.randn(2, 200)
targets = NDArray(Float32[2 -3]) * inputs .+ 0.5

weights, bias = mx.zeros(1, 2), mx.zeros(1)
gradients = mx.attach_grad!.([weights, bias])
for _ in 1:100
    mx.backward!(mx.record(() -> mx.mean((weights * inputs .+ bias .- targets) .^ 2)))
    weights .-= 0.1 .* gradients[1]
    bias .-= 0.1 .* gradients[2]
end
println(round.([copy(weights)... copy(bias)]; digits=2))
