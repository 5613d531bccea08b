# Learns to predict the next character of a text, with an LSTM that is unrolled by hand, a provider
# and a metric of its own.

using Moxie

if length(ARGS) != 2
    println(stderr, "Usage: julia char_lstm.jl TEXT_FILE EPOCHS")
    exit(2)
end

const STEPS, BATCH, HIDDEN = 8, 16, 32

function unrolled_lstm(alphabet_size)
    shared(name) = (; weight=Variable("$(name)_weight"), bias=Variable("$(name)_bias"))
    to_gates, to_scores = shared(:gates), shared(:scores)
    hidden, cell = Variable(:first_hidden), Variable(:first_cell)
    outputs = SymbolicNode[]
    for t in 1:STEPS
        joined = mx.Concat(mx.one_hot(Variable("char_$t"); depth=alphabet_size), hidden)
        gates = mx.FullyConnected(joined; num_hidden=4HIDDEN, to_gates...)
        input, forget, output, fresh = mx.SliceChannel(gates; num_outputs=4)
        cell = σ.(forget) .* cell .+ σ.(input) .* tanh.(fresh)
        hidden = σ.(output) .* tanh.(cell)
        scores = mx.FullyConnected(hidden; num_hidden=alphabet_size, to_scores...)
        push!(outputs, mx.SoftmaxOutput(scores, Variable("next_$t")))
    end
    return mx.Group(outputs...)
end

"Windows of a text, whose characters are numbered from 0."
struct TextProvider <: AbstractDataProvider
    codes::Vector{Float32}
end

mx.get_batch_size(::TextProvider) = BATCH
mx.provide_label(::TextProvider) = [(Symbol(:next_, t), (BATCH,)) for t in 1:STEPS]
mx.provide_data(::TextProvider) = [
    [(Symbol(:char_, t), (BATCH,)) for t in 1:STEPS]
    [(name, (HIDDEN, BATCH)) for name in (:first_hidden, :first_cell)]
]

function mx.eachbatch((; codes)::TextProvider)
    span = STEPS * BATCH
    return Iterators.map(0:span:(length(codes) - span - 1)) do start
        columns = NDArray[NDArray(codes[range(start + t; step=STEPS, length=BATCH)])
                          for t in 1:(STEPS + 1)]
        state = mx.zeros(HIDDEN, BATCH)
        DataBatch(NDArray[columns[1:STEPS]..., state, state], columns[2:end], BATCH)
    end
end

@kwdef mutable struct Perplexity <: AbstractEvalMetric
    surprise::Float64 = 0
    count::Int = 0
end

mx.reset!(metric::Perplexity) = (metric.surprise = metric.count = 0)
mx.get(metric::Perplexity) = [(:perplexity, exp(metric.surprise / metric.count))]

function mx.update!(metric::Perplexity, labels::Vector{NDArray}, outputs::Vector{NDArray})
    for (label, output) in zip(labels, outputs)
        metric.surprise -= sum(log.(mx.pick(output, label)))[1]
        metric.count += length(label)
    end
end

text = collect(read(ARGS[1], String))
alphabet = unique(text)
metric = Perplexity()
mx.seed!(1)
mx.fit(FeedForward(unrolled_lstm(length(alphabet))), ADAM(η=0.02),
    TextProvider(indexin(text, alphabet) .- 1);
    n_epoch=parse(Int, ARGS[2]), initializer=XavierInitializer(), eval_metric=metric)
println("perplexity ", get(metric)[1][2])
