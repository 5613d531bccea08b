# Trains, and then scores, until it gets Ctrl-C. As in the REPL, that is an exception.

using Moxie

Base.exit_on_sigint(false)

function until_interrupted(f)
    try
        f()
    catch failure
        println(typeof(failure))
    end
end

ready() = (println("ready"); flush(stdout))

model = FeedForward(mx.SoftmaxOutput(MLP(mx.Variable(:data), [64, 2]); name=:softmax))
batches = ArrayDataProvider(ones(2, 1000), ones(1000); batch_size=1)
announce = mx.every_n_epoch((_, state, _) -> state.curr_epoch == 1 && ready(), 1)
until_interrupted() do
    mx.fit(model, SGD(), batches; n_epoch=10^9, callbacks=[announce], verbosity=0)
end
println(mx.score(model, batches))

# No metric or callback in Julia runs in this one. The last label would lower the accuracy.
many = ArrayDataProvider(ones(Float32, 2, 10^7), [ones(Float32, 10^7 - 1); 0]; batch_size=1)
accuracy = Accuracy()
mx.score(model, batches, accuracy)
until_interrupted(() -> (ready(); mx.score(model, many, accuracy)))
println(get(accuracy))
