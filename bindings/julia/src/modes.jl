# Autograd's modes. The library keeps them for each thread, and tasks share and change threads. So
# they belong to a scope here, and a thread has them only during a call.

@kwdef struct Modes
    recording::Bool = false
    training::Bool = false
end

const MODES = ScopedValue(Modes())

function swap_thread_modes(modes::Modes)
    recording, training = Ref{Cint}(0), Ref{Cint}(0)
    status_of(Val(:MXAutogradSetIsRecording), Cint(modes.recording), recording)
    status_of(Val(:MXAutogradSetIsTraining), Cint(modes.training), training)
    return Modes(recording[] != 0, training[] != 0)
end

"Run `call`, which must not yield outside a callback, with the scope's modes on the thread."
function with_modes(call)
    modes = MODES[]
    modes == Modes() && return call()
    try
        swap_thread_modes(modes)
        return call()
    finally
        swap_thread_modes(Modes())
    end
end

"""
    mx.record(f, train_mode=true)

Call `f` and record its operators for [`backward!`](@ref). This holds for the tasks that `f` starts,
and for no others.
"""
record(f, train_mode::Bool=true) = @with MODES => Modes(true, train_mode) f()

"`mx.pause(f, train_mode=false)` calls `f` without recording."
pause(f, train_mode::Bool=false) = @with MODES => Modes(false, train_mode) f()

"`mx.train_mode(f)` calls `f` with layers such as `Dropout` acting as in training."
train_mode(f) = @with MODES => Modes(is_recording(), true) f()

"`mx.predict_mode(f)` calls `f` with layers such as `Dropout` acting as in prediction."
predict_mode(f) = @with MODES => Modes(is_recording(), false) f()

"Whether operators are being recorded."
is_recording() = MODES[].recording

"Whether layers act as in training."
is_training() = MODES[].training
