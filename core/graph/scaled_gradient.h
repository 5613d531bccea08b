// Loss scaling: a backward pass on gradients that are too small for float16, multiplied by a
// number.
#pragma once

#include "ops/gradient.h"

namespace moxie {

// As `backpropagate`, with the same results but for rounding, though each gradient on the way is
// `scale` times as large. The current tracer must be the Recorder that made the tape.
Values backpropagate_scaled(const Value& scale, std::vector<Derivation> tape, const Values& heads,
                            const Values& head_gradients, const Values& targets,
                            FunctionRef<void(const Derivation&)> announce);

}  // namespace moxie
