const A = Float32[1 2 3; 4 5 6]

@testset "creating and copying" begin
    x = NDArray(A)
    @test x isa NDArray{Float32,2}
    @test (size(x), size(x, 2), size(x, 3), length(x), ndims(x)) == ((2, 3), 3, 1, 6, 2)
    @test copy(x) isa Matrix{Float32} && copy(x) == A == collect(x)
    @test convert(Array{Float64}, x) isa Matrix{Float64}
    @test NDArray([1, 2]) isa NDArray{Int64,1} && NDArray(Float16, [1, 2]) == [1, 2]
    @test NDArray([2^60 + 1]) == [2^60 + 1] && mx.fill(2^60 + 1, 1) == [2^60 + 1]
    @test NDArray(A .> 2) == (A .> 2)
    @test NDArray(undef, 2, 3) isa NDArray{Float32,2}
    @test NDArray{Int32,1}(undef, 4) isa NDArray{Int32,1}
    @test mx.zeros(2, 3) == zeros(2, 3) && eltype(mx.zeros((2, 3), mx.cpu())) == mx.MX_float
    @test copy(mx.ones(Int32, (2,))) isa Vector{Int32} && mx.ones(x) == ones(2, 3)
    @test copy(mx.fill(0.1, 2)) == [0.1, 0.1] && mx.fill(-Inf32, 1) == [-Inf]
    @test copy!(similar(x), 2A) == 2A && copy!(zeros(2, 3), x) == A
    @test copy!(mx.zeros(Float64, 2, 3), x) == A
    twin = deepcopy(x)
    twin[:] = 0
    @test x == A && twin == zero(A)
    @test context(copy(x, cpu(1))) == cpu(1) == mx.Context(mx.CPU, 1)
    @test context(@context cpu(2) mx.zeros(1)) == cpu(2) && context(@cpu 3 mx.ones(1)) == cpu(3)
    @test (@context mx.CPU 4 current_context()) == cpu(4)
    @test (@context mx.GPU current_context()) == gpu(0)
    @test size(similar(x, 3, 1)) == (3, 1) && similar(x, Int8, 3) isa NDArray{Int8,1}
    @test num_gpus() == 0
    @test_throws MXError mx.zeros((1,), gpu())
    @test_throws DimensionMismatch copy!(x, A')
    @test_throws InexactError NDArray(Int32, [0.5])
    @test_throws "found ComplexF64" NDArray([1.0im])
    @test_throws "read-only" similar(x; writable=false) .= 1
    @test repr(NDArray([1 2])) == "NDArray([1 2])"
    @test repr("text/plain", x) == "2×3 NDArray{Float32,2} @ cpu0:\n 1.0  2.0  3.0\n 4.0  5.0  6.0"
end

@testset "indexing" begin
    B = reshape(collect(1.0f0:24), 2, 3, 4)
    for indices in Any[(5,), (2, 3, 4), (:, 2, :), (1:2, 2:3, 4), (1, 3:-1:1, 1:2:4), (:, 2:1, 1)]
        x, expected = NDArray(B), copy(B)
        @test x[indices...] == B[indices...]
        x[indices...] = -B[indices...]
        expected[indices...] = -B[indices...]
        @test x == expected
    end
    x = NDArray(A)
    @test (x[end], x[end, 1], first(x), x[CartesianIndex(1, 2)]) == (6, 4, 1, 2)
    @test x[2:3] == A[:, 2:3]
    x[2:3][:] = 0
    x[1:1] = [7, 8]
    x[2, 2:3] .+= [1, 2]
    @test x == [7 0 0; 8 1 2]
    x[:] = A
    x[1, :] .= 9
    @test x == [9 9 9; 4 5 6]
    for indices in Any[(0,), (7,), (3, 1), (1, 2:4), (3:4,)]
        @test_throws BoundsError x[indices...]
    end
    @test_throws DimensionMismatch x[:] = A'
end

@testset "broadcasting" begin
    x, column, row = NDArray(A), Float32[2, 5], Float32[1 2 4]
    for f in (+, -, *, /, ^, %, max, min, hypot, ==, !=, <, <=, >, >=)
        for other in Any[column, row, 2]
            operand = other isa Real ? other : NDArray(other)
            @test copy(broadcast(f, x, operand)) ≈ broadcast(f, A, other)
            @test copy(broadcast(f, operand, x)) ≈ broadcast(f, other, A)
        end
    end
    for f in (-, abs2, inv, sqrt, exp, log, sin, atan, tanh, asinh, floor, round, rad2deg)
        @test broadcast(f, x ./ 2) ≈ broadcast(f, A ./ 2)
    end
    @test (@. 2 * x^2 + sin(x) / (1 + column) + x) ≈ (@. 2 * A^2 + sin(A) / (1 + column) + A)
    @test ℯ .^ x ≈ exp.(A) && π .* x ≈ π .* A
    @test σ.(x) ≈ 1 ./ (1 .+ exp.(-A)) && relu.(x .- 3) == max.(A .- 3, 0)
    @test softmax.(x, 1) ≈ exp.(A) ./ sum(exp.(A); dims=1) ≈ softmax(x)
    @test softmax.(x) ≈ exp.(A) ./ sum(exp.(A); dims=2)
    @test clamp.(x, 2, 4) == clamp.(A, 2, 4) == clamp(x, 2, 4)
    @test Float64.(x) isa NDArray{Float64}
    @test_throws "cannot be recorded" mx.record(() -> cospi.(x))
    @test x + x == 2x == x * 2 == x + A && 1 - x == 1 .- A && x / 2 == A / 2

    y = alias = mx.zeros(2, 3)
    y .= column
    y .+= x .* 2
    @inplace y -= 1
    @inplace y .*= x
    @test alias == (column .+ 2A .- 1) .* A
    @test (zeros(2, 3) .= x .+ 1) == A .+ 1
    @test mx.add_to!(mx.ones(2, 3), x, 1) == A .+ 2 && mx.rdiv_from!(6, NDArray(A)) ≈ 6 ./ A
    @test_throws DimensionMismatch y .= mx.ones(3)
    @test_throws MXError x .+ mx.ones(3)
    @test NDArray{Int,1}([3, 4]) ./ 2 == [1, 2]
    @test_throws DivideError NDArray([3, 4]) ./ 0.5
end

@testset "integers stay exact" begin
    x = NDArray([1, 2, 6])
    @test (x .>= 2.5) == [0, 0, 1] == (2.5 .< x) && (x .== 2.5) == [0, 0, 0]
    @test (x .& 3) == [1, 2, 2] && (x .| NDArray([2])) == [3, 2, 6]
    @test ((x .> 1) .& (x .< 6)) == [0, 1, 0]
    @test (2^60 + 1) .- x == 2^60 .- [0, 1, 5]
    @test (NDArray(UInt8[1, 200]) .< 300) == [1, 1]
end

@testset "Julia's axes" begin
    square = [3.0 2; 1 4]
    for f in (sort, reverse, cumsum), dims in 1:2
        @test f(NDArray(square); dims) == f(square; dims)
    end
    @test NDArray([1.0, 2]) * NDArray([3.0 4 5]) == [3 4 5; 6 8 10]
    B = Float32.(reshape((1:24) .* 7 .% 11, 2, 3, 4))
    x, y = NDArray(A), NDArray(B)
    for f in (sum, prod, maximum, minimum), dims in (2, (1, 3))
        @test f(y; dims) ≈ f(B; dims)
    end
    @test sum(x) == [21] && mx.mean(x; dims=2) == [2; 5;;]
    @test argmax(x; dims=2) == [3; 3;;] && argmin(x; dims=1) == [1 1 1] && argmax(x) == [6]
    @test permutedims(y, (2, 3, 1)) == permutedims(B, (2, 3, 1)) == permutedims(y, [2, 3, 1])
    @test x' == A' && size(NDArray([1, 2])') == (1, 2)
    @test x * x' == A * A' == mx.dot(NDArray, x, x') == mx.dot(x, x; transpose_a=true)
    @test x * NDArray(Float32[1, 0, 2]) == A * [1, 0, 2]
    @test size(expand_dims(x, 1)) == (1, 2, 3) && size(expand_dims(x, 3)) == (2, 3, 1)
    @test reshape(y, 6, :) == reshape(B, 6, :) == reshape(y, (-1, 4))
    @test size(reshape(y, 0, -1)) == (2, 12) && size(reshape(y, -1, 0; reverse=true)) == (6, 4)
    @test_throws DimensionMismatch reshape(x, 2, 2)
    @test [x; x] == [A; A] && [x x] == [A A] && cat(x, x; dims=3) == cat(A, A; dims=3)
    @test broadcast_axis(mx.ones(1, 2, 1), (1, 3), (4, 5)) == ones(4, 2, 5)
    @test broadcast_to(mx.ones(1, 2), (3, 2)) == ones(3, 2)
end

@testset "operators keep the engine's axes" begin
    x = NDArray(A)
    @test mx.sum(x; axis=0) == [6, 15] && mx.argmax(x; axis=0) == [2, 2]
    @test mx.tile(x; reps=(2, 1)) == [A; A] && mx.tile(x; reps=[2, 1]) == [A A]
    @test mx.concat(x, x; dim=0) == [A A] && mx.exp(NDArray, x) ≈ exp.(A)
    @test mx.SliceChannel(x; num_outputs=2, axis=1) == [A[1:1, :], A[2:2, :]]
    weight, out = NDArray(Float32[1; -1;;]), mx.zeros(1, 3)
    @test mx.FullyConnected(; weight, data=x, num_hidden=1, no_bias=true, out) === out
    @test out == [-3 -3 -3]
    @test mx._arange(NDArray; start=0, stop=3) == [0, 1, 2]
    @test_throws "found none for" mx.FullyConnected(x; bias=mx.zeros(1), num_hidden=1)
    @test_throws r"Activation.*nonsense" mx.Activation(x; act_type=:nonsense)
    @test_throws r"relu: expected .*NDArray" mx.relu(A)
    @test_throws "reps: expected a number" mx.tile(x; reps=Dict())
    @test Docs.hasdoc(mx, :FullyConnected)
end

@testset "Julia arrays in a block, and on the same memory" begin
    x, y = NDArray(A), mx.zeros(2, 3)
    @mx.nd_as_jl ro = x rw = y begin
        y[:] = cumsum(x; dims=2)
    end
    @test y == cumsum(A; dims=2)
    shared = mx.try_get_shared(x)
    shared[1] = 9
    @test mx.is_shared(shared, x) && x[1] == 9
end

@testset "random numbers" begin
    draw() = (mx.seed!(5); copy(mx.rand(100, 100; low=2, high=4)))
    @test draw() == draw() && all(v -> 2 <= v <= 4, draw())
    z = copy(mx.randn(10_000; μ=3, σ=2))
    @test abs(sum(z) / 10_000 - 3) < 0.1 && abs(sum(abs2, z .- 3) / 10_000 - 4) < 0.3
    @test_throws InexactError mx.seed!(2^40)
end

@testset "files" begin
    x = NDArray(A)
    mx.save("one.params", x)
    mx.save("named.params", Dict(:é => x))
    @test mx.load("one.params", NDArray) == [A] && mx.load("named.params", NDArray) == Dict(:é => A)
    @test_throws "absent.params" mx.load("absent.params", NDArray)
end

@testset "autograd" begin
    x = NDArray(A)
    @test mx.getgrad(x) === nothing
    gradient = mx.attach_grad!(x)
    y = mx.record(() -> x .* x .+ mx.pause(() -> 5x))
    @test mx.symbol(y) isa SymbolicNode
    mx.backward!(y, NDArray(A); retain_graph=true)
    @test gradient == 2A .* A
    mx.backward!(y)
    @test mx.getgrad(x) == 2A
    mx.attach_grad!(x, :add)
    for _ in 1:2
        mx.backward!(mx.record(() -> sum(x[2:3]) .+ sum(x[1, :]) .+ sum(reshape(x, 6))))
    end
    @test mx.getgrad(x) == [4 6 6; 2 4 4]
    @test mx.record(mx.is_training) && !mx.record(mx.is_training, false) && !mx.is_recording()
    @test 0 in mx.train_mode(() -> mx.Dropout(mx.ones(99))) && !(0 in mx.Dropout(mx.ones(99)))
    @test_throws ArgumentError mx.attach_grad!(x, :magic)
    @test_throws ArgumentError mx.backward!([y], [24])
end
