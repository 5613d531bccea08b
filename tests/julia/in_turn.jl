# Runs several programs in one process, each in a module of its own. Arguments: a program and its
# arguments, then "then", and so on. What a program prints goes to its name with ".out" after it.

for command in split(join(ARGS, '\n'), "\nthen\n")
    program, arguments... = split(command, '\n')
    copy!(ARGS, arguments)
    open("$(basename(program)).out", "w") do io
        redirect_stdout(() -> Base.include(Module(), abspath(program)), io)
    end
end
