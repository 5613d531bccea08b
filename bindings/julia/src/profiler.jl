"""
    mx.profile(f, trace_path)

Call `f`, write a trace that Perfetto opens, and return tables of each operator's time and memory.
"""
function profile(f, trace_path::AbstractString)
    tables() = (text = Ref{Cstring}();
        @native MXAggregateProfileStatsPrint(text, Cint(1)) unsafe_string(text[]))
    @native MXSetProfilerConfig(option_lists(Options([:filename => trace_path]), Cint)...)
    tables()
    @native MXSetProfilerState(Cint(1))
    try
        f()
    finally
        @native MXDumpProfile(Cint(1))
    end
    return tables()
end
