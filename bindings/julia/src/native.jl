# Calls into the library, the handles that it gives, and its calls back.

const Handle = Ptr{Cvoid}
const Name = Union{Symbol,AbstractString}

locate_library() = joinpath(dirname(@__DIR__), "lib", "libmoxie.so")
library::String = locate_library()
const is_exiting = Threads.Atomic{Bool}(false)

function __init__()
    global library = locate_library()
    # Ctrl-C can end the process inside a call that holds the locks which freeing needs.
    atexit(() -> is_exiting[] = true)
    return nothing
end

"An error that the engine reported. Its text is in the field `msg`."
struct MXError <: Exception
    msg::String
end

Base.showerror(io::IO, e::MXError) = print(io, "MXError: ", chopprefix(e.msg, "MXNetError: "))

"A function that the library calls through `enter_callback`."
mutable struct Callback
    f::Any
end

"Owns a handle, and keeps alive the Julia objects to which the library points for it."
mutable struct Resource
    handle::Handle
    const free::Symbol
    const kept::Any

    function Resource(handle::Handle, free::Symbol, @nospecialize(kept = nothing))
        resource = finalizer(release, new(handle, free, kept))
        collect_if_memory_grew()
        return resource
    end
end

function release(resource::Resource)
    is_exiting[] && return
    free = Libc.Libdl.dlsym(library_handle(), resource.free)
    Base.disable_sigint(() -> @ccall gc_safe = true $free(resource.handle::Handle)::Cint)
    resource.handle = C_NULL
    return
end

const library_handle = OncePerProcess{Handle}(() -> Libc.Libdl.dlopen(library))

Base.deepcopy_internal(::Resource, ::IdDict) =
    throw(ArgumentError("of Moxie's objects, deepcopy takes only arrays, symbols and models"))

"Anything with a field `resource`, which can be passed to the library for its handle."
abstract type NativeObject end

# Arguments of `@native` go by their Julia types, so that no call spells out a signature.
struct HandleArgument
    pointer::Handle
end

c_type(T::Type) = T
c_type(::Type{<:Union{NativeObject,Resource,Callback,Nothing}}) = HandleArgument
c_type(::Type{<:Name}) = Cstring
c_type(::Type{<:Union{Vector{T},Base.RefValue{T}}}) where {T} = Ptr{c_type(T)}

Base.cconvert(::Type{HandleArgument}, x) = x
Base.unsafe_convert(::Type{HandleArgument}, x::NativeObject) = HandleArgument(x.resource.handle)
Base.unsafe_convert(::Type{HandleArgument}, x::Resource) = HandleArgument(x.handle)
Base.unsafe_convert(::Type{HandleArgument}, x::Callback) = HandleArgument(pointer_from_objref(x))
Base.unsafe_convert(::Type{HandleArgument}, ::Nothing) = HandleArgument(C_NULL)

"A C array of the objects' handles. `nothing` gives a null one."
struct Handles
    pointers::Vector{Handle}
    owners::Vector{Any}
end

Handles(owners::Vector{Any}) = Handles(Handle[handle_of(x) for x in owners], owners)
Handles(@nospecialize(objects)) = Handles(items_of(objects))

"The items in one type of vector, so that nothing else is compiled again for each kind of list."
Base.@nospecializeinfer items_of(@nospecialize(list)) = Any[list...]::Vector{Any}

function handle_of(@nospecialize(x))
    x === nothing && return C_NULL
    x isa Resource && return x.handle
    x isa NativeObject && return (getfield(x, :resource)::Resource).handle
    throw(ArgumentError("expected an NDArray or another native object, found a $(typeof(x))"))
end

c_type(::Type{Handles}) = Ptr{HandleArgument}
Base.cconvert(::Type{Ptr{HandleArgument}}, x::Handles) = x
Base.unsafe_convert(::Type{Ptr{HandleArgument}}, x::Handles) =
    Ptr{HandleArgument}(pointer(x.pointers))

@generated function status_of(::Val{name}, arguments::Vararg{Any,N}) where {name,N}
    typed = [:(arguments[$i]::$(c_type(arguments[i]))) for i in 1:N]
    return :(@ccall gc_safe = true library.$name($(typed...))::Cint)
end

function rethrow_from_callback()
    failure = pop!(task_local_storage(), Callback, nothing)
    return failure === nothing ? nothing : throw(something(failure))
end

function throw_failure()
    rethrow_from_callback()
    throw(MXError(unsafe_string(@ccall library.MXGetLastError()::Cstring)))
end

"""
    @native Function(arguments...) [result]

Call the library, and then evaluate `result`, which copies out what the call returned and must not
yield. That memory is the thread's until its next call, so finalizers wait. So does Ctrl-C, whose
exception must not unwind through the library.
"""
macro native(call, result=nothing)
    name, arguments... = call.args
    return quote
        arguments = ($(map(esc, arguments)...),)
        Base.sigatomic_begin()
        GC.enable_finalizers(false)
        value = try
            status_of(Val($(QuoteNode(name))), arguments...) == 0 || throw_failure()
            $(esc(result))
        finally
            GC.enable_finalizers(true)
        end
        Base.sigatomic_end()
        value
    end
