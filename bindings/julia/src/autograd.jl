@documented_enum(
    "What a backward pass does with a gradient: `GRAD_NOP`, `GRAD_WRITE` or `GRAD_ADD`. " *
    "`GRAD_INPLACE` writes too.",
    GRAD_REQ, GRAD_NOP = 0, GRAD_WRITE = 1, GRAD_INPLACE = 2, GRAD_ADD = 3)

const REQUESTS = (nop=GRAD_NOP, write=GRAD_WRITE, inplace=GRAD_WRITE, add=GRAD_ADD)

request_code(request::GRAD_REQ) = UInt32(request == GRAD_INPLACE ? GRAD_WRITE : request)

function request_code(request::Symbol)
    haskey(REQUESTS, request) && return request_code(REQUESTS[request])
    throw(ArgumentError("expected a grad_req among $(keys(REQUESTS)), found :$request"))
end

as_list(x) = x isa Union{AbstractVector,Tuple} ? x : [x]

function require_one_each(what::String, items, owners)
    length(items) == length(owners) && return items
    throw(ArgumentError("expected $(length(owners)) $what, found $(length(items))"))
end

"""
    mx.attach_grad!(x, grad_req=:write)

Give `x` an array for its gradient, which is returned. `:add` sums the gradients of several passes.
"""
function attach_grad!(x::NDArray, grad_req=:write)
    gradient = zeros(x)
    mark_variables!(x, gradient, grad_req)
    return gradient
end

"`mx.mark_variables!(xs, gradients, grad_req=:write)` attaches your own arrays for gradients."
function mark_variables!(variables, gradients, grad_req=:write)
    xs = as_list(variables)
    targets = require_one_each("gradients", as_list(gradients), xs)
    requests = grad_req isa AbstractVector ? grad_req : Base.fill(grad_req, length(xs))
    codes = UInt32[request_code(each) for each in require_one_each("requests", requests, xs)]
    @native MXAutogradMarkVariables(UInt32(length(xs)), Handles(xs), codes, Handles(targets))
end

"The gradient that is attached to an array, or `nothing`."
function getgrad(x::NDArray)
    handle = @output Handle MXNDArrayGetGrad(x.resource)
    return handle == C_NULL ? nothing : own_array(handle)
end

"""
    mx.backward!(y, y_gradient=nothing; retain_graph=false, train_mode=true)

Compute the gradients of a recorded array, or a vector of them, into the attached arrays. Without
`y_gradient`, they are those of the sum of `y`.
"""
function backward!(heads, gradients=nothing; retain_graph::Bool=false, train_mode::Bool=true)
    ys = as_list(heads)
    given = gradients === nothing ? Base.fill(nothing, length(ys)) : as_list(gradients)
    require_one_each("gradients", given, ys)
    @native MXAutogradBackwardEx(UInt32(length(ys)), Handles(ys), Handles(given), UInt32(0),
        nothing, Cint(retain_graph), Cint(0), Cint(train_mode), nothing, nothing)
end

"The recorded operators that led to an array, as a `SymbolicNode`."
symbol(x::NDArray) = own_symbol(@output Handle MXAutogradGetSymbol(x.resource))
