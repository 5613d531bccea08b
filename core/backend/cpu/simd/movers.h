// Copying a tile, and converting its dtype on the way.
#pragma once

#include "backend/cpu/tiling.h"

namespace moxie::cpu {

using Mover = void (*)(std::byte* to, TileStrides to_strides, const std::byte* from,
                       TileStrides from_strides, int64_t rows, int64_t columns);

// The dtypes must be the same, or one of them a compute type. Reals become integers by truncating
// and then wrapping; NaN becomes 0.
Mover mover(DType from, DType to);

inline int64_t truncate_to_integer(double value) {
  if (value >= 0x1p63) return INT64_MAX;
  if (value > -0x1p63) return static_cast<int64_t>(value);
  return value < 0 ? INT64_MIN : 0;
}
// The same, without the forms that are tuned for narrow types.
Mover portable_mover(DType from, DType to);

}  // namespace moxie::cpu
