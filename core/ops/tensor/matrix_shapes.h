// Partly known shapes of batches of matrices, for the rules of shape inference.
#pragma once

#include "base/shape.h"

namespace moxie {

// `shape` with `tail` in place of its last `count` axes. Unknown if it has too few.
inline Shape with_tail(const Shape& shape, int count, const Dims& tail) {
  if (shape.rank() < count) return Shape::unknown();
  Shape result = shape.slice(0, shape.rank() - count);
  result.append(tail);
  return result;
}

// The extent of the `count`th axis from the end, if there is one.
inline int64_t extent_from_end(const Shape& shape, int count) {
  return shape.rank() < count ? kUnknownExtent : shape[shape.rank() - count];
}

// The size of square matrices, as far as either axis tells it.
inline int64_t side_of(const Shape& shape) {
  return std::max(extent_from_end(shape, 1), extent_from_end(shape, 2));
}

}  // namespace moxie
