"""
A schedule of learning rates. For your own, define `get(schedule)`, which is the rate now, and
[`update!`](@ref), which moves on.
"""
abstract type AbstractLearningRateScheduler end

"""
    update!(metric, labels, outputs)
    update!(schedule)
    update!(optimizer, index, weight, gradient, state)

Add a batch to a metric, move a schedule on, or take an optimizer's step on one weight.
"""
function update! end

"Schedules for an optimizer's `η_sched`. `fit` moves them on after each epoch or batch."
module LearningRate

import ..mx: AbstractLearningRateScheduler, get, update!

public Fixed, Exp, Inv

"`Fixed(η)` is always `η`."
mutable struct Fixed <: AbstractLearningRateScheduler
    η::Float64
end

"`Exp(η₀; γ=0.9)` is `η₀ γ^t` after `t` updates."
mutable struct Exp <: AbstractLearningRateScheduler
    η₀::Float64
    γ::Float64
    t::Int
end
Exp(η₀; γ=0.9, t=0) = Exp(η₀, γ, t)

"`Inv(η₀; γ=0.9, p=0.5)` is `η₀ / (1 + γ t)^p` after `t` updates."
mutable struct Inv <: AbstractLearningRateScheduler
    η₀::Float64
    γ::Float64
    p::Float64
    t::Int
end
Inv(η₀; γ=0.9, p=0.5, t=0) = Inv(η₀, γ, p, t)

get((; η)::Fixed) = η
get((; η₀, γ, t)::Exp) = η₀ * γ^t
get((; η₀, γ, p, t)::Inv) = η₀ / (1 + γ * t)^p
update!(schedule::Fixed) = schedule
update!(schedule::Union{Exp,Inv}) = (schedule.t += 1; schedule)

end

"What `SGD` takes as `μ_sched`, in place of `μ`."
module Momentum

import ..mx: get

public Fixed, Null

"`Fixed(μ)` is always `μ`."
struct Fixed
    μ::Float64
end

"`Null()` is no momentum."
Null() = Fixed(0)

get((; μ)::Fixed) = μ

end

attribute_text(momentum::Momentum.Fixed) = attribute_text(get(momentum))

"""
A rule for updating weights. All take these keywords: the rate `η`, or a schedule `η_sched` from
[`LearningRate`](@ref); the weight decay `λ`, which applies to every parameter; `scale`, which
multiplies gradients, and which `fit` takes as 1 / batch size if it is 0; and `clip`, the greatest
magnitude of a gradient's element, if it is not 0.
"""
abstract type AbstractOptimizer end

abstract type NativeOptimizer <: AbstractOptimizer end

"Define an optimizer. Each of its own fields is `name => (the library's option, default)`."
function define_optimizer(type::Symbol, kind::Symbol, title::String; η, λ=1e-5, own...)
    defaults = ["η=$η"; ["$field=$default" for (field, (_, default)) in own]; "λ=$λ"]
    doc = "    $type(; $(join(defaults, ", ")))\n\n$title. See [`AbstractOptimizer`](@ref)."
    options = [Expr(:kw, option, :(optimizer.$field))
               for (field, (option, _)) in own if option !== nothing]
    @eval begin
        @doc $doc @kwdef mutable struct $type <: NativeOptimizer
            η::Float64 = $η
            $((:($field::$(default isa Real ? Float64 : Momentum.Fixed) = $default)
               for (field, (_, default)) in own)...)
            λ::Float64 = $λ
            clip::Float64 = 0
            scale::Float64 = 0
            η_sched::AbstractLearningRateScheduler = LearningRate.Fixed(η)
        end
        rule_of(optimizer::$type) = $(QuoteNode(kind)), options_of((; $(options...)))
    end
end

define_optimizer(:SGD, :sgd, "Gradient descent with momentum `μ`";
    η=0.01, λ=1e-4, μ=(nothing, 0), μ_sched=(:momentum, :(Momentum.Fixed(μ))))
define_optimizer(:ADAM, :adam, "Adam";
    η=0.001, β1=(:beta1, 0.9), β2=(:beta2, 0.999), ϵ=(:epsilon, 1e-8))
