using SparseArrays

@testset "matrices stay sparse" begin
    matrix = sparse([1, 3], [2, 2], Float32[5, 7], 4, 2)
    x = NDArray(matrix)
    @test issparse(x) && mx.storage_type(deepcopy(x)) == :csr
    @test Array(x) == matrix
    @test sparse(x .* 2) == 2matrix
    @test sparse(NDArray(spzeros(3, 2))) == zeros(3, 2)
    @test sparse(NDArray(Float32[0 1; 2 0])) == [0 1; 2 0]
    @test endswith(repr(MIME"text/plain"(), x), "stored as csr")
end

@testset "a model learns from a wide matrix" begin
    width, classes = 1_000_000, Float32[isodd(i) for i in 1:21]
    examples = sparse(Int.(1 .+ (width - 1) .* classes), 1:21, 1.0, width, 21)
    weight = mx.Variable(:weight; attrs=Dict(:__shape__ => "($width, 2)"))
    model = FeedForward(mx.SoftmaxOutput(mx.dot(weight, mx.Variable(:data)); name=:softmax))
    batches = ArrayDataProvider(examples, classes; batch_size=4)
    @test all(batch -> issparse(only(batch.data)), batches)
    mx.fit(model, ADAM(η=0.1), batches; n_epoch=3, verbosity=0)
    @test round.(predict(model, batches)[2, :]) == classes
end

@testset "the profiler names operators" begin
    @test occursin("relu", mx.profile(() -> mx.relu(mx.ones(2)), "trace.json"))
    @test occursin("relu", read("trace.json", String))
end
