#pragma once

#include "ops/value.h"

namespace moxie {

// Each element plus all before it along the axis, in the dtype of `x`. Floating-point sums
// accumulate in double precision.
Value cumulative_sum(const Value& x, int64_t axis);

}  // namespace moxie
