// Shapes and dtypes as they cross the ABI: in integers of several widths, packed into flat lists,
// and outside NumPy-shape mode with 0 for "unknown".
#pragma once

#include <vector>

#include "base/settings.h"
#include "executor/simple_bind.h"
#include "guard.h"

namespace moxie::capi {

template <class Extent, class Rank>
Dims dims_of(const Extent* extents, Rank rank, std::string_view name) {
  if (std::cmp_greater(rank, kMaxRank)) {
    refuse("expected at most {} axes in '{}', found {}", kMaxRank, name, rank);
  }
  const std::span list = list_of(extents, rank, name);
  return {list.begin(), list.end()};
}

// Shape i is extents[offsets[i]] up to extents[offsets[i + 1]], and may be partly unknown.
template <class Offset, class Extent>
std::vector<Shape> shapes_of(uint32_t count, const Offset* offsets, const Extent* extents) {
  std::vector<Shape> shapes;
  if (count > 0) required(offsets, "shape offsets");
  for (uint32_t i = 0; i < count; ++i) {
    const int64_t begin = offsets[i];
    const int64_t end = offsets[i + 1];
    if (begin < 0 || end < begin) {
      refuse("expected shape offsets that do not decrease, found {} and then {}", begin, end);
    }
    const Dims dims = dims_of(extents ? extents + begin : nullptr, end - begin, "shape");
    if (std::ranges::any_of(dims, [](int64_t extent) { return extent < kUnknownExtent; })) {
      refuse("expected a shape without negative extents, found {}", dims);
    }
    shapes.push_back(numpy_shapes() ? Shape(dims) : Shape::from_legacy(dims));
  }
  return shapes;
}

// -1 is an unknown dtype.
inline std::vector<DType> dtypes_of(uint32_t count, const int* codes) {
  std::vector<DType> dtypes;
  for (const int code : list_of(codes, count, "dtypes")) {
    dtypes.push_back(code == -1 ? DType::kUnknown : dtype_from_code(code));
  }
  return dtypes;
}

template <class T>
ByName<T> with_names(const char* const* names, std::vector<T> values) {
  std::vector<std::string> keys = strings_of(names, std::ssize(values), "names");
  ByName<T> named;
  for (size_t i = 0; i < keys.size(); ++i) named[std::move(keys[i])] = std::move(values[i]);
  return named;
}

// Unsigned integers have no way to say "unknown" but 0, in either mode.
template <class Integer>
bool unknown_is_zero() {
  return std::is_unsigned_v<Integer> || !numpy_shapes();
}

template <class Rank>
Rank rank_for_caller(const Shape& shape) {
  return static_cast<Rank>(shape.has_rank() || unknown_is_zero<Rank>() ? shape.rank() : -1);
}

template <class Extent>
std::array<Extent, kMaxRank> extents_for_caller(const Shape& shape) {
  const Dims dims = unknown_is_zero<Extent>() ? shape.to_legacy() : static_cast<const Dims&>(shape);
  std::array<Extent, kMaxRank> extents{};
  for (int i = 0; i < dims.size(); ++i) extents[i] = narrow<Extent>(dims[i], "an extent");
  return extents;
}

}  // namespace moxie::capi
