using Logging, Moxie, Test
using Moxie.mx: nn

"The exception that `f` throws."
function thrown(f)
    try
        f()
    catch failure
        return failure
    end
    return nothing
end

"Two classes that the sign of the sum tells apart."
function sides(count)
    points = copy(mx.randn(2, count))
    return points, Float32.(vec(sum(points; dims=1)) .> 0)
end

classifier() = @mx.chain mx.Variable(:data) => mx.FullyConnected(name=:fc, num_hidden=2) =>
    mx.SoftmaxOutput(name=:softmax)

@testset "Moxie" begin
    for part in ("arrays", "symbols", "providers", "training_parts", "models", "layers", "sparse",
            "runtime")
        mx.seed!(1)
        mktempdir() do folder
            @testset "$part" cd(() -> include("$part.jl"), folder)
        end
    end
end
