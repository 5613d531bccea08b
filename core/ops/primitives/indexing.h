// Reading and writing at positions that are data, and sorting.
//
// Indices may have any dtype; fractions are cut off towards zero. An index that is out of range,
// as every negative one is, reads 0 and writes nothing. For any other behaviour, pass the indices
// through one of the *_indices functions first.
#pragma once

#include <string>

#include "base/error.h"
#include "ops/value.h"

namespace moxie {

// result[i, j, k] = x[i, indices[i, j, k], k], for axis 1. The indices have the rank of `x`, and
// broadcast to it along the other axes.
Value gather(const Value& x, const Value& indices, int64_t axis);
// Whole slices of `x`: the axes of the indices take the place of `axis`.
Value take(const Value& x, const Value& indices, int64_t axis);

// `base`, with the updates added to or written over the elements that `gather` would read. The
// updates broadcast to the shape that it would give. Of several writes to a place, the last stays.
Value scatter_add(const Value& base, const Value& indices, const Value& updates, int64_t axis);
Value scatter_assign(const Value& base, const Value& indices, const Value& updates, int64_t axis);
// A base for those two that takes no memory.
Value background(const TensorType& type, double number = 0);

// These give int64 indices into an axis of `extent` elements: the nearest, the remainder, and the
// index itself, which `who` fails at run time for lacking.
Value clipped_indices(const Value& indices, int64_t extent);
Value wrapped_indices(const Value& indices, int64_t extent);
Value checked_indices(const Value& indices, int64_t extent, std::string_view who);
// Likewise, but negative indices count from the end, and the failure is an ErrorKind::kIndex.
Value checked_signed_indices(const Value& indices, int64_t extent, std::string_view who);

// `x`. If an element is NaN or outside [least, most], whatever uses the result fails at run time
// with "`complaint`, found X". The complaint should start with the operator's name.
Value checked(const Value& x, double least, double most, std::string complaint,
              ErrorKind kind = ErrorKind::kGeneral);

enum class Order { kAscending, kDescending };

// The int64 indices with which `gather` sorts `x`; only the first `count`, if that is given.
// Equal elements keep their order, and NaN is greater than every number.
Value sorting_indices(const Value& x, int64_t axis, Order order, std::optional<int64_t> count = {});

// For each of `values` (..., M), how many elements of its ascending row of `sorted` (..., N) are
// not greater, as int64.
Value upper_bound(const Value& sorted, const Value& values);

// (the axes before `axis`, that axis, the axes after it)
Shape around_axis(const Shape& shape, int axis);

}  // namespace moxie
