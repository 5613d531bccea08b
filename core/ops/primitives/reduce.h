// Reductions. Results keep the reduced axes, with extent 1; reshape them to drop those.
// Axes may be negative, and an empty list reduces nothing. Sums accumulate in double precision.
#pragma once

#include "base/function_ref.h"
#include "ops/value.h"

namespace moxie {

using prim::Reduction;

// In a tie, every maximum or minimum gets the whole gradient, as in MXNet.
Value reduce(Reduction reduction, const Value& x, const Dims& axes);
inline Value sum(const Value& x, const Dims& axes) { return reduce(Reduction::kSum, x, axes); }
Value mean(const Value& x, const Dims& axes);

// Sums the results of elementwise code (see `fuse`) without storing them, all in one pass.
Values fused_sums(const Dims& axes, FunctionRef<Values()> body);

// The opposite of broadcasting: the sum of `x` over the axes that `shape` lacks.
Value sum_to(const Value& x, const Shape& shape);

// The axes of a tensor of this rank that are not listed.
Dims other_axes(const Dims& axes, int rank);

// exp(x) / sum(exp(x)) along the axis, and its logarithm.
Value softmax(const Value& x, int64_t axis);
Value log_softmax(const Value& x, int64_t axis);

}  // namespace moxie
