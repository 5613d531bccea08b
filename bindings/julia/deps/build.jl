# Runs only when the package comes from git. Pkg has taken this folder alone, which lacks the
# library and the generated file, so this builds them from a clone of the whole repository.

using Pkg

package = dirname(@__DIR__)
origin = Pkg.dependencies()[Pkg.project().dependencies["Moxie"]]
origin.is_tracking_repo || error("""Install with Pkg.add(url=URL, subdir="bindings/julia"). Or, \
    in a checkout, run `make julia-sources` and develop build/bindings/julia/packages/Moxie.""")

mktempdir() do checkout
    run(`git clone --quiet --mirror -- $(origin.git_source) $checkout/.git`)
    git = `git -C $checkout -c core.bare=false --work-tree=.`
    # The manifest names a tree and a branch, which may have moved on since.
    commits = readlines(`$git rev-list $(origin.git_revision) --`)
    index = findfirst(commits) do commit
        readchomp(`$git ls-tree --object-only $commit bindings/julia`) == origin.tree_hash
    end
    isnothing(index) && error("no commit of $(origin.git_revision) has this package any longer")
    run(`$git checkout --quiet $(commits[index])`)
    run(`make -C $checkout julia-sources`)
    for path in ("lib", "src/registry.jl", "Project.toml")
        built = joinpath(checkout, "build/bindings/julia/packages/Moxie", path)
        cp(built, joinpath(package, path); force=true)
    end
end
