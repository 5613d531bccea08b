// Activations that are several functions. Call them inside `fuse`.
#pragma once

#include <numbers>

#include "ops/primitives/elementwise.h"

namespace moxie {

// The minimum keeps the branch that is not taken finite, and with it the gradient.
inline Value elu(const Value& x, double alpha) {
  return select(greater(x, 0), x, alpha * expm1(minimum(x, 0)));
}

inline Value gelu(const Value& x) { return 0.5 * x * (1 + erf(x * (1 / std::numbers::sqrt2))); }

}  // namespace moxie
