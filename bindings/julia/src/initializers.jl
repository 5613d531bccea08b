"""
What gives parameters their first values. For your own, define [`_init_weight`](@ref), or
[`init`](@ref) to fill every parameter yourself.
"""
abstract type AbstractInitializer end

"""
    mx.Initializer(name; options...)

Any of the engine's initializers, such as `:orthogonal`, `:msraprelu` or `:xavier`.
"""
struct Initializer <: AbstractInitializer
    name::Symbol
    options::Options

    Initializer(name::Name; options...) = new(Symbol(name), options_of(options))
end

"`UniformInitializer(scale=0.07)` draws weights from `-scale` to `scale`."
@kwdef struct UniformInitializer <: AbstractInitializer
    scale::Float64 = 0.07
end

"`NormalInitializer(μ, σ)`, or `NormalInitializer(; mu=0, sigma=0.01)`, draws normal weights."
struct NormalInitializer <: AbstractInitializer
    μ::Float64
    σ::Float64
end
NormalInitializer(; mu=0, sigma=0.01) = NormalInitializer(mu, sigma)

@documented_enum("The distributions of `XavierInitializer`: `xv_uniform` and `xv_normal`.",
    XavierDistribution, xv_uniform = 0, xv_normal = 1)
@documented_enum("The fans of `XavierInitializer`: `xv_avg`, `xv_in` and `xv_out`.",
    XavierRegularization, xv_avg = 0, xv_in = 1, xv_out = 2)

"""
    XavierInitializer(; distribution=xv_uniform, regularization=xv_avg, magnitude=3.0)

Draws weights of scale `sqrt(magnitude / fan)`. The fan out is the size of a weight's first
dimension, and the fan in is the product of the others. `mx.Initializer(:xavier)` takes those of the
layer.
"""
@kwdef struct XavierInitializer <: AbstractInitializer
    distribution::XavierDistribution = xv_uniform
    regularization::XavierRegularization = xv_avg
    magnitude::Float64 = 3.0
end

"`mx._init_weight(initializer, name, array)` fills a parameter whose name ends in `weight`."
function _init_weight(initializer::Initializer, name::Symbol, @nospecialize(array::NDArray))
    return fill_as!(initializer, :weight, array)
end
_init_weight((; scale)::UniformInitializer, name::Symbol, array::NDArray) =
    _init_weight(Initializer(:uniform; scale), name, array)
_init_weight((; μ, σ)::NormalInitializer, name::Symbol, array::NDArray) =
    _init_weight(Initializer(:normal; mu=μ, sigma=σ), name, array)

function _init_weight(xavier::XavierInitializer, name::Symbol, @nospecialize(array::NDArray))
    rnd_type = xavier.distribution == xv_uniform ? :uniform : :gaussian
    factor_type = chopprefix(string(xavier.regularization), "xv_")
    native = Initializer(:xavier; rnd_type, factor_type, xavier.magnitude)
    return _init_weight(native, name, reshape(array, :, size(array, 1)))
end

"Fill the array as the engine's initializer fills a parameter of this name."
function fill_as!(initializer::Initializer, name::Symbol, @nospecialize(array::NDArray))
    @native MoxieInitializerApply(native_initializer(initializer), name, array.resource)
    return array
end

for part in (:bias, :gamma, :beta, :default)
    f = Symbol(:_init_, part)
    which = part === :default ? "any other parameter" : "a parameter whose name ends in `$part`"
    doc = "`mx.$f(initializer, name, array)` fills $which."
    @eval @doc $doc $f(::AbstractInitializer, name::Symbol, array::NDArray) =
        fill_as!(Initializer(:zeros), name, array)
end

"""
    mx.init(initializer, name, array)

Fill a parameter as its name asks: a `weight` at random, a `bias`, `beta` or `moving_mean` with 0,
and a `gamma` or `moving_var` with 1. `upsampling*` interpolates, and `stn_loc*` transforms nothing.
"""
function init(@nospecialize(initializer::AbstractInitializer), name::Symbol,
        @nospecialize(array::NDArray))
    text = String(name)
    startswith(text, "upsampling") && return fill_as!(Initializer(:bilinear), :weight, array)
    if startswith(text, "stn_loc")
        endswith(text, "weight") && return fill!(array, 0)
        endswith(text, "bias") && return copy!(array, [1, 0, 0, 0, 1, 0])
    end
    for (suffix, f) in ("weight" => _init_weight, "bias" => _init_bias, "gamma" => _init_gamma,
        "beta" => _init_beta, "" => _init_default)
        endswith(text, suffix) && return f(initializer, name, array)
    end
end

function native_initializer((; name, options)::Initializer)
    handle = @output Handle MoxieInitializerCreate(name, option_lists(options)...)
    return Resource(handle, :MoxieInitializerFree)
end

# A layer calls its initializer when it first sees data, so only the library knows how long to keep
# one. Finalizers may release it, and those can take only a spin lock.
const lent_callbacks = Base.Lockable(IdSet{Callback}(), Threads.SpinLock())

function forget_callback(data::Handle)
    @lock lent_callbacks delete!(lent_callbacks[], unsafe_pointer_to_objref(data))
    return nothing
end

"One of the library's initializers, which calls `fill(name, array)`."
function native_initializer(@nospecialize(fill::Function))
    callback = Callback((name, lent) -> fill(Symbol(copied(name)), own_array(shallow_copy(lent))))
    @lock lent_callbacks push!(lent_callbacks[], callback)
    handle = @output Handle MoxieInitializerCreateCustom(@callback(Cstring, Handle), callback,
        @cfunction(forget_callback, Cvoid, (Handle,)))
    return Resource(handle, :MoxieInitializerFree)
end
