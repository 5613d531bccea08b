# Usage: julia lint.jl FILE...
# The checks that Julia itself has, and the layout of the files.

using Moxie, Test

const MODULES = [Moxie, mx, mx.nn, mx.LearningRate, mx.Momentum]
const LONGEST_LINE = 100

is_ours(T::DataType) = parentmodule(T) in MODULES || any(is_ours, T.parameters)
is_ours(T::Union) = is_ours(T.a) && is_ours(T.b)
is_ours(T::TypeVar) = is_ours(T.ub)
is_ours(T::UnionAll) = is_ours(T.body)
is_ours(_) = false

function pirated_methods()
    found = Method[]
    Base.visit(Core.methodtable) do method
        method.module in MODULES && !is_ours(method.sig) && push!(found, method)
    end
    return found
end

is_untidy(line) = length(line) > LONGEST_LINE || occursin(r"\t|\s$", line)

@testset "lint" begin
    @test isempty(detect_ambiguities(Moxie; recursive=true))
    @test isempty(detect_unbound_args(Moxie; recursive=true))
    @test isempty(pirated_methods())
    for owner in MODULES
        @test isempty(Docs.undocumented_names(owner))
        @test isempty(filter(name -> !isdefined(owner, name), names(owner)))
    end
    for path in ARGS
        @test Meta.parseall(read(path, String)).args[end].head ∉ (:error, :incomplete)
        @test isempty(["$path:$i" for (i, line) in enumerate(eachline(path)) if is_untidy(line)])
    end
end
