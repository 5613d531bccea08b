// Cutting a tensor into consecutive parts. The gradient is one concatenation, where separate slices
// would each add an array of the whole size.
#pragma once

#include "ops/value.h"

namespace moxie {

// The extents must add up to that of the axis.
Values split(const Value& x, int64_t axis, const std::vector<int64_t>& extents);
// `count` must be positive and divide the extent of the axis.
Values split_evenly(const Value& x, int64_t axis, int64_t count);

}  // namespace moxie
