// Walking the tape backward.
#pragma once

#include "autograd/tape.h"

namespace moxie::autograd {

// In both, `head_gradients` is empty or has an entry for each head; one that is none means ones.

// Writes or adds to the gradient array of every variable that the heads depend on.
void backward(std::span<const Tracked> heads, std::span<const Tracked> head_gradients,
              const BackwardOptions& options);

// Returns the gradients of these variables in new arrays, and touches no gradient array.
std::vector<Tracked> gradients(std::span<const Tracked> heads,
                               std::span<const Tracked> head_gradients,
                               std::span<const Tracked> variables, const BackwardOptions& options);

}  // namespace moxie::autograd
