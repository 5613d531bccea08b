// What the operators that read feature maps at given places have in common.
#pragma once

#include "ops/primitives/elementwise.h"
#include "ops/primitives/movement.h"
#include "ops/primitives/regions.h"
#include "ops/tensor/common.h"

namespace moxie {

inline constexpr int kMaxMapSide = 1 << 24;

// In the dtype that coordinates are computed in.
inline Value widened(const Value& x) {
  require_floating(x);
  return cast(x, compute_type(x.dtype()));
}

// Feature maps (N, outer * C * inner, H, W) as images (N * outer * inner, H, W, C), so that a place
// reads only some of the channels.
inline Value as_images(const Value& data, int64_t outer = 1, int64_t inner = 1) {
  const Shape& shape = data.shape();
  const int64_t channels = shape[1] / (outer * inner);
  const Value parts =
      reshape(widened(data), {shape[0], outer, channels, inner, shape[2], shape[3]});
  return reshape(move_axis(parts, 2, -1), {shape[0] * outer * inner, shape[2], shape[3], channels});
}

// 0, 1, ... along one axis of a tensor of the given rank.
inline Value counting(int64_t count, int axis, int rank, DType dtype) {
  return along_axis(iota(count, dtype), axis, rank);
}

inline void require_height_and_width(std::string_view attribute, const Dims& given) {
  MOXIE_REQUIRE(given.size() == 2 && !given.contains(0),
                "attribute '{}': expected a positive height and width, found {}", attribute, given);
}

}  // namespace moxie
