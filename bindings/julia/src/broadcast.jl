# Dotted expressions run one operator at a time, each as soon as Julia builds it.

"`σ` is [`sigmoid`](@ref)."
const σ = sigmoid

struct TensorStyle <: BroadcastStyle end

Base.broadcastable(x::Tensor) = x
Broadcast.BroadcastStyle(::Type{<:Tensor}) = TensorStyle()
Broadcast.BroadcastStyle(style::TensorStyle, ::Broadcast.AbstractArrayStyle) = style
Broadcast.BroadcastStyle(style::TensorStyle, ::Broadcast.Style{Tuple}) = style

function Broadcast.broadcasted(::TensorStyle, @nospecialize(f), @nospecialize(arguments...))
    return elementwise(f, Any[x isa Ref ? x[] : materialize(x) for x in items_of(arguments)])
end

# For two tensors, two symbols of one shape, a tensor and a number, and a number and a tensor.
const BINARY = IdDict{Any,NTuple{4,Operator}}(
    (+) => (broadcast_add, _plus, _plus_scalar, _plus_scalar),
    (-) => (broadcast_sub, _minus, _minus_scalar, _rminus_scalar),
    (*) => (broadcast_mul, _mul, _mul_scalar, _mul_scalar),
    (/) => (broadcast_div, _div, _div_scalar, _rdiv_scalar),
    (^) => (broadcast_power, _power, _power_scalar, _rpower_scalar),
    (%) => (broadcast_mod, _mod, _mod_scalar, _rmod_scalar),
    mod => (broadcast_mod, _mod, _mod_scalar, _rmod_scalar),
    max => (broadcast_maximum, _maximum, _maximum_scalar, _maximum_scalar),
    min => (broadcast_minimum, _minimum, _minimum_scalar, _minimum_scalar),
    hypot => (broadcast_hypot, _hypot, _hypot_scalar, _hypot_scalar),
    (==) => (broadcast_equal, _equal, _equal_scalar, _equal_scalar),
    (!=) => (broadcast_not_equal, _not_equal, _not_equal_scalar, _not_equal_scalar),
    (>) => (broadcast_greater, _greater, _greater_scalar, _lesser_scalar),
    (<) => (broadcast_lesser, _lesser, _lesser_scalar, _greater_scalar),
    (>=) => (broadcast_greater_equal, _greater_equal, _greater_equal_scalar, _lesser_equal_scalar),
    (<=) => (broadcast_lesser_equal, _lesser_equal, _lesser_equal_scalar, _greater_equal_scalar),
    (&) => (broadcast_logical_and, _logical_and, _logical_and_scalar, _logical_and_scalar),
    (|) => (broadcast_logical_or, _logical_or, _logical_or_scalar, _logical_or_scalar),
)

# Functions that one call on the whole tensor stands for.
const WHOLE = IdDict{Any,Any}(
    (-) => negative, (+) => Base.identity, Base.identity => Base.identity, (!) => logical_not,
    abs2 => square, inv => reciprocal, asin => arcsin, acos => arccos, atan => arctan,
    asinh => arcsinh, acosh => arccosh, atanh => arctanh, deg2rad => radians, rad2deg => degrees,
    (f => f for f in (abs, cbrt, ceil, cos, cosh, exp, expm1, floor, log, log10, log1p, log2, sign,
        sin, sinh, sqrt, tan, tanh, trunc))...,
    (T => (x -> Cast(x; dtype=T)) for T in ELTYPES)...,
)

# Symbols of one shape let shapes be inferred backward, from a result to a label or a state. But a
# layer must compute the same whether it gets arrays or symbols.
const SYMBOLS_BROADCAST = ScopedValue(false)

function elementwise(@nospecialize(f), arguments::Vector{Any})
    count = length(arguments)
    x = arguments[1]
    if f === Base.literal_pow
        return binary(^, arguments[2], only(typeof(arguments[3]).parameters))
    elseif haskey(BINARY, f) && (count == 2 || count > 2 && f in (+, *, max, min))
        for y in arguments[2:end]
            x = binary(f, x, y)
        end
        return x
    elseif haskey(WHOLE, f) && count == 1
        return WHOLE[f](x)
    elseif f in (softmax, log_softmax) && count == 1
        return f(x; axis=0)
    elseif f isa Operator || f in (softmax, log_softmax) ||
           f in (clamp, clip) && all(bound -> bound isa Real, arguments[2:end])
        return f(arguments...)
    end
    return on_host_elementwise(f, arguments)
end

function on_host_elementwise(@nospecialize(f), arguments::Vector{Any})
    if is_recording() || any(x -> x isa SymbolicNode, arguments)
        throw(ArgumentError("$f is not an operator, so it cannot be recorded or take a symbol"))
    end
    ctx = context(arguments[findfirst(x -> x isa NDArray, arguments)])
    return NDArray(collect(broadcast(f, map(on_host, arguments)...)); ctx)
