@testset "memory is freed without a manual collection" begin
    start = mx.live_bytes()
    @test maximum(_ -> (mx.zeros(250_000); mx.live_bytes()), 1:1000) - start < 300e6
end

@testset "tasks keep their own modes, errors and results" begin
    function work(i)
        x, name = mx.fill(Float32(i), 3), "name$i"
        gradient = mx.attach_grad!(x)
        return all(1:30) do turn
            y = mx.record(iseven(i)) do
                square = x .* x
                yield()
                square .* x .* (mx.is_training() == iseven(i))
            end
            mx.backward!(y)
            x .= i # which would be refused if another task's recording reached this one
            turn == 15 && GC.gc(false)
            gradient == fill(3i^2, 3) &&
                mx.list_arguments(mx.Variable(name) + 1) == [Symbol(name)] &&
                occursin(name, thrown(() -> mx.Activation(x; act_type=name)).msg)
        end
    end
    @test all(fetch, [Threads.@spawn work(i) for i in 1:8])
end

@testset "fits run at once, stay on their threads, and let others collect" begin
    points, classes = sides(64)
    function train()
        threads = Set{Int}()
        pause = mx.every_n_batch(_ -> (yield(); push!(threads, Threads.threadid())), 1)
        batches = ArrayDataProvider(points, classes; batch_size=8)
        model = quiet_fit(FeedForward(classifier()), batches;
            initializer=Sevens(), callbacks=[pause])
        return length(threads), model
    end
    _, alone = train()
    tasks = [Threads.@spawn train() for _ in 1:4]
    GC.gc(false)
    for (thread_count, model) in fetch.(tasks)
        @test thread_count == 1 && model.arg_params == alone.arg_params
    end
    @test allequal(fetch.([Threads.@spawn predict(alone, points) for _ in 1:4]))
end
