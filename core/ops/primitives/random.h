// Random tensors. Each call draws from a stream of its own, and from a new one on every run.
#pragma once

#include "ops/value.h"

namespace moxie {

// On [0, 1).
Value random_uniform(const TensorType& type);
// With mean 0 and variance 1.
Value random_normal(const TensorType& type);

}  // namespace moxie
