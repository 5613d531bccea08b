# Usage: julia run_tests.jl PACKAGE
# Runs Pkg.test offline. Pkg would download a registry if it found none, so it gets an empty one.

using Pkg

mktempdir() do depot
    registry = mkpath(joinpath(depot, "registries", "Empty"))
    write(joinpath(registry, "Registry.toml"),
        "name = \"Empty\"\nuuid = \"7d6f2a40-3c1b-4e0e-8f6d-2f4f3f0c9b21\"\n[packages]\n")
    pushfirst!(DEPOT_PATH, depot)
    Pkg.offline()
    Pkg.activate(joinpath(depot, "project"); io=devnull)
    withenv("JULIA_PKG_PRECOMPILE_AUTO" => "0") do
        Pkg.develop(; path=only(ARGS), io=devnull)
    end
    # With Julia's usual bounds checks, the code that the build compiled is used again.
    Pkg.test("Moxie"; julia_args=`--check-bounds=auto --threads=3 --optimize=0 --depwarn=error`)
end
