using Moxie

function list_names(owner::Module, prefix::String)
    for name in setdiff(names(owner), [nameof(owner)])
        println(prefix, name)
        value = getglobal(owner, name)
        if value isa Module && parentmodule(value) === owner && nameof(value) === name
            list_names(value, "$prefix$name.")
        end
    end
end

list_names(Moxie, "")
