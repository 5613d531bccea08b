// The geometry of boxes. No gradient passes through any of it.
#pragma once

#include <cmath>

#include "ops/primitives/elementwise.h"
#include "ops/primitives/indexing.h"
#include "ops/primitives/movement.h"
#include "ops/tensor/common.h"

namespace moxie {

constexpr int64_t kAny = kUnknownExtent;

// The product of two extents that may be unknown.
inline int64_t times(int64_t a, int64_t b) {
  return a == kAny || b == kAny ? kAny : checked_multiply(a, b);
}

// Four Values that broadcast together: (left, top, right, bottom) or (x, y, width, height).
using Corners = Values;
using Centers = Values;

// Declares an attribute that says which of the two a box is.
void declare_box_format(Declaration& op, std::string name, const std::string& field,
                        std::string_view boxes);

// Floating-point `x` in the dtype that it is computed in, and without its gradient.
Value measured(const Value& x);
// One element of the last axis, which stays; and four in a row.
Value column(const Value& x, int64_t index);
Values box_columns(const Value& x, int64_t first = 0);
// The opposite, after broadcasting.
Value join_columns(const Values& columns);
// A short list of numbers as a vector.
Value constants(const std::vector<double>& numbers, DType dtype);

Corners corners_of(const Centers& boxes);
Centers centers_of(const Corners& boxes);

// Intersection over union; 0 for boxes that do not meet.
Value overlap(const Corners& a, const Corners& b);

// Where boxes are as seen from anchors, as (..., 4): the shift of the center in units of the
// anchor's sides, and the logarithms of the ratios of the sides.
Value offsets_from(const Corners& anchors, const Corners& boxes);
// The opposite, for offsets that are first multiplied by `scales`. The logarithms are then cut off
// at `most`.
Corners apply_offsets(const Centers& anchors, const Values& offsets,
                      const std::vector<double>& scales, double most = HUGE_VAL);

}  // namespace moxie
