// Shape inference for sums of products.
#pragma once

#include "ops/operation.h"

namespace moxie {

// Where only one factor's extent along these axes is known, the other's follows.
inline void share_extent(ShapeFacts& shapes, int64_t left_axis, int64_t right_axis) {
  Shape left = shapes.input(0);
  Shape right = shapes.input(1);
  int64_t& a = left[normalize_axis(left_axis, left.rank())];
  int64_t& b = right[normalize_axis(right_axis, right.rank())];
  if (a == kUnknownExtent) a = b;
  if (b == kUnknownExtent) b = a;
  shapes.set_input(0, left);
  shapes.set_input(1, right);
}

}  // namespace moxie
