// Rearranging elements. Reshaping, transposing, slicing and broadcasting copy nothing unless the
// kernel that reads the result needs them to.
#pragma once

#include "ops/value.h"

namespace moxie {

// `shape` must be complete, with as many elements as `x`.
Value reshape(const Value& x, const Shape& shape);
// Axis i of the result is axis axes[i] of `x`. Axes may be negative.
Value transpose(const Value& x, const Dims& axes);
Value move_axis(const Value& x, int64_t from, int64_t to);
Value swap_axes(const Value& x, int64_t first, int64_t second);
Value broadcast_to(const Value& x, const Shape& shape);
// A vector as a tensor of the given rank whose only long axis is `axis`, ready to broadcast.
Value along_axis(const Value& vector, int axis, int rank);

// The elements begin + i * step for every index i of `shape`, which must all exist.
Value slice(const Value& x, const Dims& begin, const Dims& step, const Shape& shape);
// `count` elements along one axis.
Value slice_axis(const Value& x, int64_t axis, int64_t begin, int64_t count, int64_t step = 1);

// The opposite of `slice`: a tensor of `shape` that is `background` wherever `x` is not put.
Value embed(const Value& x, const Dims& begin, const Dims& step, const Shape& shape,
            double background = 0);
Value concatenate(const Values& parts, int64_t axis);

// 0, 1, ..., count - 1.
Value iota(int64_t count, DType dtype);

}  // namespace moxie