end

like(@nospecialize(x), @nospecialize(other)) =
    x isa AbstractArray && other isa NDArray ? NDArray(eltype(other), x; ctx=context(other)) : x

"The engine's `&` and `|` are not bitwise, and it would compare with a number that it has cut."
function differs_on_integers(@nospecialize(f), @nospecialize(x), @nospecialize(y))
    x isa NDArray{<:Integer} || return false
    f in (&, |) && return eltype(x) !== Bool
    return f in (==, !=, <, <=, >, >=) && y isa Real && !isinteger(y)
end

"An operator's attribute is a Float64, so an integer that this would round goes as an array."
unrounded(@nospecialize(x), @nospecialize(other)) =
    x isa Integer && other isa NDArray{Int64} && Float64(x) != x ? [x] : x

function binary(@nospecialize(f), @nospecialize(x), @nospecialize(y))
    x isa Tensor || y isa Tensor || return broadcast(f, x, y)
    # The engine cuts a number to the array's type, and divides an integer by 0 without complaint.
    x isa NDArray{<:Integer} && y isa Real && f in (/, %, mod) && abs(y) < 1 && throw(DivideError())
    if differs_on_integers(f, x, y) || differs_on_integers(f, y, x)
        array = x isa NDArray ? x : y
        return like(collect(broadcast(f, on_host(x), on_host(y))), array)
    end
    x, y = unrounded(x, y), unrounded(y, x)
    broadcasting, one_shape, tensor_first, number_first = BINARY[f]
    y isa Real && return apply(tensor_first, Any[x], Pair{Symbol,Any}[:scalar => +y])
    x isa Real && return apply(number_first, Any[y], Pair{Symbol,Any}[:scalar => +x])
    op = x isa SymbolicNode && !SYMBOLS_BROADCAST[] ? one_shape : broadcasting
    return apply(op, Any[like(x, y), like(y, x)], Options())
end

"Write a number or an array to all of `x`, repeating it as a dotted assignment does."
function assign!(@nospecialize(x::NDArray), @nospecialize(source))
    value = like(materialize(source), x)
    value isa Real && return fill!(x, value)
    Broadcast.check_broadcast_shape(axes(x), axes(value))
    size(value) == size(x) && return copy!(x, value)
    return copy!(x, broadcast_to(with_rank(value, ndims(x)), size(x)))
end

Broadcast.materialize!(x::NDArray, source::Tensor) = assign!(x, source)
Broadcast.materialize!(x::NDArray, source::Broadcasted{<:Any}) = assign!(x, source)
Broadcast.materialize!(array::AbstractArray, source::NDArray) = array .= Array(source)

for f in (:+, :-, :%),
    (A, B) in ((Tensor, Tensor), (NDArray, AbstractArray), (AbstractArray, NDArray))

    @eval Base.$f(x::$A, y::$B) = binary($f, x, y)
end
for f in (:+, :-, :*, :/, :%), (A, B) in ((Tensor, Real), (Real, Tensor))
    @eval Base.$f(x::$A, y::$B) = binary($f, x, y)
end
Base.:+(x::Tensor) = x
Base.:-(x::Tensor) = negative(x)
Base.:*(x::Tensor, y::Tensor) = dot(x, y)
Base.:*(x::NDArray{<:Any,1}, y::NDArray{<:Any,2}) = dot(size(y, 1) == 1 ? with_rank(x, 2) : x, y)
Base.:^(x::SymbolicNode, y::Union{SymbolicNode,Real}) = binary(^, x, y)
Base.:^(x::Real, y::SymbolicNode) = binary(^, x, y)
Base.:^(::Irrational{:ℯ}, y::SymbolicNode) = exp(y)

for (name, f) in (:add_to! => +, :sub_from! => -, :mul_to! => *, :div_from! => /, :mod_from! => %)
    doc = "`mx.$name(x, y...)` is `x .$f= y` for each `y`."
    @eval @doc $doc $name(x::NDArray, ys...) = foldl((x, y) -> x .= $f.(x, y), ys; init=x)
end

"`mx.rdiv_from!(x, y)` is `y .= x ./ y`."
rdiv_from!(x, y::NDArray) = y .= x ./ y

"`mx.rmod_from!(x, y)` is `y .= x .% y`."
rmod_from!(x, y::NDArray) = y .= x .% y

"`@inplace x += y` changes `x` itself, as `x .+= y` does. Likewise `-=`, `*=`, `/=` and `%=`."
macro inplace(update)
    head = update isa Expr ? lstrip(String(update.head), '.') : ""
    head in ("+=", "-=", "*=", "/=", "%=") && return esc(Expr(Symbol('.', head), update.args...))
    throw(ArgumentError("@inplace: expected an update such as x += y, found $update"))
end
