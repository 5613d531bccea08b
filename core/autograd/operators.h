// Eager calls that go on the tape when the thread is recording.
#pragma once

#include "autograd/tape.h"
#include "ops/operation.h"

namespace moxie::autograd {

// As moxie::invoke, in the thread's mode. A destination's origin changes only if it is recorded.
void invoke(const OperationPtr& operation, std::span<const Tracked> inputs,
            std::vector<Tracked>& outputs);

// `view` must be a slice or reshape of `whole`. Gives it its place on the tape.
Tracked track_view(const Tracked& whole, const Array& view);

}  // namespace moxie::autograd
