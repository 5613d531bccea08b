"Define an enumeration, and give it and each of its values the same docstring."
macro documented_enum(doc, name, values...)
    docs = [:(@doc $doc $each) for each in (name, (value.args[1] for value in values)...)]
    return esc(Expr(:toplevel, :(@enum $name $(values...)), docs...))
end

@documented_enum("The kinds of device: `CPU`, `GPU` and `CPU_PINNED`.",
    CONTEXT_TYPE, CPU = 1, GPU = 2, CPU_PINNED = 3)

"`Context(device_type, device_id=0)` is a device that holds arrays and computes."
struct Context
    device_type::CONTEXT_TYPE
    device_id::Int

    Context(kind::Union{CONTEXT_TYPE,Integer}, id::Integer=0) = new(CONTEXT_TYPE(Int(kind)), id)
end
Context(ctx::Context) = ctx

device_kind(ctx::Context) = lowercase(string(ctx.device_type))
device_numbers(ctx::Context) = Cint(Int(ctx.device_type)), Cint(ctx.device_id)
attribute_text(ctx::Context) = "$(device_kind(ctx))($(ctx.device_id))"
Base.show(io::IO, ctx::Context) = print(io, device_kind(ctx), ctx.device_id)
Base.broadcastable(ctx::Context) = Ref(ctx)

"`cpu(id=0)` is a CPU context. All of them share the host's memory."
cpu(id::Integer=0) = Context(CPU, id)

"`gpu(id=0)` is the context of a GPU."
gpu(id::Integer=0) = Context(GPU, id)

const CONTEXT = ScopedValue(cpu())

"The context of new arrays: `cpu()`, except inside [`@context`](@ref)."
current_context() = CONTEXT[]

function in_context(make, arguments)
    device..., expression = map(esc, arguments)
    return :(@with CONTEXT => $make($(device...)) $expression)
end

"""
    @context ctx expression
    @context device_type [id] expression

Evaluate the expression with this as the context of new arrays.
"""
macro context(arguments...)
    return in_context(Context, arguments)
end

for device in (:cpu, :gpu)
    @eval macro $device(arguments...)
        return in_context($device, arguments)
    end
    doc = "`@$device [id] expression` is `@context $device(id) expression`."
    @eval @doc $doc $(Symbol('@', device))
end

"The number of GPUs that the engine can use."
num_gpus() = Int(@output Cint MXGetGPUCount())

"`gpu_memory_info(id=0)` gives the free and the total bytes of a GPU."
function gpu_memory_info(id::Integer=0)
    free, total = Ref{UInt64}(), Ref{UInt64}()
    return @native MXGetGPUMemoryInformation64(Cint(id), free, total) (free[], total[])
end

"`empty_cache(ctx=current_context())` returns the device's idle memory to the system."
empty_cache(ctx::Context=current_context()) = @native MXStorageEmptyCache(device_numbers(ctx)...)

"`mx.seed!(seed)` seeds the engine's random numbers: those of weights, shuffles and operators."
seed!(seed::Integer) = @native MXRandomSeed(Cint(seed))
