"""
    mx.save(path, x)

Write a `SymbolicNode`, an `NDArray`, or a vector or `Dict` of `NDArray`s, in MXNet's formats.
"""
save(path::AbstractString, net::SymbolicNode) = @native MXSymbolSaveToFile(net, String(path))
save(path::AbstractString, x::NDArray) = save(path, [x])
save(path::AbstractString, arrays::AbstractVector) = save_arrays(path, arrays, nothing)
save(path::AbstractString, named::AbstractDict) = save_arrays(path, values(named), names_of(named))

save_arrays(path, arrays, names) =
    @native MXNDArraySave(String(path), UInt32(length(arrays)), Handles(arrays), names)

"""
    mx.load(path, SymbolicNode)
    mx.load(path, NDArray)

Read a symbol, or arrays: a `Dict` with `Symbol` keys if they have names, and otherwise a vector.
"""
load(path::AbstractString, ::Type{SymbolicNode}) =
    own_symbol(@output Handle MXSymbolCreateFromFile(String(path)))

function load(path::AbstractString, ::Type{<:NDArray})
    count, name_count = Ref{UInt32}(), Ref{UInt32}()
    handles, texts = Ref{Ptr{Handle}}(), Ref{Ptr{Cstring}}()
    found, names = @native(MXNDArrayLoad(String(path), count, handles, name_count, texts),
        (copied(handles[], count[]), copied(texts[], name_count[])))
    arrays = own_arrays(found)
    return isempty(names) ? arrays : Parameters(zip(Symbol.(names), arrays))
end

parameters_path(prefix::AbstractString, epoch::Integer) = @sprintf("%s-%04d.params", prefix, epoch)

"""
    mx.save_checkpoint(arch, arg_params, aux_params, prefix, epoch)
    mx.save_checkpoint(model, prefix, epoch)

Write `PREFIX-symbol.json` and `PREFIX-EPOCH.params`, with the epoch in four digits.
"""
function save_checkpoint(arch::SymbolicNode, args, aux, prefix::AbstractString, epoch::Integer)
    save("$prefix-symbol.json", arch)
    named = prefixed(args, aux)
    return save_arrays(parameters_path(prefix, epoch), last.(named), names_of(named))
end
save_checkpoint(model::FeedForward, prefix::AbstractString, epoch::Integer) =
    save_checkpoint(model.arch, model.arg_params, model.aux_params, prefix, epoch)

"""
    mx.load_checkpoint(prefix, epoch)
    mx.load_checkpoint(prefix, epoch, FeedForward; context)
    mx.load_checkpoint(model, prefix, epoch; overwrite=true, allow_different_arch=false)

Read a checkpoint: as `(arch, arg_params, aux_params)`, as a new model, or into a model.
"""
function load_checkpoint(prefix::AbstractString, epoch::Integer)
    arch = load("$prefix-symbol.json", SymbolicNode)
    path = parameters_path(prefix, epoch)
    named = load(path, NDArray)
    named isa Dict || isempty(named) || throw(ArgumentError("$path: expected names, found none"))
    return (arch, unprefixed(named)...)
end

model_of(arch, args, aux; context=nothing, precision=:float32) =
    FeedForward(arch, FeedForward(arch; context).ctx, args, aux, Symbol(precision))

load_checkpoint(prefix::AbstractString, epoch::Integer, ::Type{FeedForward}; options...) =
    model_of(load_checkpoint(prefix, epoch)...; options...)

function load_checkpoint(model::FeedForward, prefix::AbstractString, epoch::Integer;
        overwrite::Bool=true, allow_different_arch::Bool=false)
    overwrite || isempty(model.arg_params) || return model
    arch, args, aux = load_checkpoint(prefix, epoch)
    allow_different_arch || to_json(arch) == to_json(model.arch) ||
        throw(ArgumentError("$prefix-symbol.json: expected the model's network, found another"))
    model.arg_params, model.aux_params = args, aux
    return model
end

"""
    mx.load_onnx(path)
    mx.load_onnx(path, FeedForward; context, precision)

Read an ONNX file: as `(arch, arg_params, aux_params)`, or as a model.
"""
function load_onnx(path::AbstractString)
    arch, count = Ref{Handle}(), Ref{Int64}()
    names, handles = Ref{Ptr{Cstring}}(), Ref{Ptr{Handle}}()
    keys, arrays = @native(MoxieOnnxImport(String(path), arch, count, names, handles),
        (copied(names[], count[]), copied(handles[], count[])))
    return (own_symbol(arch[]), unprefixed(zip(keys, own_arrays(arrays)))...)
end

load_onnx(path::AbstractString, ::Type{FeedForward}; options...) =
    model_of(load_onnx(path)...; options...)

"""
    mx.save_onnx(path, arch, arg_params, aux_params; name=size...)
    mx.save_onnx(path, model; name=size...)

Write an ONNX file. Give the sizes of the inputs that do not declare them; a `-1` stays open.
"""
function save_onnx(path::AbstractString, arch::SymbolicNode, args, aux; sizes...)
    arrays = array_lists(prefixed(args, aux))
    return with_shapes(sizes) do shapes
        @native MoxieOnnxExport(String(path), arch, arrays..., shapes..., nothing)
    end
end
save_onnx(path::AbstractString, model::FeedForward; sizes...) =
    save_onnx(path, model.arch, model.arg_params, model.aux_params; sizes...)