define_optimizer(:AdaGrad, :adagrad, "AdaGrad"; η=0.1, ϵ=(:eps, 1e-6))
define_optimizer(:AdaDelta, :adadelta, "AdaDelta"; η=1, ρ=(:rho, 0.95), ϵ=(:epsilon, 1e-6))
define_optimizer(:AdaMax, :adamax, "Adam with the maximum norm, which does not need `ϵ`";
    η=0.002, β1=(:beta1, 0.9), β2=(:beta2, 0.999), ϵ=(nothing, 1e-8))
define_optimizer(:Nadam, :nadam, "Adam with Nesterov's momentum";
    η=0.001, β1=(:beta1, 0.99), β2=(:beta2, 0.999), ϵ=(:epsilon, 1e-8))
define_optimizer(:RMSProp, :rmsprop, "RMSProp"; η=0.001, ρ=(:gamma1, 0.9), ϵ=(:epsilon, 1e-8))

"""
    mx.Optimizer(name; η=0.001, λ=0, options...)

Any of the engine's optimizers, such as `:adamw` or `:lamb`, with the engine's names for its own
options. See [`AbstractOptimizer`](@ref).
"""
mutable struct Optimizer <: NativeOptimizer
    const name::Symbol
    const options::Options
    λ::Float64
    clip::Float64
    scale::Float64
    η_sched::AbstractLearningRateScheduler

    function Optimizer(name::Name;
            η=0.001, λ=0, clip=0, scale=0, η_sched=LearningRate.Fixed(η), options...)
        return new(Symbol(name), options_of(options), λ, clip, scale, η_sched)
    end
end

rule_of(optimizer::Optimizer) = optimizer.name, copy(optimizer.options)

rule_of(optimizer::AbstractOptimizer) = throw(ArgumentError(
    "expected one of the engine's optimizers, found a $(typeof(optimizer)); try getupdater"))

function native_optimizer(@nospecialize(optimizer::AbstractOptimizer))
    name, options = rule_of(optimizer)
    push!(options, :learning_rate => get(optimizer.η_sched), :wd => optimizer.λ)
    optimizer.scale == 0 || push!(options, :rescale_grad => optimizer.scale)
    optimizer.clip == 0 || push!(options, :clip_gradient => optimizer.clip)
    handle = @output Handle MoxieOptimizerCreate(name, option_lists(options)...)
    return Resource(handle, :MoxieOptimizerFree)
end

follow_schedule(native::Resource, @nospecialize(optimizer::AbstractOptimizer)) =
    @native MoxieOptimizerSetLearningRate(native, Float64(get(optimizer.η_sched))::Float64)

"`mx.create_state(optimizer, index, weight)` is what [`update!`](@ref) keeps for one weight."
function create_state(optimizer::NativeOptimizer, index, weight::NDArray)
    native = native_optimizer(optimizer)
    return native, Resource(@output(Handle, MoxieUpdaterCreate(native)), :MoxieUpdaterFree)
end

function update!(optimizer::NativeOptimizer, index, weight::NDArray, gradient::NDArray, state)
    native, updater = state
    follow_schedule(native, optimizer)
    @native MoxieUpdaterUpdate(updater, 0, writable(weight).resource, gradient.resource, 1)
    return weight
end

"""
    getupdater(optimizer)

A function of `(index, gradient, weight)` that changes the weight, and keeps a state for each index.
An optimizer of your own needs methods of [`create_state`](@ref) and [`update!`](@ref).
"""
function getupdater(optimizer::AbstractOptimizer)
    states = Base.Lockable(Dict{Any,Any}())
    return function (index, gradient, weight)
        state = @lock states get!(() -> create_state(optimizer, index, weight), states[], index)
        return update!(optimizer, index, weight, gradient, state)
    end
end

"`normgrad!(optimizer, weight, gradient)` applies `scale`, `clip` and `λ` to the gradient."
function normgrad!((; scale, clip, λ)::AbstractOptimizer, weight::NDArray, gradient::NDArray)
    scale == 0 || (gradient .*= scale)
    clip == 0 || clamp!(gradient, -clip, clip)
    return gradient .+= λ .* weight
end
