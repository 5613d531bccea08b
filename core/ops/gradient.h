// Reverse-mode differentiation, for Values of any kind.
#pragma once

#include <span>

#include "base/function_ref.h"
#include "ops/value.h"

namespace moxie {

// The gradients of `targets`, given those of `heads`; zeros where nothing arrives. The current
// tracer must not append to `tape` meanwhile. `announce` is told of each rule before it runs.
Values backpropagate(std::span<const Derivation> tape, const Values& heads,
                     const Values& head_gradients, const Values& targets,
                     FunctionRef<void(const Derivation&)> announce);

}  // namespace moxie
