#pragma once

#include "ops/value.h"

namespace moxie {

// Each element is 0 with probability p, and otherwise 1 / (1 - p).
Value dropout_mask(const TensorType& type, double p);

}  // namespace moxie