end

"`@output T Function(arguments...)` is what the function writes to a further, last argument."
macro output(T, call)
    out = gensym()
    full = Expr(:call, call.args..., out)
    return esc(:(let $out = Ref{$T}(); $(@__MODULE__).@native $full $copied($out[]) end))
end

"`@outputs Count T Function(arguments...)` is the list in two further arguments: count and items."
macro outputs(Count, T, call)
    count, items = gensym(), gensym()
    full = Expr(:call, call.args..., count, items)
    return esc(quote
        let $count = Ref{$Count}(0), $items = Ref{Ptr{$T}}(C_NULL)
            $(@__MODULE__).@native $full $copied($items[], $count[])
        end
    end)
end

copied(x) = x
copied(text::Cstring) = unsafe_string(text)
copied(items::Ptr, count::Integer) = [copied(unsafe_load(items, i)) for i in 1:count]

"The text of an attribute. Tuples of integers are sizes or axes, which the library reverses."
attribute_text(value::Name) = String(value)
attribute_text(value::Integer) = string(value)
attribute_text(value::Real) = string(Float64(value))
attribute_text(::Nothing) = "None"
attribute_text(T::Type) = lowercase(string(checked_eltype(T)))
attribute_text(values::AbstractVector) = string('[', join(map(attribute_text, values), ", "), ']')

function attribute_text(@nospecialize(values::Tuple))
    items = items_of(values)
    all(item -> item isa Union{Integer,Nothing}, items) && reverse!(items)
    return string('(', join(map(attribute_text, items), ", "), length(items) == 1 ? ",)" : ")")
end

const Options = Vector{Pair{Symbol,Any}}

"As `items_of`, for keywords or a named tuple."
Base.@nospecializeinfer function options_of(@nospecialize(keywords))
    named = keywords isa Base.Pairs ? getfield(keywords, :data) : keywords
    options = Options()
    for i in 1:nfields(named)
        push!(options, Pair{Symbol,Any}(fieldname(typeof(named), i), getfield(named, i)))
    end
    return options
end

function take_option!(options::Options, key::Symbol, @nospecialize(default))
    index = findfirst(option -> option.first === key, options)
    return index === nothing ? default : popat!(options, index).second
end

"The count, keys and values that the library takes as options."
option_lists(options::Options, ::Type{Count}=Int64) where {Count} =
    Count(length(options)), names_of(options), String[option_text(option) for option in options]

function option_text((key, value)::Pair{Symbol,Any})
    applicable(attribute_text, value) && return attribute_text(value)::String
    throw(ArgumentError("$key: expected a number, name or list, found a $(typeof(value))"))
end

names_of(options::Options) = String[String(option.first) for option in options]
names_of(@nospecialize(pairs)) = String[String(first(pair)) for pair in items_of(pairs)]

"""
What the library calls. An exception is kept for `throw_failure`. The task stays on its thread,
which the library's frames below it rely on, and gets back what `@native` withheld.
"""
function enter_callback(data::Handle, arguments...)::Cint
    task = current_task()
    was_sticky, task.sticky = task.sticky, true
    modes = swap_thread_modes(Modes())
    try
        GC.enable_finalizers(true)
        return Base.reenable_sigint() do
            status = @with MODES => modes unsafe_pointer_to_objref(data).f(arguments...)
            status === STOP ? 1 : 0
        end
    catch failure
        get!(task_local_storage(), Callback, Some(failure))
        return -1
    finally
        GC.enable_finalizers(false)
        swap_thread_modes(modes)
        task.sticky = was_sticky
    end
end

const STOP = Val(:stop)

"A C function that takes a `Callback` and then arguments of these types."
macro callback(types...)
    return :(@cfunction(enter_callback, Cint, (Handle, $(types...))))
end

const DO_NOTHING = Callback(Returns(nothing))

"Have this thread's next loop return to Julia before each batch, where a pending Ctrl-C is thrown."
allow_interrupts() = @native MoxieSetInterruptCheck(@callback(), DO_NOTHING)

"The bytes of array and working memory that the engine has in use."
live_bytes() = @output Int64 MoxieGetLiveBytes()

"The number of the engine's objects that have not been freed."
live_handles() = @output Int64 MoxieGetLiveHandles()

const LEAST_GROWTH = 128 << 20
const bytes_after_collection = Threads.Atomic{Int64}(0)

# Julia's collector sees a few bytes of each array, and would otherwise have no reason to run.
function collect_if_memory_grew()
    bytes = live_bytes()
    base = min(bytes, Threads.atomic_min!(bytes_after_collection, bytes))
    growth = max(LEAST_GROWTH, base ÷ 2)
    bytes > base + growth || return
    GC.gc(false)
    live_bytes() > base + growth ÷ 2 && GC.gc(true)
    bytes_after_collection[] = live_bytes()
    return
end
